"""The steps of a run. None writes a file."""
