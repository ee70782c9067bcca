"""How fast a process forgets its past, in total variation. docs/theory/held-out.md proves each bound."""
