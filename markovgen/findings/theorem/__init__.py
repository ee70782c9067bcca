"""The figure of Theorem 1: what was measured against N and t, beside our bound and the paper's form."""
