"""Fused steps: a network's whole training step, or its forward pass, as one C++ function that releases the GIL.

The headers here are the kernels. A family's own C++ file puts them together, and its trainer describes that file's
network by a `Blueprint`. One replica is worked at a time, so its numbers owe nothing to any other.
"""
