"""Distances as the main job gets them, and the checks that read them."""

import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.distances.brackets import Distances
from markovgen.distances.paths import PathDistance, mean_w1_ends
from markovgen.runs.checks.paths import check_coverage, check_rate
from markovgen.runs.stages import distances

LENGTHS = (256, 1024, 4096)


def context(jobs=1, **settings):
    setup = set_up(**settings)
    return setup.context(jobs)


def rate(ends, s=1, dim=1, kappa=0.5):
    """`ends(n)` gives the factors by which both ends multiply a noisy 1."""
    rng, found = np.random.default_rng(0), {}
    for n in LENGTHS:
        noise, (lower, upper) = rng.lognormal(0, 0.2, 200), ends(n)
        found[n] = Distances(upper * noise, lower * noise, upper * noise, "numerical")
    return check_rate({s: found}, kappa, dim)


@pytest.mark.parametrize(("dim", "s", "most"), [(1, 1, 1 + 1e-9), (1, 2, 1.1), (1, 4, 1.1), (2, 1, 1.8), (2, 2, 1.3)])
def test_the_quick_bracket_overlaps_the_full_one(dim, s, most):
    process = mg.process("sin-bm", dim=dim)
    paths = process.simulate(200, 2)
    found = PathDistance(process.law(), 200, np.random.default_rng(0))(paths, [s])[s]
    for path, lower, value, upper in zip(paths, found.lower, found.value, found.upper, strict=True):
        full = mg.smooth_distance(path, process.law(), s)
        assert max(lower, full.lower) <= min(upper, full.upper)
        assert lower <= value <= upper <= most * lower
        assert value == upper if s > 1 else 0.95 * full.lower < value < 1.05 * full.upper
    assert found.kind == ("estimated" if (dim, s) == (2, 1) else "numerical")


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_paths_carry_the_law_s_error_and_kind(laws, dim, s):
    paths = np.random.default_rng(0).random((2, 50, dim))
    plain, found, sampled = (
        PathDistance(laws.BetaLaw(dim, *rest), 50, np.random.default_rng(0), solve=False)(paths, [s])[s]
        for rest in ((), ("marginals", 0.01, "estimated"), ("sample",))
    )
    assert found.lower == pytest.approx(plain.lower - 0.01)
    assert found.upper == pytest.approx(plain.upper + 0.01)
    assert (plain.kind, found.kind, sampled.kind) == ("numerical", "estimated", "estimated")
    assert (sampled.lower < plain.lower).all()
    assert (sampled.upper > plain.upper).all()


@pytest.mark.parametrize(("drawn_a", "holds"), [(2.0, True), (3.0, False)])
def test_the_mean_ends_bracket_w1_on_average(laws, drawn_a, holds):
    rng = np.random.default_rng(0)
    x = rng.random((16, 2))
    known = mg.smooth_distance(x, laws.BetaLaw(2))
    ends = np.array([mean_w1_ends(x, laws.BetaLaw(2, drawn_a=drawn_a), rng) for _ in range(200)])
    (lower, upper), (low_error, high_error) = ends.mean(axis=0), 3.72 * ends.std(axis=0) / 200**0.5
    assert (lower - low_error <= known.upper and known.lower <= upper + high_error) == holds
    assert upper < 1.25 * lower


def test_rate_fails_only_if_the_whole_bracket_is_slow():
    assert rate(lambda n: (0.9 * n**-0.3, n**-0.3)).verdict == "fail"
    # A lower end that merely gets sharper with N proves nothing.
    sharpening = rate(lambda n: (n**-0.5 * n / 4096, n**-0.5))
    assert sharpening.verdict == "pass"
    assert "too wide to tell" in sharpening.finding
    assert "too wide" not in rate(lambda n: (0.9 * n**-0.5, n**-0.5)).finding


def test_a_law_s_error_leaves_rate_open():
    check = rate(lambda n: (max(n**-0.5 - 0.02, 0), n**-0.5 + 0.02))
    assert check.verdict == "inconclusive"
    assert "too wide to tell" in check.finding


def test_rate_copes_with_distances_of_zero():
    assert rate(lambda n: (0, 0)).verdict == "pass"
    assert rate(lambda n: (0, 0.1 * (n > 256))).verdict == "inconclusive"
    some = np.arange(200) % 4 > 0
    assert rate(lambda n: (some * n**-0.6, some * n**-0.6)).statistic == pytest.approx(-0.6, abs=0.03)


@pytest.mark.parametrize(("s", "verdict"), [(1, "pass"), (2, "fail"), (3, "fail")])
def test_a_quarter_power_is_allowed_in_four_dimensions_only_at_s_1(s, verdict):
    assert rate(lambda n: (n**-0.25, n**-0.25), s, dim=4).verdict == verdict


def test_the_exponent_in_four_dimensions_moves_from_a_quarter_to_a_half(monkeypatch):
    monkeypatch.setattr(distances, "LONGEST_SOLVED", 512)
    monkeypatch.setattr(distances, "CUBE_PATHS", 12)
    run = context(process="iid", dim=4, s=(1, 3), n=(32, 2048))
    rough, smooth = check_rate(distances.own_distances(run).by_order, run.kappa, 4).cases
    assert rough.statistic == pytest.approx(-0.25, abs=0.05)
    assert smooth.statistic == pytest.approx(-0.5, abs=0.13)


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (2, 1)])
def test_long_memory_fails_rate(dim, s, monkeypatch):
    monkeypatch.setattr(distances, "LINE_PATHS", 200)
    monkeypatch.setattr(distances, "FEWER_LINE_PATHS", 200)
    run = context(process="fgn", dim=dim, s=s, n=(128, 2048))
    assert check_rate(distances.own_distances(run).by_order, run.kappa, dim).verdict == "fail"


def test_coverage_in_two_dimensions_passes_at_a_long_path_and_fails_a_false_kappa(monkeypatch):
    monkeypatch.setattr(distances, "PLANE_PATHS", 8)
    for settings, kappa, verdict in (
        ({"process": "iid", "n": 16384}, None, "pass"),
        ({"param": {"sigma": 0.05}, "n": 1024}, 0.5, "fail"),
    ):
        run = context(dim=2, **settings)
        found = distances.own_distances(run).by_scenario
        bounds = {
            interval: mg.distance_bound(run.process, **asdict(interval), assume_kappa=kappa).value for interval in found
        }
        assert check_coverage(found, bounds, 2, 0.05).verdict == verdict


def test_no_distance_depends_on_the_number_of_jobs(monkeypatch):
    monkeypatch.setattr(distances, "PLANE_PATHS", 2)

    def measure(jobs):
        run = context(jobs, window=2, s=(1, 2), n=64)
        found = distances.training_distances(run, run.process.simulate(64, 3)), distances.own_distances(run).by_scenario
        return [
            np.r_[ends.lower, ends.value, ends.upper].tolist() for intervals in found for ends in intervals.values()
        ]

    assert measure(1) == measure(3)


def test_w1_on_the_line_loads_no_solver():
    code = """
import sys, numpy as np, markovgen as mg
from markovgen.distances.paths import PathDistance
law = mg.process("sin-bm").law()
PathDistance(law, 2, np.random.default_rng(0))(np.ones((1, 2, 1)), [1])
mg.smooth_distance([0.5], law)
print([name for name in ("ot", "torch", "markovgen.distances.kernels") if name in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_capped_solve_against_atoms_is_labelled_estimated():
    rng = np.random.default_rng(0)
    process = mg.process("finite", matrix=np.full((16, 16), 1 / 16), points=np.sort(rng.random(16)))
    for n, window, kind in ((2048, 3, "estimated"), (8, 2, "numerical")):
        law = process.law(window=window)
        assert PathDistance(law, n, rng)(law.sample(n, rng)[None], [1])[1].kind == kind
