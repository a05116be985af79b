"""Studies of many cases: batches, dtypes, baselines, and the headlines and tables made of them."""

import csv
import io
import math

import pytest

from matmark.cli import main
from matmark.report import overview, remarks, tables
from matmark.report.macros import macros_text
from matmark.report.terminal import summary_text
from matmark.results.csv_files import read_rows
from matmark.results.ratios import with_ratios
from matmark.results.table import as_csv, as_markdown
from report_samples import figure_of, pair, row, write_run

RATIO_KINDS = ("overview", "ratios", "shape_ratios")


BASELINE = {"experiments": [{"name": "product", "baseline": "tiled"}]}


def overview_table(run):
    return overview.overview_table(run, "", overview.leading_findings(run, run.rows))


def shown(run, *columns):
    table = overview_table(run)
    return [tuple(cells[table.columns.index(name)] for name in columns) for cells in table.rows]


def numbers(table):
    return list(csv.DictReader(io.StringIO(as_csv(table))))


def words_of(chart):
    return " ".join(text for x in chart.panels for text in (x.title, *(mark.text for mark in x.marks)))


@pytest.mark.parametrize("other", [{"batch": 8}, {"modulus": 7}, {"dtype_b": "uint8"}])
def test_no_ratio_and_no_comparison_crosses_a_batch_a_modulus_or_a_second_dtype(tmp_path, capsys, other):
    kernel, changed = row("tiled", 1.0, dtype="uint32"), row("tiled", 1.0, dtype="uint32", **other)
    before = write_run(tmp_path / "a", [kernel, row("cupy", 2.0, dtype="uint32", **other)])
    assert [each.ratio for each in with_ratios(read_rows(before / "summary.csv"), {})] == [None, None]
    assert main(["compare", str(before), str(write_run(tmp_path / "b", [changed]))]) == 0
    assert "No row is timed in both" in capsys.readouterr().out


def test_run_without_the_new_columns_compares_with_one_that_fills_them(tmp_path, capsys):
    filled = {"batch": 1, "dtype_b": "float16", "dtype_c": "float32", "shape_name": "qkv"}
    before = write_run(tmp_path / "a", [row("tiled", 1.0, dtype="float16")])
    after = write_run(tmp_path / "b", [row("tiled", 2.0, dtype="float16", **filled)])
    assert main(["compare", str(before), str(after), "--fail-slower=5"]) == 1
    assert "qkv 1000×1000×1000: 100.0% slower" in capsys.readouterr().out


def test_batches_and_names_tell_cases_apart_and_each_dtype_has_its_line(run_of):
    exact = {"dtype": "uint64", "modulus": 2**64 - 59, "accuracy": "exact"}
    run = run_of(*pair(2.0), *pair(8.0, batch=96, shape_name="qkv"), *pair(3.0, **exact))
    assert shown(run, "Experiment", "Speed-up", "Best", "Top speed") == [
        ("product float32", "4.00× cuBLAS", "8.00× at qkv 96 of 1000³", "192 GFLOP/s"),
        ("product uint64 mod 18446744073709551557", "3.00× cuBLAS", "–", "2 GOP/s"),
    ]
    assert r"\mmProductFloatThreeTwoCudaZeroMean}{4.00}" in macros_text(run)
    assert [len(panel.marks) for panel in figure_of(run, kind="ladder").chart.panels] == [2, 2]


def test_headline_is_against_the_fastest_peer_of_each_case_and_one_of_another_engine_is_shown_too(run_of):
    def peers(limbs_s, cupy_s, **case):
        limbs = row("limbs", limbs_s, role="peer", engine="matrix", **case)
        return [row("tiled", 1.0, **case), limbs, row("cupy", cupy_s, **case)]

    assert shown(run_of(*peers(2.0, 9.0)), "Speed-up", "Also") == [("2.00× limbs", "9.00× CuPy")]
    assert "9.00× CuPy" in summary_text(run_of(*peers(2.0, 9.0)))
    both = run_of(*peers(2.0, 9.0), *peers(8.0, 1.0, m=8))
    assert shown(both, "Speed-up", "Also") == [("1.41× CuPy/limbs", "3.00× CuPy; 4.00× limbs")]


def test_of_two_peers_that_do_the_same_only_the_faster_counts(run_of):
    run = run_of(*pair(3.0), row("heuristics", 2.0, role="peer"))
    assert shown(run, "Speed-up") == [("2.00× heuristics",)]
    assert "Also" not in overview_table(run).columns


def test_cupy_stands_for_cublas_only_where_that_was_not_timed(run_of):
    assert shown(run_of(*pair(3.0), row("cupy", 2.9)), "Speed-up") == [("3.00× cuBLAS",)]
    assert shown(run_of(row("tiled", 1.0), row("cupy", 2.9)), "Speed-up") == [("2.90× CuPy",)]


def test_integer_ratio_is_never_shown_without_that_to_the_other_peer(run_of):
    def case(m):
        exact = {"dtype": "uint32", "accuracy": "exact", "m": m, "experiment": "product"}
        limbs = row("cublas_limbs", 2.0, role="peer", engine="matrix", **exact)
        return [row("naive", 1.0, **exact), row("tiled", 1.0, **exact), row("cupy", 9.0, **exact), limbs]

    run = run_of(*case(8), *case(16), *case(32))
    texts = [summary_text(run), *(words_of(figure_of(run, kind=x).chart) for x in RATIO_KINDS)]
    texts += [as_markdown(make(run, run.rows)) for make in (tables.full_table, tables.ladder_table)]
    for text in texts:
        assert "2.00× cuBLAS on limbs" in text
        assert "9.00× CuPy" in text


def test_headline_is_autos_own_with_its_median_and_how_often_it_was_near_our_best(run_of):
    def case(m, auto_s):
        auto = row(
            "auto", auto_s, m=m, params='{"choice": "naive"}', status="ok" if auto_s else "unsupported"
        )
        return [auto, *pair(8.0, m=m)]

    run = run_of(*case(8, 1.04), *case(16, 2.0), *case(32, 8.0), *case(64, None))
    assert shown(run, "Speed-up", "Worst", "Cases") == [("3.13× cuBLAS", "1.00× at 32×1000×1000", "3 of 4")]
    [auto] = [each for each in numbers(tables.kernels_table(run, run.rows)) if each["kernel"] == "auto"]
    assert (auto["median"], auto["near"], auto["compared"]) == ("4.0", "1", "3")


def test_peers_that_serve_another_api_have_no_line_of_their_own(run_of):
    run = run_of(row("tiled", 1.0, "vulkan:0"), row("cublas", 2.0))
    assert [(x.rows[0].place, x.best.text) for x in overview.findings(run, run.rows)] == [
        ("vulkan:0", "2.00× cuBLAS")
    ]


def test_baseline_takes_the_peers_place_for_every_other_row(tmp_path, run_of):
    rows = [row("tiled", 4.0), row("mine", 1.0, role="user"), row("naive", 8.0), row("cublas", 2.0)]
    assert shown(run_of(*rows, config=BASELINE), "Kernel", "Speed-up", "Also") == [
        ("naive", "0.50× tiled", "0.25× cuBLAS"),
        ("mine", "4.00× tiled", "2.00× cuBLAS"),
    ]
    filled = list(with_ratios(read_rows(tmp_path / "run/summary.csv"), BASELINE))
    assert [(each.ratio, each.ratio_to) for each in filled] == [
        (None, ""),
        (4, "tiled"),
        (0.5, "tiled"),
        (2, "tiled"),
    ]
    assert (filled[1].ratio_low, filled[1].ratio_high) == pytest.approx((4 * 0.99 / 1.01, 4 * 1.01 / 0.99))


def test_case_without_the_baseline_is_left_out_of_its_mean(run_of):
    small = [row("tiled", 2.0, m=8), row("warp_tiled", 1.0, m=8)]
    run = run_of(
        *small,
        row("tiled", None, status="skipped"),
        row("warp_tiled", 1.0),
        row("cublas", 9.0),
        config=BASELINE,
    )
    assert shown(run, "Speed-up", "Cases") == [("2.00× tiled", "1 of 2")]


def test_baseline_that_was_never_timed_is_said(run_of):
    said = "The baseline of product, tiled, was not timed."
    assert said in summary_text(run_of(row("naive", 1.0), row("cublas", 2.0), config=BASELINE))
    assert said not in summary_text(run_of(*pair(2.0), config=BASELINE))


def test_doubt_of_the_second_integer_peer_marks_the_figure_that_shows_it(run_of):
    exact = {"dtype": "uint32", "accuracy": "exact"}
    limbs = row("cublas_limbs", 2.0, role="peer", engine="matrix", **exact)
    run = run_of(row("tiled", 1.0, **exact), limbs, row("cupy", 9.0, margin=None, **exact))
    assert shown(run, "Doubts") == [("1 wide",)]
    assert "9.00× CuPy ~" in summary_text(run)


def test_page_and_terminal_name_the_commonest_warning(run_of):
    texts = ["the time drifted", *(f"throttled to {mhz} MHz" for mhz in (1965, 1400, 1500))]
    run = run_of(*(row("tiled", 1.0, m=8 + at, warnings=text) for at, text in enumerate(texts)))
    assert "4 came with a warning, such as: throttled to 1500 MHz." in remarks.trust(run)
    assert "such as: throttled to 1500 MHz" in summary_text(run)


def test_terminal_marks_and_counts_warnings_and_wide_intervals(run_of):
    rows = [
        *pair(2.0),
        row("tiled", 1.0, experiment="busy"),
        row("cublas", 3.0, experiment="busy", warnings="busy host"),
    ]
    text = summary_text(run_of(*rows, *pair(4.0, experiment="rough", margin=0.2)))
    assert "6 rows: 6 ok; 1 with a warning; 2 with a wide interval." in text
    for figure in (
        "2.00× cuBLAS  ",
        "3.00× cuBLAS ! ",
        "4.00× cuBLAS ~ ",
        "such as: busy host",
        "retry=warned",
    ):
        assert figure in text
    assert "marks" not in summary_text(run_of(*pair(2.0)))


def test_csv_of_a_table_holds_numbers(run_of):
    run = run_of(
        *pair(0.35), *pair(2.0, batch=3), row("copy", 0.5), row("naive", 4.0, "cpu:0", end_to_end_s=4)
    )
    line = numbers(overview_table(run))[0]
    assert (line["speedup_to"], line["worst"], line["cases"], line["over_copy"]) == (
        "cuBLAS",
        "0.35",
        "2",
        "0.5",
    )
    assert float(line["speedup"]) == pytest.approx(math.sqrt(0.7))
    for make in (
        tables.kernels_table,
        tables.best_table,
        tables.full_table,
        tables.textbook_table,
        tables.offload_table,
    ):
        lines = numbers(make(run, run.rows))
        with_units = {name for line in lines for name, cell in line.items() if set(cell) & set("×%±–")}
        assert lines
        assert with_units <= {"best_case", "worst_case"}


def test_speedup_with_copies_has_the_interval_of_both_times(run_of):
    copied = {"end_to_end_s": 2.0, "end_to_end_low_s": 1.0, "end_to_end_high_s": 4.0}
    run = run_of(row("tiled", 1.0, **copied), row("numpy", 8.0, "cpu:0", margin=0.5))
    (line,) = numbers(tables.offload_table(run, run.rows))
    assert [float(line[f"with_copies{end}"]) for end in ("_low", "", "_high")] == [1, 4, 12]
