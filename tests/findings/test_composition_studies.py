"""The shipped studies of the second paper, and its analyses on networks that were really trained."""

import json
from pathlib import Path

import pytest

from markovgen import run_sweep
from markovgen.cli import invoke
from markovgen.findings.pages import sweep_pool
from markovgen.findings.registry import COMPOSITION_ANALYSES
from markovgen.findings.request import read_request
from markovgen.runs.plan import plan_run
from markovgen.sweeps.storage import read_sweep
from markovgen.sweeps.study import read_study

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
PAPER_SIZE = [EXPERIMENTS / "paper-size" / f"figure-{number}.toml" for number in (1, 2, 3, 4)]
STUDIES = sorted(EXPERIMENTS.glob("composition-*.toml"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
def test_a_study_is_valid_and_avoids_the_seeds_that_chose_its_settings(file):
    study = read_study(file)
    seeds = {plan_run(**settings).settings.seed for _, settings in study.points()}
    assert len(seeds) >= 3
    assert seeds.isdisjoint({0, 1, 2, 100, 101})
    assert read_request(study.report).analyses


@pytest.mark.parametrize("file", PAPER_SIZE, ids=lambda file: file.stem)
@pytest.mark.usefixtures("quick_keys")
def test_a_paper_size_study_passes_a_dry_run(file, tmp_path, capsys):
    assert invoke(["sweep", str(file), "--dry-run", "--json", "--out", str(tmp_path / "out")]) == 0
    captured, study = capsys.readouterr(), read_study(file)
    assert len(json.loads(captured.out)["cells"]) == len(list(study.points()))
    assert "warning" not in captured.err
    assert read_request(study.report).analyses


def test_figure_3_reuses_the_cells_of_figure_2():
    second, third = ([settings for _, settings in read_study(file).points()] for file in PAPER_SIZE[1:3])
    assert second == third[: len(second)]


def test_every_analysis_reads_a_real_sweep(tmp_path):
    def case(label, **settings):
        return {"label": label, "target_param": {"dims": [2, 2]} | settings.pop("target_param", {})} | settings

    small = {"model": "accordion", "depth": 2, "hidden": 16, "width": 4, "steps": 40, "batch": 16, "replicas": 1}
    data = {"target": "matern", "process": "copula-ar", "param": {"a": 0}, "dim": 4, "n": [16, 64], "risk_samples": 128}
    cases = [case(str(nu), target_param={"nu": nu}) for nu in ([8, 8], [1, 8], [2, 0.5])]
    cases += [case("R", regulariser="complexity"), case("path", param={"a": 0.5}), case("group", target="symmetric")]
    sweep = run_sweep({"run": small | data, "case": cases}, out=tmp_path / "out", jobs=1, device="cpu")
    pool = sweep_pool(read_sweep(sweep.folder))
    answers = {name: analysis.answer(pool) for name, analysis in COMPOSITION_ANALYSES.items()}
    assert [name for name, answer in answers.items() if answer is None] == []
    assert not any("nan" in text.split() for answer in answers.values() for text in (answer.headline, *answer.findings))
    rows = sweep.table().query("case == '[8, 8]'").set_index("n")
    [ratio] = [row[6] for row in answers["network-bounds"].parts[1].rows if "weight-decay" in row[1] and "F1" in row[2]]
    assert ratio == pytest.approx(rows["f1_bound"][64] / rows["gap"][64])
