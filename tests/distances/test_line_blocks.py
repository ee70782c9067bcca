import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from markovgen.distances import line
from markovgen.distances.measures import Points


@pytest.mark.parametrize("block", [1, 7, 101, 1000])
def test_w1_and_its_witness_do_not_depend_on_the_blocks(monkeypatch, block):
    monkeypatch.setattr(line, "BLOCK", block)
    x, y = np.random.default_rng(0).random((2, 50))
    value, corners, heights = line.line_witness(
        Points.equal(x[:, None]), line.sample_line(Points.equal(y[:, None])), 0, 1
    )
    assert value == pytest.approx(wasserstein_distance(x, y), abs=1e-14)
    assert np.mean(np.interp(x, corners, heights) - np.interp(y, corners, heights)) == pytest.approx(value, abs=1e-14)
