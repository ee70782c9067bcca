"""`evaluate`: the risks and the certificate of a model that a user trained."""
