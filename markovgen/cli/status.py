"""The exit statuses other than 0."""

CHECK_FAILED = 1
BAD_INPUT = 2
UNFINISHED = 3
