"""A rolling backtest of several models on many series: errors, ranges and verdicts, and which model is better."""
