"""The analyses for "How DNNs break the Curse of Dimensionality", and what they share."""
