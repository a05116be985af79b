"""Which figures a run gets, and that they can be read."""

import itertools
import math

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

from matmark.config.figures import check_figures
from matmark.errors import InputError
from matmark.report.drawing import draw, drawing_style
from matmark.report.figures import choose_figures
from matmark.report.kinds import KINDS
from matmark.report.selection import read_requests
from matmark.report.style import palette
from matmark.results.run import load_run
from report_samples import ceiling, cluster_rows, default_rows, row, study_rows, write_run


def awkward_rows():
    """Long names, sizes close together, a long sweep, equal values, and a wild interval."""
    rows = []
    for side, number in itertools.product((1, 1000, 1001, 1002, 1024), range(12)):
        name = f"a_kernel_with_a_very_long_name_indeed_$\\alpha$_{number}"
        case = {"m": side, "n": side, "k": side, "device": "Wide " * 60}
        rows.append(row(name, 1.0, role="user", margin=0.9, error=3 + number / 100, **case))
    for tile, depth in itertools.product((4, 8, 16, 32), (1, 2, 3)):
        rows.append(
            row("tiled", 10.0**-depth / tile, experiment="sweep", params=f'{{"D": {depth}, "TILE": {tile}}}')
        )
    return [*rows, row("naive", None, experiment="idle", status="skipped", reason="slow")]


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    return load_run(write_run(tmp_path_factory.mktemp("run"), default_rows()))


def figures_of(run, requests=()):
    return {figure.name: figure for figure in choose_figures(run, read_requests(list(requests)))[0]}


def test_figures_follow_from_the_structure_of_the_data(default_run):
    kinds = {}
    for figure in figures_of(default_run).values():
        kinds.setdefault(figure.request.experiment, []).append(figure.request.kind)
    assert kinds == {
        None: ["overview", "ratios"],
        "words": ["ladder", "apis", "gpu_cpu"],
        "flip": ["copy_share", "apis", "gpu_cpu"],
        "flip_copy": ["copy_share", "apis", "gpu_cpu"],
        "squares": ["shape_ratios", "ladder", "scaling", "apis", "error", "gpu_cpu"],
        "orders": ["ladder", "layouts"],
        "tiles": ["ladder", "sweep"],
    }


def test_caption_names_shape_dtype_values_and_device(default_run):
    caption = figures_of(default_run)["orders-layouts"].caption
    for fact in ("1024×512×256", "float32", "uniform(-1, 1)", "Example GPU 100", "Example Processor 9"):
        assert fact in caption


def test_each_of_twenty_devices_gets_one_panel(tmp_path):
    figures = figures_of(load_run(write_run(tmp_path, cluster_rows())))
    panels = [
        panel for each in figures.values() if each.request.kind == "ladder" for panel in each.chart.panels
    ]
    assert len({panel.marks[0].row.device_key for panel in panels}) == len(panels) == 20


def test_wrong_row_is_only_in_its_error_map_even_if_it_has_a_time(tmp_path):
    wrong = row("cheat", 0.001, status="wrong", reason="C[0, 0]", row_id="w")
    maps = {"w": {"rows": 2, "columns": 2, "shares": [[1, 0], [0, 0]]}}
    figures = figures_of(load_run(write_run(tmp_path, [row("naive", 1.0), row("cublas", 1.0), wrong], maps)))
    showing = [name for name, each in figures.items() if any(r.variant == "cheat" for r in each.chart.rows)]
    assert showing == ["product-error_maps"]


def test_bars_have_the_length_of_the_data_and_a_variant_keeps_its_colour(tmp_path):
    rows = [row("mine", 1.0, role="user"), row("cublas", 0.25), row("mine", 0.5, experiment="b", role="user")]
    run = load_run(write_run(tmp_path, [*rows, row("another", 2.0, experiment="b", role="user")]))
    with drawing_style():
        first, second = (
            draw(figures_of(run)[name].chart, palette(run.rows), 3.33).axes[0]
            for name in ("product-ladder", "b-ladder")
        )
    assert [bar.get_width() for bar in first.patches] == pytest.approx([2e9, 8e9])
    assert first.get_xlabel() == "Throughput (GFLOP/s)"
    assert [label.get_text() for label in second.get_yticklabels()] == ["another", "mine"]
    mine, _, another, mine_again = (to_hex(bar.get_facecolor()) for bar in [*first.patches, *second.patches])
    assert mine == mine_again != another


def sheet_of(run, name):
    with drawing_style():
        return draw(figures_of(run)[name].chart, palette(run.rows), 3.33)


def test_loss_is_as_long_a_bar_as_the_same_win_and_doubt_is_written_beside_it(tmp_path):
    rows = []
    for name, peer_s, margin in (("a", 4, 0.01), ("b", 0.25, 0.01), ("c", 1.01, 0.01), ("d", 100, None)):
        rows += [row("tiled", 1.0, experiment=name), row("cublas", peer_s, experiment=name, margin=margin)]
    (axes,) = sheet_of(load_run(write_run(tmp_path, rows)), "ratios").axes
    win, loss, *_ = (bar.get_width() for bar in axes.patches)
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert (ticks["1"], ticks["10"]) == pytest.approx((0, win / math.log10(4)))
    assert loss == pytest.approx(-win)
    assert [text.get_text() for text in axes.texts][1:] == [
        "0.25× cuBLAS",
        "1.01× cuBLAS, tie",
        "≈100× cuBLAS",
    ]


def test_peer_hides_no_kernel_and_each_api_is_on_one_scale_beside_a_peer(tmp_path):
    rows = []
    for n in (1, 2, 3, 1000):
        rows += [row(name, 1.0, n=n) for name in ("tiled", "warp_tiled", "cublas")]
        rows.append(row("tiled", 100.0, "vulkan:0", n=n))
    run = load_run(write_run(tmp_path, rows))
    cuda, vulkan = sheet_of(run, "product-shapes").axes
    points = cuda.collections[0]
    assert list(points.get_facecolors()[:3, 3]) == [1, 1, 0]
    assert points.get_sizes()[0] > 2 * points.get_sizes()[1]
    assert cuda.get_xlim() == vulkan.get_xlim()
    figure = figures_of(run)["product-shapes"]
    assert {mark.series for mark in figure.chart.panels[1].marks} == {"tiled", "cublas"}
    assert "other APIs: cublas on cuda:0" in figure.caption


def test_caption_owns_up_to_what_the_picture_hides(tmp_path):
    rows = [row("naive", None, status="skipped"), row("tiled", 1.0, margin=None), row("cublas_tf32", 0.1)]
    figures = figures_of(load_run(write_run(tmp_path, [*rows, row("numpy", 9.0, "cpu:0")])))
    caption = figures["product-ladder"].caption
    assert "Not shown (skipped): naive on cuda:0." in caption
    assert "Too few samples for an interval: tiled on cuda:0." in caption
    assert "Less accurate than the inputs, and hatched: cublas_tf32." in caption
    assert "on Example GPU 100 and Example Processor 9." in figures["product-gpu_cpu"].caption


def test_panels_of_many_shapes_do_not_share_a_figure_taller_than_a_page(tmp_path):
    rows = [row("tiled", 1.0, device_id, n=n) for n in range(1, 41) for device_id in ("cuda:0", "cpu:0")]
    figures = figures_of(load_run(write_run(tmp_path, rows))).values()
    assert [len(each.chart.panels) for each in figures if each.request.kind == "shapes"] == [1, 1]


def label_faults(sheet):
    FigureCanvasAgg(sheet)
    sheet.set_dpi(300)
    sheet.draw_without_rendering()
    renderer = sheet.canvas.get_renderer()
    texts = list(sheet.texts)
    for axes in sheet.axes:
        texts += [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]
        texts += [axes.xaxis.label, axes.yaxis.label]
    assert all(text.get_visible() for text in texts if text.get_text())
    boxes = [
        (text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts if text.get_text()
    ]
    outside = [
        text for text, box in boxes if not all(sheet.bbox.contains(*corner) for corner in box.corners())
    ]
    return outside + [
        (a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)
    ]


@pytest.mark.parametrize(
    ("make_rows", "width_in"),
    [(default_rows, 3.33), (cluster_rows, 7), (awkward_rows, 3.33), (awkward_rows, 2.5), (study_rows, 3.33)],
)
def test_no_label_touches_another_or_leaves_the_figure(tmp_path, make_rows, width_in):
    rows = [each | {"bound_by": f"{each['engine']}_float32"} for each in make_rows()]
    peaks = [
        ceiling(unit, rate, device_id, node_class=node_class)
        for node_class, device_id in {(each["node_class"], each["device_id"]) for each in rows}
        for unit, rate in (("memory_read", 4e12), ("vector_float32", 6e13), ("matrix_float32", 5e14))
    ]
    run = load_run(write_run(tmp_path, rows, ceilings=peaks))
    one_of_each = {(each.request.kind, each.chart.form): each for each in reversed(figures_of(run).values())}
    assert len(one_of_each) >= 6
    assert ("roofline", "roofline") in one_of_each
    with drawing_style():
        for figure in one_of_each.values():
            sheet = draw(figure.chart, palette(run.rows), width_in)
            assert all(axes.has_data() for axes in sheet.axes)
            assert label_faults(sheet) == [], figure.name


def test_config_chooses_rows_labels_and_width(default_run):
    request = {
        "name": "mine",
        "kind": "ladder",
        "experiment": "squares",
        "shapes": [512],
        "devices": ["vulkan"],
    }
    request |= {
        "variants": ["tiled", "cublas"],
        "labels": {"tiled": "Ours", "vulkan:0": "Card"},
        "width": "page",
    }
    figures = figures_of(default_run, [request])
    (panel,) = figures["mine"].chart.panels
    assert panel.title == "Card"
    assert [(mark.series, mark.row.m) for mark in panel.marks] == [("Ours", 512), ("cublas (CUDA)", 512)]
    assert figures["mine"].request.width_in == 7
    assert len(figures["squares-ladder"].chart.panels) == 4


def test_request_without_a_name_replaces_the_usual_figure(default_run):
    figures = figures_of(default_run, [{"kind": "scaling", "experiment": "squares", "devices": ["cpu:0"]}])
    assert [len(each.chart.panels) for each in figures.values() if each.request.kind == "scaling"] == [1]


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"error_maps"}))
def test_request_without_rows_is_reported_and_not_drawn(default_run, kind):
    requests = read_requests([{"name": "none", "kind": kind, "experiment": "squares", "devices": ["cuda:9"]}])
    figures, unmet = choose_figures(default_run, requests)
    assert "none" not in [figure.name for figure in figures]
    assert len(unmet) == 1
    assert unmet[0].startswith("figures[0] is not drawn")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "lader"}, r"figures\[0\].kind: 'lader' is not a kind of figure. Did you mean 'ladder'"),
        ({"ylabel": "Speed"}, r"figures\[0\].ylabel: 'Speed' belongs under value_axis or other_axis"),
        ({"variant": ["x"]}, r"figures\[0\].variant: unknown key. Did you mean 'variants'"),
        ({"experiment": None}, r"figures\[0\].experiment: this key is missing"),
        ({"experiment": "sgem"}, "'sgem' is not an experiment. Did you mean 'sgemm'"),
        ({"variants": ["tield"]}, "'tield' is not a variant. Did you mean 'tiled'"),
        ({"devices": ["gpu"]}, r"devices\[0\]: 'gpu' is not a back end"),
        ({"name": "../up"}, "is not a file's name"),
        ({"width": 0}, "0 is not `column`, `page`, or inches"),
        ({"width": float("nan")}, "nan is not a width"),
        ({"shapes": [0]}, r"shapes\[0\]: 0 is not a size"),
        ({"experiment": ["sgemm", "sgem"]}, "'sgem' is not an experiment"),
        ({"unit": "Gflops"}, "'Gflops' is not a unit of speed, such as GFLOP/s"),
        ({"height": float("nan")}, "nan is not a height"),
        ({"value_axis": {"limits": [5, 1]}}, r"value_axis.limits: 5 is not below 1"),
        ({"other_axis": {"limits": [1, float("nan")]}}, r"other_axis.limits: 1 is not below nan"),
        ({"value_axis": {"scale": "lin"}}, "'lin' is not `log` or `linear`"),
        ({"axes": ["m", "m"]}, "axes: 'm' is listed twice"),
    ],
)
def test_bad_figure_is_refused_naming_the_key(change, message):
    request = {
        key: value
        for key, value in ({"kind": "ladder", "experiment": "sgemm"} | change).items()
        if value is not None
    }
    with pytest.raises(InputError, match=message):
        check_figures([request], ["sgemm"], ["tiled"])


def test_two_figures_cannot_share_a_name():
    with pytest.raises(InputError, match=r"figures\[1\].name: 'Top' names two figures"):
        read_requests([{"kind": "ratios", "name": "top"}, {"kind": "ratios", "name": "Top"}])
