"""A causal decoder in the style of GPT-2. It is no member of the first paper's class."""
