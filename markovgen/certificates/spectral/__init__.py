"""The certificate from the training risk: an event about the path that covers every function at once."""
