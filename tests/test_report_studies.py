"""Studies of many cases: batches, dtypes, baselines, and the figures and numbers made of them."""

import csv
import io
import math

import pytest

from matmark.cli import main
from matmark.report import overview, remarks, tables
from matmark.report.charts import chart_csv
from matmark.report.drawing import draw, drawing_style
from matmark.report.figures import choose_figures
from matmark.report.macros import macros_text
from matmark.report.selection import read_requests
from matmark.report.style import palette
from matmark.report.terminal import summary_text
from matmark.results.csv_files import read_rows
from matmark.results.ratios import with_ratios
from matmark.results.run import load_run
from matmark.results.table import as_csv, as_markdown
from report_samples import row, write_run

RATIO_KINDS = ("overview", "ratios", "shape_ratios")
BASELINE = {"experiments": [{"name": "product", "baseline": "tiled"}]}


@pytest.fixture
def run_of(tmp_path):
    return lambda *rows, **manifest: load_run(write_run(tmp_path / "run", rows, **manifest))


def overview_table(run):
    return overview.overview_table(run, "", overview.leading_findings(run, run.rows))


def shown(run, *columns):
    table = overview_table(run)
    return [tuple(cells[table.columns.index(name)] for name in columns) for cells in table.rows]


def numbers(table):
    return list(csv.DictReader(io.StringIO(as_csv(table))))


def figure_of(run, **request):
    figures, unmet = choose_figures(run, read_requests([{"name": "it", "experiment": "product"} | request]))
    assert unmet == []
    return figures[0]


def axes_of(run, **request):
    with drawing_style():
        return draw(figure_of(run, **request).chart, palette(run.rows), 3.33).axes[0]


def words_of(chart):
    return " ".join(text for x in chart.panels for text in (x.title, *(mark.text for mark in x.marks)))


def tick_places(axis):
    return {
        label.get_text(): at for at, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    }


def pair(ratio, **case):
    return [row("tiled", 1.0, **case), row("cublas", ratio, **case)]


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


@pytest.mark.parametrize(("count", "form"), [(5, "ratios"), (300, "scatter")])
def test_ratio_of_each_shape_is_sorted_and_hundreds_take_no_more_room(run_of, count, form):
    ratios = [1 + n * 7 % count for n in range(1, count + 1)]
    run = run_of(*(each for n, ratio in enumerate(ratios, 1) for each in pair(ratio, n=n)))
    chart = figure_of(run, kind="shape_ratios").chart
    assert (chart.form, [mark.value for mark in chart.panels[0].marks]) == (
        form,
        sorted(ratios, reverse=True),
    )


def test_heat_map_finds_the_axes_that_vary_and_averages_over_a_third(run_of):
    rows = [x for m in (1, 2, 3) for k in (4, 5) for x in pair(m * k, m=m, k=k)]
    chart = figure_of(run_of(*rows, *pair(60, m=3, k=5, n=7)), kind="heatmap").chart
    cells = {(mark.at, mark.at_height): mark.value for mark in chart.panels[0].marks}
    assert (chart.across, chart.upright) == ("m", "k")
    assert cells == pytest.approx({(m, k): m * k for m in (1, 2, 3) for k in (4, 5)} | {(3, 5): 30})


def test_heat_map_of_scattered_shapes_rounds_them_to_powers_of_two(run_of):
    rows = [x for at in range(64) for x in pair(2.0, m=(1000 << at % 4) + at, n=(2000 << at // 16) + at)]
    marks = figure_of(run_of(*rows), kind="heatmap").chart.panels[0].marks
    assert (len(marks), {mark.at for mark in marks}) == (16, {1024, 2048, 4096, 8192})


def test_experiments_that_differ_in_their_values_get_speed_and_error_against_them(run_of):
    wide = row("tiled", 4.0, experiment="wide", values="lognormal(3)", error=90.0)
    figures, _ = choose_figures(run_of(row("tiled", 1.0), wide), [])
    marks = {each.request.kind: each.chart.panels[0].marks for each in figures}
    assert [(x.at, x.value) for x in marks["data_speed"]] == [("uniform(-1, 1)", 2e9), ("lognormal(3)", 5e8)]
    assert [x.value for x in marks["data_error"]] == [3, 90]


def test_several_experiments_share_a_panel_on_the_axes_that_were_asked_for(run_of):
    sides = [{"m": side, "n": side, "k": side} for side in (500, 1000)]
    run = run_of(*(row("tiled", 1.0, experiment=name, **side) for name in ("a", "b") for side in sides))
    request = {
        "kind": "scaling",
        "experiment": ["b", "a"],
        "labels": {"a": "First"},
        "unit": "MFLOP/s",
        "height": 2,
    }
    request |= {
        "value_axis": {"scale": "linear", "limits": [0, 3000]},
        "other_axis": {"label": "N", "limits": [100, 1e4]},
    }
    (panel,) = figure_of(run, **request).chart.panels
    axes = axes_of(run, **request)
    assert {mark.series for mark in panel.marks} == {"First: tiled", "b: tiled"}
    assert (axes.get_yscale(), axes.get_ylim(), axes.get_ylabel()) == (
        "linear",
        (0, 3e9),
        "Throughput (MFLOP/s)",
    )
    assert tick_places(axes.yaxis)["2000"] == 2e9
    assert (axes.get_xscale(), axes.get_xlim(), axes.get_xlabel()) == ("log", (100, 1e4), "N")
    assert axes.bbox.height / axes.figure.dpi == pytest.approx(2)


def test_bars_can_show_times_on_a_logarithmic_scale(run_of):
    axes = axes_of(
        run_of(row("naive", 2.0), row("tiled", 0.02)), kind="ladder", unit="ms", value_axis={"scale": "log"}
    )
    ticks = tick_places(axes.xaxis)
    assert [text.get_text() for text in axes.texts] == ["2,000 ms", "20.0 ms"]
    assert axes.patches[0].get_width() == pytest.approx(ticks["1000"] + math.log10(2))
    assert axes.get_xlabel() == "Time (ms)"


def test_unit_that_a_figure_cannot_take_is_said(run_of):
    _, unmet = choose_figures(run_of(*pair(2.0)), read_requests([{"kind": "ratios", "unit": "ms"}]))
    assert unmet == ["figures[0].unit is ignored: this ratios figure cannot be in ms."]


def test_joules_are_drawn_for_each_operation_and_only_where_they_were_measured(run_of):
    one = [row("tiled", 0.001, joules=0.5), row("cublas", 0.002, joules=0.8), row("naive", 1.0)]
    marks = figure_of(run_of(*one), kind="joules").chart.panels[0].marks
    assert [(mark.series, mark.value) for mark in marks] == [("tiled", 250), ("cublas", 400)]
    assert marks[0].text == "250 (0.50 J a launch)"
    two = figure_of(run_of(*one, row("tiled", 0.001, m=500, joules=0.5)), kind="joules").chart
    assert (two.form, two.panels[0].marks[0].at, two.panels[0].marks[0].value) == ("scatter", 1e9, 500)


def grid_rows(ratio_at_first, ratio_elsewhere):
    sizes = [{"m": m, "n": n, "k": k} for m in (8, 16, 32) for n in (8, 16) for k in (8, 16)]
    ratios = (ratio_at_first if each["m"] == 8 else ratio_elsewhere for each in sizes)
    return [each for ratio, case in zip(ratios, sizes, strict=True) for each in pair(ratio, **case)]


@pytest.mark.parametrize("kind", ["overview", "ratios", "heatmap"])
def test_figure_of_means_describes_all_their_cases_and_not_the_largest(run_of, kind):
    figure = figure_of(run_of(*grid_rows(2.0, 2.0)), kind=kind)
    assert "12 shapes from 8×8×8 to 32×16×16" in figure.caption
    assert {line["k"] for line in csv.DictReader(io.StringIO(chart_csv(figure.chart)))} == {""}


@pytest.mark.parametrize("limits", [None, [0.5, 8], [0.1, 1.5]])
def test_heat_map_shows_a_win_in_blue_and_a_loss_in_red_whatever_its_limits(run_of, limits):
    options = {"value_axis": {"limits": limits}} if limits else {}
    cells = axes_of(run_of(*grid_rows(0.8, 1.25)), kind="heatmap", **options).collections[0]
    for ratio in (0.8, 1.25):
        red, _, blue, _ = cells.to_rgba(ratio)
        assert (blue > red) == (ratio > 1)


@pytest.mark.parametrize(("limits", "ratio"), [([1.1, 2], 0.8), ([0.5, 0.9], 1.25)])
def test_heat_map_whose_limits_exclude_parity_gives_no_cell_the_wrong_sides_colour(run_of, limits, ratio):
    cells = axes_of(run_of(*grid_rows(0.8, 1.25)), kind="heatmap", value_axis={"limits": limits}).collections[
        0
    ]
    red, green, blue, _ = cells.to_rgba(ratio)
    assert red == green == blue < 0.5


def test_sorted_ratios_of_a_small_study_fill_their_panel_beside_a_large_one(run_of):
    rows = [
        each
        for name, count in (("large", 200), ("small", 7))
        for m in range(count)
        for each in pair(1 + m / 100, experiment=name, m=8 + m)
    ]
    run = run_of(*rows)
    with drawing_style():
        chart = figure_of(run, kind="shape_ratios", experiment=["large", "small"]).chart
        large, small = (axes.get_xlim()[1] for axes in draw(chart, palette(run.rows), 3.33).axes)
    assert 7 <= small < 10 < 200 <= large


def test_lower_limit_of_zero_on_a_log_axis_leaves_room_below_the_lowest_point(run_of):
    run = run_of(*(each for m in range(8, 80) for each in pair(m / 16, m=m)))
    lowest = min(mark.extent[0] for mark in figure_of(run, kind="shape_ratios").chart.panels[0].marks)
    assert axes_of(run, kind="shape_ratios", value_axis={"limits": [0, 100]}).get_ylim()[0] < lowest / 1.05


def test_misspelt_label_is_remarked_on_and_one_for_another_machine_is_not(run_of):
    labels = {"tiledd": "Ours", "cublas": "cuBLAS", "cublaslt": "Lt", "clblast": "CLBlast"}
    requests = read_requests([{"kind": "ladder", "experiment": "product", "labels": labels}])
    assert choose_figures(run_of(*pair(2.0)), requests)[1] == [
        "figures[0].labels: 'tiledd' is not in this run. Did you mean 'tiled'?"
    ]


def test_one_outlier_does_not_pale_a_heat_maps_other_cells(run_of):
    sizes = [{"m": m, "n": n, "k": 8} for m in (8, 16, 32, 64) for n in (8, 16, 32, 64)]
    rows = [each for at, case in enumerate(sizes) for each in pair(2.0 if at else 500.0, **case)]
    cells = axes_of(run_of(*rows), kind="heatmap").collections[0]
    assert (cells.norm.vmax, cells.colorbar.extend) == (pytest.approx(4), "max")


def test_linear_heat_maps_key_has_even_steps_and_no_negative_ratio(run_of):
    key = axes_of(run_of(*grid_rows(0.8, 4.0)), kind="heatmap", value_axis={"scale": "linear"}).figure.axes[1]
    assert (key.get_ylim()[0], list(tick_places(key.yaxis))[:4]) == (0, ["0", "1", "2", "3"])


def test_heat_maps_key_names_parity_however_far_it_reaches(run_of):
    key = axes_of(run_of(*grid_rows(1 / 600, 600)), kind="heatmap").figure.axes[1]
    assert "1" in tick_places(key.yaxis)


@pytest.mark.parametrize("kind", ["shape_ratios", "heatmap"])
def test_caption_does_not_call_autos_choice_the_fastest_kernel(run_of, kind):
    rows = grid_rows(2.0, 2.0)
    choice = '{"choice": "naive"}'
    slower = [row("auto", 1.5, m=x["m"], n=x["n"], k=x["k"], params=choice) for x in rows[::2]]
    assert "fastest kernel" in figure_of(run_of(*rows), kind=kind).caption
    assert "fastest kernel" not in figure_of(run_of(*rows, *slower), kind=kind).caption


def test_share_of_a_copy_is_not_coloured_as_a_loss(run_of):
    move = {"op": "transpose", "k": "", "layout": "", "accuracy": "exact"}
    figure = figure_of(run_of(row("tiled", 1.1, **move), row("copy", 1.0, **move)), kind="overview")
    assert [mark.ink for mark in figure.chart.panels[0].marks] == ["limit"]
    assert "Grey is neither a win nor a loss." in figure.caption
