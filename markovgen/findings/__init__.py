"""What many runs say: the analyses, and the report that gathers them."""
