"""What every feature needs: text, seeds, JSON, and files that appear whole or not at all."""
