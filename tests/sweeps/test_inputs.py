"""No export and no report replaces a file that the results come from."""

import json
import os
import shutil
from pathlib import Path

import pytest

import markovgen as mg
from markovgen.cli import invoke

TABLE = "x,kind\n" + "".join(f"{x * x},{'ab'[x > 20]}\n" for x in range(40))
STUDY = '[run]\ntable = "mine.csv"\nlabel = "kind"\nmodel = "shallow"\nn = 20\nreplicas = 1\nsteps = 5\n'


@pytest.fixture
def home(bench):
    """A study that is not in the working folder."""
    home = bench.folder / "home"
    home.mkdir()
    (home / "mine.csv").write_text(TABLE)
    (home / "study").write_text(STUDY)
    return home


def sweep_of(home, **more):
    return mg.run_sweep(home / "study", out="out", jobs=1, device="cpu", **more)


@pytest.mark.parametrize("flag", ["--csv", "--parquet"])
@pytest.mark.parametrize("file", ["home/mine.csv", "home/../home/mine.csv", "link/mine.csv", "hard.csv", "home/study"])
def test_a_study_is_refused_before_any_work(home, refusal, flag, file):
    Path("link").symlink_to(home)
    os.link(home / "mine.csv", "hard.csv")
    assert f"will not write over {file}" in refusal("sweep", "home/study", flag, file)
    assert ((home / "mine.csv").read_text(), (home / "study").read_text()) == (TABLE, STUDY)


def test_a_stored_sweep_knows_its_inputs_after_an_edit_and_its_own_files(home, refusal):
    sweep = sweep_of(home, keep_weights=True)
    (home / "mine.csv").write_text(TABLE + "7,a\n")
    assert "will not write over" in refusal("sweep", "out", "--csv", "new.csv", "--parquet", "home/mine.csv")
    files = [*home.iterdir(), *(file for file in Path("out").rglob("*.*") if not file.name.startswith("."))]
    assert len(files) == 7
    for file in files:
        before = file.read_bytes()
        for export in (sweep.to_csv, sweep.to_parquet):
            with pytest.raises(mg.InputError, match="will not write over"):
                export(file)
        assert file.read_bytes() == before


def test_an_older_sweep_knows_its_table_by_its_content(home, refusal):
    sweep_of(home)
    index = json.loads(Path("out/sweep.json").read_text())
    del index["inputs"]
    Path("out/sweep.json").write_text(json.dumps(index))
    assert "will not write over" in refusal("sweep", "out", "--csv", "home/mine.csv")


def test_any_other_file_is_replaced_as_asked(home):
    Path("mine.csv").write_text("only the name is the same")
    for _ in range(2):
        assert invoke(["sweep", "home/study", "--no-report", "--csv", "mine.csv"]) == 0
        assert Path("mine.csv").read_text().startswith("cell,")


def test_a_data_file_that_the_code_names_is_an_input(bench, refusal):
    code = "import markovgen as mg\nchain = mg.process('sin-bm', sigma=float(open('sigma.csv').read()))\n"
    Path("mine.py").write_text(code + "if __name__ == '__main__':\n    print(open('rows.csv').read())\n")
    Path("sigma.csv").write_text("0.5")
    Path("rows.csv").touch()
    bench.study("seed = [1]", 'process = "mine.py:chain"')
    assert "will not write over" in refusal("sweep", "study.toml", "--csv", "sigma.csv")
    bench.run("--csv", "rows.csv")
    assert Path("rows.csv").stat().st_size


def test_two_exports_do_not_share_a_file(home, refusal):
    assert "both name" in refusal("sweep", "home/study", "--csv", "rows", "--parquet", "home/../rows")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_an_export_does_not_put_a_file_in_place_of_a_pipe(home):
    os.mkfifo("pipe")
    with pytest.raises(mg.InputError, match="a pipe"):
        sweep_of(home).to_csv("pipe")
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("kind", ["sweep", "run", "audit"])
@pytest.mark.usefixtures("blank_figures")
@pytest.mark.slow
def test_a_reports_table_does_not_replace_the_data(home, refusal, kind):
    def store(file, out):
        if kind == "audit":
            Path(file).write_text("y\n" + "".join(f"{x * x * 7919 % 101}\n" for x in range(300)))
            return mg.audit(file, model="linear", out=out)
        Path(file).write_text(TABLE)
        run = {"table": file, "label": "kind", "model": "shallow", "n": 20, "replicas": 1, "steps": 5}
        return mg.run_job(**run, out=out) if kind == "run" else mg.run_sweep({"run": run}, out=out, jobs=1)

    store("data.csv", "first")
    taken = f"tables/{mg.write_report('first', '.', formats=['csv']).files[-1].name}"
    shutil.rmtree("tables")
    os.mkdir("tables")
    store(taken, "second")
    before = Path(taken).read_bytes()
    assert f"will not write over {taken}" in refusal("report", "second", "--out", ".", "--csv", "--no-html")
    assert Path(taken).read_bytes() == before
    for _ in range(2):
        assert mg.write_report("second", formats=["csv"]).files
