"""A user's own series: its forecasts, the range for their future error, the tests, the verdict and the page."""
