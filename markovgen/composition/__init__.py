"""The targets, nets, norms and bounds of "How DNNs break the Curse of Dimensionality"."""
