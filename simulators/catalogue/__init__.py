"""The package's processes, other than sin-bm. docs/theory/process-constants.md derives their constants."""
