"""Bounds on one trained model's future risk."""

MAX_EFFORT = 10**4
MAX_ORDER = 4  # of a norm that can be enclosed
