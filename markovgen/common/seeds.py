"""The first entry of each random stream's key. Changing a value changes every result."""

from enum import IntEnum


class Purpose(IntEnum):
    TRAINING_PATHS = 0  # the default stream of Process.simulate
    WEIGHTS = 1
    BATCHES = 2
    RISK = 3
    DISTANCE = 4
    CHECK_PATHS = 5
    RATE = 6
    FIGURES = 7
    BAYES_RISK = 8
    ADVERSARIES = 9
    TABLE = 10
    COMPLEXITY = 11
