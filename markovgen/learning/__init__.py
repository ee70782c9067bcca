"""Tasks, losses, the interface of a model family, and the trainer."""
