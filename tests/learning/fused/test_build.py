"""The cache of built libraries, on a source of one line."""

import errno
import os
import shlex
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from markovgen.learning.fused import build, cache

ANSWER = 'extern "C" __attribute__((visibility("default"))) int answer() {{ return {} + TRAINING; }}'


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "markovgen"


@pytest.fixture
def source(tmp_path, folder):
    file = tmp_path / "answer.cpp"
    file.write_text(ANSWER.format(40))
    return file


@pytest.fixture
def builds(monkeypatch):
    """The folders in which something was compiled."""
    folders = []
    compile_in = build._compile

    def counted(source, command, folder):
        folders.append(folder)
        return compile_in(source, command, folder)

    monkeypatch.setattr(build, "_compile", counted)
    return folders


def answer(source, training=True):
    return build.load(source, training).answer()


def test_a_library_is_built_once_and_again_for_each_change(monkeypatch, tmp_path, source, folder, builds):
    assert [answer(source), answer(source), len(builds)] == [41, 41, 1]
    assert folder.stat().st_mode & 0o077 == 0
    assert [answer(source, training=False), len(builds)] == [40, 2]
    source.write_text(ANSWER.format(50))
    assert [answer(source), len(builds)] == [51, 3]
    (tmp_path / "new.hpp").write_text("// a header")
    monkeypatch.setattr(build, "HEADERS", tmp_path)
    assert [answer(source), len(builds)] == [51, 4]


def test_the_same_command_on_another_processor_or_compiler_builds_anew(monkeypatch, tmp_path, source, builds):
    wrapper = tmp_path / "wrapper"
    real = shlex.join(build.compiler_program())
    monkeypatch.setenv("CXX", f"sh {shlex.quote(str(wrapper))}")
    for feature in ("OLD", "NEW", "OLD"):
        wrapper.write_text(f'exec {real} -D__{feature}_INSTRUCTIONS__ "$@"')
        answer(source)
    assert len(builds) == 2


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one bit", "open to others"])
def test_a_damaged_library_is_not_loaded_but_replaced(source, folder, builds, damage):
    answer(source)
    (kept,) = folder.iterdir()
    content = bytearray(kept.read_bytes())
    kept.unlink()  # this process has the old file mapped
    if damage == "one bit":
        content[-1] ^= 1
    kept.write_bytes(content[: {"emptied": 0, "cut short": 1000}.get(damage)])
    kept.chmod(0o666 if damage == "open to others" else 0o700)
    assert [answer(source), answer(source), len(builds)] == [41, 41, 2]


def test_builds_at_the_same_time_leave_only_whole_libraries(source, folder):
    with ThreadPoolExecutor(4) as pool:  # `load` takes no lock, so threads race as processes would
        assert list(pool.map(answer, [source] * 4)) == [41] * 4
    for file in folder.iterdir():
        assert file.name == cache._name(file.name.rpartition("-")[0], file)


@pytest.mark.parametrize("fault", ["another user's", "open to all", "inside an open folder", "a file"])
def test_a_cache_that_cannot_be_trusted_is_neither_read_nor_written(monkeypatch, source, folder, builds, fault):
    answer(source)
    if fault == "another user's":
        monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    elif fault == "open to all":
        folder.chmod(0o777)
    elif fault == "inside an open folder":
        folder.parent.chmod(0o777)
    else:
        monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    before = list(folder.iterdir())
    assert answer(source) == 41
    assert folder not in builds[1].parents
    assert list(folder.iterdir()) == before
    assert not builds[1].exists()


def test_a_read_only_cache_is_read_and_what_it_lacks_is_built_elsewhere(monkeypatch, source, folder, builds):
    answer(source)
    make_folder = tempfile.mkdtemp

    def refuse_the_cache(suffix=None, prefix=None, dir=None):  # a mode would not stop root
        if dir == folder:
            raise OSError(errno.EROFS, "Read-only file system")
        return make_folder(suffix, prefix, dir)

    monkeypatch.setattr(tempfile, "mkdtemp", refuse_the_cache)
    assert [answer(source), len(builds)] == [41, 1]
    assert answer(source, training=False) == 40
    assert folder not in builds[1].parents


def test_with_no_folder_to_build_in_the_reason_names_the_remedy(monkeypatch, tmp_path, source):
    monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(build.Unavailable, match="set XDG_CACHE_HOME"):
        answer(source)


def test_a_source_that_does_not_compile_leaves_nothing_behind(source, folder):
    source.write_text("#error broken")
    with pytest.raises(build.Unavailable, match=r"failed \(.*broken"):
        answer(source)
    assert list(folder.iterdir()) == []


def test_an_interrupted_build_is_tried_again(monkeypatch, source):
    interrupted = subprocess.CompletedProcess([], -signal.SIGINT)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, **options: interrupted)
        with pytest.raises(KeyboardInterrupt):
            build.library(source, True)
    assert build.library(source, True).answer() == 41
