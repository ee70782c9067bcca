"""Statistics over many paths, cells or tests. docs/theory/report-statistics.md explains the methods."""
