"""A run's summary and page, made from its stored document."""
