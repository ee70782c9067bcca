"""A family of tests, corrected so that the chance of any false difference in it is the level asked for."""

from dataclasses import dataclass, fields

import numpy as np

from markovgen.audits.differences import Differences
from markovgen.comparisons.settings import ComparisonSettings
from simulators.arrays import Floats


@dataclass(frozen=True)
class CorrectedTests:
    """One entry for each test. Where the rows were too few, all but the ratio are NaN."""

    ratio: Floats  # of the errors
    p: Floats
    lower: Floats
    upper: Floats
    p_alone: Floats


def corrected(parts: list[Differences], settings: ComparisonSettings) -> CorrectedTests:
    """By Bonferroni's rule, which holds however the tests depend on each other.

    Holm's would reject a little more, but it has no intervals that agree with its p-values.
    """
    columns = ([getattr(part, field.name) for part in parts] for field in fields(Differences))
    family = Differences(*(np.concatenate([np.empty(0), *column]) for column in columns))
    tests = max(1, int(np.count_nonzero(~np.isnan(family.p))))
    lower, upper = family.interval((1 - settings.level) / tests)
    error = settings.metric.error
    return CorrectedTests(error(family.ratio), np.minimum(tests * family.p, 1.0), error(lower), error(upper), family.p)
