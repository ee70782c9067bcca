import re

import pytest

from benchmarks import __main__ as bench
from benchmarks.speed import table
from benchmarks.speed.rows import Row, costs, faster, within

PAGE = f"before\n\n{table.START}\n{table.END}\n\nafter\n"


def test_a_row_is_judged_on_its_figures_before_they_are_rounded():
    assert faster("w", 2e-6, "p", 5e-5, 20) == Row("w", "2 µs", "p: 50 µs", "25× as fast", "≥ 20×", True)
    assert faster("w", 1, "p", 24.999, 25).met is False
    assert costs("w", 3e9, "p", 1e9, 2, "bytes") == Row("w", "3 GB", "p: 1 GB", "3× as much", "≤ 2×", False)
    assert [within("w", 45.01, limit).met for limit in (45, 46, None)] == [False, True, None]


def test_a_refresh_keeps_the_other_rows_but_never_mixes_two_machines():
    rows = {name: [within(f"old {name}", 1)] for name in ("b", "ab")}
    whole = table.rewrite(PAGE, "here", rows, ["ab", "b"])
    assert whole.startswith("before\n\n")
    assert whole.endswith("\n\nafter\n")
    assert whole.index("old ab") < whole.index("old b")
    assert table.rewrite(whole, "here", {"b": [within("new b", 1)]}, ["ab", "b"]) == whole.replace("old b", "new b")
    assert table.rewrite(whole, "there", {"b": rows["b"]}, ["ab", "b"]) is None
    assert table.rewrite(whole, "there", rows, ["ab", "b"]) == whole.replace("\nhere\n", "\nthere\n")


def test_a_benchmark_that_fails_loses_its_old_figures(monkeypatch, tmp_path):
    monkeypatch.setattr(bench, "NAMES", ("missing",))
    monkeypatch.setattr(table, "PAGE", page := tmp_path / "page.md")
    page.write_text(table.rewrite(PAGE, table.machine(), {"missing": [within("stale", 1, 2)]}, bench.NAMES), "utf-8")
    assert bench.main([]) == 1
    assert "stale" not in page.read_text("utf-8")
    assert "did not finish" in page.read_text("utf-8")


def test_every_module_that_measures_is_listed_and_the_page_has_its_table():
    files = (bench.ROOT / "benchmarks" / "speed").glob("*.py")
    measuring = {
        file.stem for file in files if re.search(r"def measure\(.*-> Iterator\[Row\]", file.read_text("utf-8"))
    }
    assert measuring == {*bench.NAMES, *bench.OFF_THE_TABLE}
    assert table.rewrite(table.PAGE.read_text("utf-8"), "here", {name: [] for name in bench.NAMES}, bench.NAMES)


@pytest.mark.parametrize("window", [2, 4])
def test_the_count_of_operations_is_torchs_but_for_the_attention_that_is_no_matrix_product(window):
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from benchmarks.setups import set_up
    from benchmarks.speed.training import BATCH, operations
    from markovgen.transformer.network import forward

    shape = set_up(window=window).task.architecture
    weights = {name: torch.zeros(1, *sizes) for name, sizes in shape.shapes().items()}
    counted = {torch.ops.aten.baddbmm_: lambda _, a, b, **rest: 2 * a.numel() * b[2]}
    with FlopCounterMode(display=False, custom_mapping=counted) as counter:
        forward(shape, weights, torch.zeros(1, BATCH, window, 1))
    scores = sum(2 * BATCH * window**2 * b.heads * (b.d_key + b.d_value) for b in shape.blocks)
    assert operations(shape) == 3 * (counter.get_total_flops() + scores)
