"""Next-symbol prediction, on a known chain or on the sequence of a user: its risks, baselines and page."""
