"""A user's file or array, as numbers in time order. docs/reading-files.md gives the rules."""

from markovgen.reading.reading import as_series, read_series, read_table
from markovgen.reading.records import Series, Table

__all__ = ["Series", "Table", "as_series", "read_series", "read_table"]
