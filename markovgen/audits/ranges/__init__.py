"""Ranges for the mean of the next losses, and the verdict that rests on them."""
