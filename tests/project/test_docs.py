"""Run every example in the README and in docs/, page by page in an empty folder, and check what the pages name.

The examples run as written, in this process. The work behind them is shrunk by patching: `small_work` caps a run's
steps, replicas, lengths, samples, searches and check paths, skips its search for a path length, keeps a sweep's cells
in this process, and leaves figures blank. So what a run prints is not compared with the page. What the commands in
UNSHRUNK print is, and so is every value that Python code shows in a comment.

A block whose first line is `# NAME.EXT` is that file. A command exits with 0, unless its comment says `exit status N`.
In output, `…` stands for what is left out.
"""

import ast
import dataclasses
import functools
import inspect
import re
import runpy
import shlex
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import pytest
import typer

import markovgen as mg
from markovgen.cli import invoke

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
INDEX = DOCS / "README.md"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
README_WORD_LIMIT = 900
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)
LANGUAGES = {"python", "sh", "console", "toml", "csv", "text"}
UNSHRUNK = {"audit", "bounds", "processes", "read"}
RUN_ELSEWHERE = {"architecture.md": "test_extending.py"}
SLOW_PAGES = {"certify-your-model.md", "other-models.md", "performance.md", "your-own-process.md"}
CANNOT_RUN_HERE = {
    r"make run": "test_default_run.py runs its command",
    r"make test": ".ci/run",
    r"pip install \.": "test_install.py",
    r"pip install -e \.\[dev\]|python -m pytest -m not slow": ".ci/run",
    r"dask (scheduler|worker) .*|markovgen sweep .* --scheduler .*": "sweeps/test_cluster.py, on one host",
}
FOLDERS = ("markovgen", "simulators", "benchmarks", "tests", "docs", "experiments", "reports", ".ci")
NOT_OUR_FILES = {"FILE.py", "simulators.py"}
NOT_OUR_FLAGS = {"--dashboard-address", "--no-dashboard", "--nworkers", "--no-write"}  # dask's, and the benchmarks'


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return [(language, body) for _, language, body in FENCE.findall(text_of(page))]


def prose(page):
    return FENCE.sub("", text_of(page))


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def small_work(monkeypatch):
    from matplotlib.figure import Figure

    from markovgen.pages.formats import images
    from markovgen.runs import plan
    from markovgen.runs.stages import adversaries, certificates, distances
    from markovgen.sweeps import runner

    check = plan.check_settings
    search = adversaries.search
    brief = dataclasses.replace(adversaries.ROUNDS[-1], climbers=2, steps=2)

    def check_then_shrink(given):
        settings = check(given)
        caps = {"steps": 10, "replicas": 2, "adversaries": 1, "risk_samples": 512, "effort": 0.1}
        shrunk = {name: min(getattr(settings, name), most) for name, most in caps.items()}
        lengths = tuple(n for n in settings.n if n <= 1024)[-1:] or settings.n[:1]
        return dataclasses.replace(settings, n=lengths, **shrunk)

    monkeypatch.setattr(plan, "check_settings", check_then_shrink)
    monkeypatch.setattr(
        adversaries, "search", lambda task, problems, _, device: search(task, problems, [brief], device)
    )
    monkeypatch.setattr(certificates, "_path_length", lambda *arguments: None)
    monkeypatch.setattr(distances, "_path_count", lambda *arguments: 8)
    monkeypatch.setattr(runner, "run_locally", lambda orders, jobs: runner.run_here(orders))
    monkeypatch.setattr(images, "_figure", lambda panel: Figure(figsize=(1, 1)))


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    yield
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


def run_block(language, body, names, capsys):
    if file := re.match(r"# (\w[\w-]*\.\w+)\n", body):
        Path(file[1]).write_text(body, encoding="utf-8")
    if language == "toml":  # every one is a study, or part of one
        Path("block.toml").write_text(body, encoding="utf-8")
        run_command("markovgen sweep block.toml --dry-run", "", capsys)
    elif language == "python" and not file:
        run_python(body, names)
    elif language == "sh":
        for line in filter(None, body.replace("\\\n", "").splitlines()):
            run_command(line, "", capsys)
    elif language == "console":
        before, *sessions = re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)
        assert not before, "a console block starts with `$ `"
        for session in sessions:
            run_command(*session.split("\n", 1), capsys)
    elif not file:
        assert language == "text", "a block of data needs a file's name"
        assert not re.search(r"^(\$|markovgen|python|import) ", body, re.MULTILINE), "this is code, and not text"


def run_command(line, shown, capsys):
    words = shlex.split(line, comments=True)
    if any(re.fullmatch(pattern, " ".join(words)) for pattern in CANNOT_RUN_HERE):
        return
    program, *arguments = words[2:] if words[:2] == ["python", "-m"] else words
    assert program in ("markovgen", "markovgen.run"), f"cannot run `{line}`; say in CANNOT_RUN_HERE where it is tested"
    arguments = program.split(".")[1:] + arguments
    expected = re.search(r"#.*exit status (\d)", line)
    capsys.readouterr()
    status = invoke(arguments)
    printed = capsys.readouterr()
    assert status == (int(expected[1]) if expected else 0), f"{line}\n{printed.out}{printed.err}"
    if shown and arguments[0] in UNSHRUNK:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.fullmatch(pattern, " ".join((printed.out + printed.err).split())), f"{line} printed:\n{printed.out}"


def run_python(source, names):
    assert not re.search(r"(from|import) (markovgen\.|simulators)", source), "only markovgen.__all__ is public"
    for statement in ast.parse(source).body:
        if not isinstance(statement, ast.Expr):
            exec(compile(ast.Module([statement], []), "example", "exec"), names)
            continue
        value = eval(compile(ast.Expression(statement.value), "example", "eval"), names)
        line = source.splitlines()[statement.end_lineno - 1]
        if re.match(r'[-\d("]|True|False|None', comment := line.partition("  # ")[2]):
            assert agrees(value, ast.parse(comment, mode="eval").body, comment), f"{line}\ngives {value!r}"


def agrees(value, shown, comment):
    """A number must round to the digits shown."""
    if isinstance(shown, ast.Tuple):
        return len(value) == len(shown.elts) and all(map(agrees, value, shown.elts, [comment] * len(value)))
    if not isinstance(expected := ast.literal_eval(shown), float):
        return value == expected
    return abs(value - expected) <= 10.0 ** Decimal(ast.get_source_segment(comment, shown)).as_tuple().exponent / 2


def pages_with_examples():
    for page in PAGES:
        if blocks(page) and page.name not in RUN_ELSEWHERE:
            yield pytest.param(page, marks=[pytest.mark.slow] if page.name in SLOW_PAGES else [])


@each(list(pages_with_examples()))
@pytest.mark.usefixtures("small_work", "empty_folder")
def test_the_examples_run(page, capsys):
    names = {"__name__": "__main__"}
    for language, body in blocks(page):
        run_block(language, body, names, capsys)


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("python", "1 / 3  # 0.334\n"),
        ("python", '"a", 2  # "a", 3\n'),
        ("python", "from markovgen.reading import read_series\n"),
        ("sh", "markovgen processes nothing\n"),
        ("sh", "markovgen processes  # exit status 1\n"),
        ("sh", "ls\n"),
        ("console", "$ markovgen processes iid\n…\nnot printed\n…\n"),
        ("toml", "[run]\nreplica = 2\n"),
        ("text", "markovgen run\n"),
    ],
)
@pytest.mark.usefixtures("empty_folder")
def test_a_wrong_example_fails(language, body, capsys):
    with pytest.raises(AssertionError):
        run_block(language, body, {}, capsys)


@each(PAGES)
def test_every_fence_has_a_known_language(page):
    assert {language for language, _ in blocks(page)} <= LANGUAGES
    assert not re.search("```|~~~", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each([*PAGES, *sorted((ROOT / "reports").rglob("*.md"))])
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@functools.cache
def our_paths():
    paths = [str(file.relative_to(ROOT)) for file in ROOT.iterdir()]
    for top in FOLDERS:
        paths += [path.relative_to(ROOT).as_posix() for path in (ROOT / top).rglob("*")]
    return [f"/{path}" for path in paths]


@functools.cache
def our_flags():
    from markovgen.cli.app import app

    group = typer.main.get_command(app)
    parameters = [parameter for command in (group, *group.commands.values()) for parameter in command.params]
    return {"--help", *(flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts)}


@each(PAGES)
def test_the_files_flags_and_names_in_the_prose_exist(page):
    missing = []
    targets = re.findall(r"^([\w-]+):", text_of(ROOT / "Makefile"), re.MULTILINE)
    for span in re.findall("`([^`]+)`", prose(page)):
        paths = re.findall(rf"(?<![\w/.])(?:{'|'.join(FOLDERS)})/[\w./-]*", span)
        paths += [name for name in re.findall(r"[\w/]+\.py\b", span) if name not in NOT_OUR_FILES]
        paths += [f"{name.replace('.', '/')}.py" for name in re.findall(r"-m (benchmarks\.[\w.]+)", span)]
        missing += [path for path in paths if not any(ours.endswith(f"/{path}".rstrip("/")) for ours in our_paths())]
        if span.startswith(("--", "markovgen ")):
            missing += set(re.findall(r"--[a-z][\w-]*", span)) - our_flags() - NOT_OUR_FLAGS
        missing += [name for name in re.findall(r"^make ([\w-]+)", span) if name not in targets]
        missing += [name for name in re.findall(r"^(?:mg|markovgen)\.(\w+)", span) if not hasattr(mg, name)]
    assert not missing


def test_the_pages_that_the_code_names_exist():
    folders = ("markovgen", "simulators", "benchmarks", "experiments")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".toml")]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_index_lists_every_page():
    links = [page.relative_to(DOCS).as_posix() for page in PAGES if page not in (README, INDEX)]
    assert [link for link in links if f"]({link})" not in text_of(INDEX)] == []


def test_the_readme_is_short():
    assert len(text_of(README).split()) < README_WORD_LIMIT


def test_no_page_installs_the_unrelated_package_of_our_name():
    assert [page.name for page in PAGES if re.search(r"pip install\s+['\"]?markovgen(?!-)", text_of(page))] == []


def test_the_reference_for_the_command_line_is_current():
    script = runpy.run_path(str(DOCS / "write_commands.py"))
    assert script["page"]() == text_of(script["PAGE"]), "run: python docs/write_commands.py"


def test_the_reference_for_python_has_the_public_names_and_their_signatures():
    sections = dict(re.findall(r"^### (\w+)\n\n(.*)", text_of(DOCS / "reference/api.md"), re.MULTILINE))
    assert sorted(sections) == sorted(mg.__all__)
    for name, first_line in sections.items():
        if inspect.isfunction(function := getattr(mg, name)):
            parameters = inspect.signature(function).parameters.values()
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
            assert first_line == f"`{name}{bare}`"
