"""One run: its settings, data, stages, checks, stored form and page."""
