"""Statistics over many paths, cells or tests. docs/reports.md explains the methods."""
