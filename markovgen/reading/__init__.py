"""A user's file or array, as numbers in time order. docs/reference/input-files.md gives the rules."""

from markovgen.reading.reading import as_series, read_series, read_table
from markovgen.reading.records import FileTable, Series

__all__ = ["FileTable", "Series", "as_series", "read_series", "read_table"]
