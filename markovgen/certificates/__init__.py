"""Bounds on one trained model's future risk."""
