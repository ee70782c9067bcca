"""A mixing bound from one path of an unknown chain of symbols. docs/theory/unknown-chains.md proves it."""
