"""The processes that ship with the package, other than sin-bm. docs/processes.md derives their constants."""
