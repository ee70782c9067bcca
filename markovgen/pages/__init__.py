"""A page apart from its content: its parts, its numbers, its look and its formats."""
