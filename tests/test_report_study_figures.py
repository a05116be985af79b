"""The figures of studies: sorted ratios, heat maps, and the options that shape them."""

import csv
import io
import math

import pytest

from matmark.report.charts import chart_csv
from matmark.report.drawing import draw, drawing_style
from matmark.report.figures import choose_figures
from matmark.report.selection import read_requests
from matmark.report.style import palette
from report_samples import figure_of, pair, row


def axes_of(run, **request):
    with drawing_style():
        return draw(figure_of(run, **request).chart, palette(run.rows), 3.33).axes[0]


def tick_places(axis):
    return {
        label.get_text(): at for at, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    }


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


def squares(experiment, sides, **case):
    return [row("tiled", 1.0, experiment=experiment, m=side, n=side, k=side, **case) for side in sides]


@pytest.mark.parametrize("kind", ["scaling", "shapes"])
def test_experiment_of_one_dtype_joins_that_panel_of_an_experiment_of_several(run_of, kind):
    both = [each for dtype in ("float32", "float64") for each in squares("both", (16, 64), dtype=dtype)]
    chart = figure_of(run_of(*squares("one", [48]), *both), kind=kind, experiment=["one", "both"]).chart
    assert {
        panel.title.rpartition(": ")[2]: {mark.row.experiment for mark in panel.marks}
        for panel in chart.panels
    } == {"float32": {"one", "both"}, "float64": {"both"}}


def test_experiment_that_a_figure_leaves_out_is_said(run_of):
    run = run_of(*squares("product", (16, 64)), row("tiled", 1.0, experiment="thin", n=1))
    _, unmet = choose_figures(run, read_requests([{"kind": "scaling", "experiment": ["product", "thin"]}]))
    assert unmet == ["figures[0] leaves out thin: no timed rows fit this scaling figure."]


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


def with_wild_interval(run_of, count):
    wild = row("tiled", 1.0, m=1, ci_low_s=1e-3, ci_high_s=1e3), row("cublas", 1.0, m=1)
    return run_of(*wild, *(each for m in range(2, count) for each in pair(1 + m / count, m=m)))


def test_wild_interval_does_not_flatten_hundreds_of_points(run_of):
    run = with_wild_interval(run_of, 300)
    low, high = axes_of(run, kind="shape_ratios").get_ylim()
    assert 0.3 < low < 1 < 2 < high < 7
    assert "does not stretch to hold" in figure_of(run, kind="shape_ratios").caption


def test_wild_interval_of_a_ratios_bar_ends_in_two_arrowheads(run_of):
    axes = axes_of(with_wild_interval(run_of, 4), kind="shape_ratios")
    heads = [10 ** line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == "None"]
    assert heads == pytest.approx([1 / 2, 1.75 * 2])


def test_whisker_of_a_mean_reaches_its_best_case_however_far_that_is(run_of):
    axes = axes_of(run_of(*pair(0.01, m=1), *pair(100, m=2)), kind="overview")
    assert 10 ** axes.collections[0].get_segments()[0][:, 0] == pytest.approx([0.01, 100])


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
