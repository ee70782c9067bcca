"""Renderers of a `Page`. Each returns text or bytes, and writes no file."""
