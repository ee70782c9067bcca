"""Bounds on a path's distance from its law and on a class's derivatives, and Theorem 1."""
