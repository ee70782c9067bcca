"""A bound on any fixed model's future risk, from a later stretch of its path. docs/theory/held-out.md proves it."""
