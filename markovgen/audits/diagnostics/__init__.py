"""Statistics of one observed series, and of the losses on it."""
