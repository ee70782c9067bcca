"""Renderers of `report.model.Page`. Each returns text or bytes, and writes no file."""
