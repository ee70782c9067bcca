"""An audit's summary and page, made from its stored document alone."""
