"""The kinds of figure. Each takes the rows that a wish admits; a panel without marks is dropped later."""

from collections.abc import Callable
from dataclasses import replace

from matmark.report.ceilings import ceiling_of, share_text
from matmark.report.charts import Chart, Mark, Panel
from matmark.report.ratios import Ratio, runners_up, standing, times, yardsticks
from matmark.report.roofline import roofline
from matmark.report.rows import (
    Row,
    best_settings,
    by_device,
    by_hardware,
    fullest_case,
    group_by,
    natural,
    series_order,
)
from matmark.report.run import Run
from matmark.report.speedups import offloads
from matmark.report.tables import ratio_text
from matmark.report.wishes import Wish

_WHISKERS = "Whiskers are 95% intervals."
_SAME_ALGORITHM = {
    "cooperative": "tensor",
    "cooperative_split": "tensor_split",
    "cooperative_half": "tensor_half",
}


def _speed(wish: Wish, row: Row, at: float | str = "", suffix: str = "") -> Mark:
    interval = row.throughput_range if row.ci_low_s else None
    return Mark(row, wish.series_label(row) + suffix, row.throughput, interval, at, row.throughput_text)


def _speed_chart(rows: list[Row], panels: list[Panel]) -> Chart:
    return Chart("bars", "", "", panels, "Throughput", rows[0].unit if rows else "")


def _title(wish: Wish, case: list[Row]) -> str:
    if case[0].place in wish.labels:
        return wish.labels[case[0].place]
    return f"{case[0].device_text}: {case[0].case_text}"


def _native_peers(run: Run, wish: Wish, row: Row) -> list[Row]:
    """The same GPU's peers under another API. A software driver gets none: they would dwarf it."""
    others = [each for each in yardsticks(run, row) if each.device_key != row.device_key]
    return [each for each in others if each.is_gpu and wish.admits_variant(each)]


def _beside_a_peer(run: Run, wish: Wish, rows: list[Row]) -> list[Row]:
    """One device's rows. If it has no peer, those that its ratios are taken against join them."""
    if not all(row.is_contender for row in rows):
        return rows
    cases = group_by(rows, lambda row: row.case).values()
    return [
        row
        for case in cases
        for row in [*case, *(each for each in _native_peers(run, wish, case[0]) if not each.is_reduced)]
    ]


def _untimed(run: Run, wish: Wish, row: Row) -> list[Row]:
    return [
        each
        for each in run.experiments[row.experiment]
        if not each.is_ok and (each.case, each.device_key) == (row.case, row.device_key) and wish.admits(each)
    ]


def _with_ceiling(run: Run, mark: Mark) -> Mark:
    if mark.row is None or (ceiling := ceiling_of(run, mark.row)) is None:
        return mark
    return replace(mark, ceiling=ceiling.throughput, text=f"{mark.text}, {share_text(run, mark.row)}")


def ladder(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(rows):
        case = fullest_case(best_settings(same))
        native = [row for row in _native_peers(run, wish, case[0]) if not row.is_reduced]
        marks = [_speed(wish, row) for row in case]
        marks += [_speed(wish, row, suffix=f" ({row.api})") for row in native]
        marks = [_with_ceiling(run, mark) for mark in marks]
        panels.append(Panel(_title(wish, case), marks, missing=_untimed(run, wish, case[0])))
    caption = _WHISKERS
    if len({row.case for row in rows}) > 1:
        caption = f"Each device is shown in the largest case that the most variants ran. {caption}"
    if any(mark.ceiling for panel in panels for mark in panel.marks):
        caption += (
            " A pale bar ends at the variant's measured ceiling, and the percentage is its share of that."
        )
    return replace(_speed_chart(rows, panels), title="The ladder, beside the peers", caption=caption)


def copy_share(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    def copy_beside(row: Row) -> Row | None:
        return next((each for each in yardsticks(run, row) if each.role == "limit"), None)

    panels = []
    for same in by_device(row for row in rows if copy_beside(row)):
        case = fullest_case(best_settings(same))
        marks = []
        for row in case:
            share = Ratio(row, copy_beside(row) or row)
            text = f"{share.value:.{0 if share.value >= 0.1 else 1}%}, {row.throughput_text}"
            bounds = share.interval if share.base is not row else None
            interval = (100 * bounds[0], 100 * bounds[1]) if bounds else None
            marks.append(Mark(row, wish.series_label(row), 100 * share.value, interval, text=text))
        panels.append(Panel(_title(wish, case), marks, missing=_untimed(run, wish, case[0])))
    caption = f"A copy moves the same bytes without reordering them. {_WHISKERS}"
    return Chart(
        "bars", "Speed as a share of a copy's", caption, panels, "Share of copy speed", "%", parity=100
    )


def _one_layout(rows: list[Row]) -> list[Row]:
    return max(group_by(rows, lambda row: row.layout).values(), key=len)


def scaling(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(row for row in rows if len(set(row.shape)) == 1):
        shown = _one_layout(same)
        if len({row.shape for row in shown}) > 1:
            marks = [_speed(wish, row, row.m) for row in _beside_a_peer(run, wish, shown)]
            panels.append(Panel(wish.device_label(same[0]), marks))
    chart = replace(_speed_chart(rows, panels), form="lines", across="Side of the matrices (elements)")
    return replace(chart, title="Throughput against size", caption=_WHISKERS)


def shapes(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for shown in map(_one_layout, by_device(rows)):
        if len({row.shape for row in shown}) > 1:
            marks = [_speed(wish, row, row.shape_text) for row in _beside_a_peer(run, wish, shown)]
            panels.append(Panel(wish.device_label(shown[0]), marks))
    across = "Shape (m×n×k)" if rows and rows[0].k else "Shape (m×n)"
    chart = replace(_speed_chart(rows, panels), form="profile", across=across)
    return replace(chart, title="Throughput by shape", caption=_WHISKERS)


def layouts(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(rows):
        shown = max(
            group_by(same, lambda row: row.shape).values(), key=lambda each: (len(each), each[0].size)
        )
        if len({row.layout for row in shown}) > 1:
            title = wish.labels.get(same[0].place, f"{same[0].device_text}: {shown[0].shape_text}")
            marks = [_speed(wish, row, row.layout) for row in _beside_a_peer(run, wish, shown)]
            panels.append(Panel(title, marks))
    chart = replace(_speed_chart(rows, panels), form="profile", across="Layout of A, B and C")
    return replace(
        chart, title="Throughput by layout", caption=f"r is row-major and c column-major. {_WHISKERS}"
    )


def sweep(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    def setting(row: Row) -> str:
        return (
            row.series.removeprefix(row.variant)
            .removeprefix(", ")
            .removesuffix("1 thread")
            .removesuffix(", ")
        )

    def mark(row: Row, at: str) -> Mark:
        return replace(_speed(wish, row, at), series=wish.labels.get(row.variant, row.variant))

    panels, has_levels = [], False
    for same in by_device(row for row in rows if not row.is_one_thread):
        if not any(map(setting, same)):
            continue
        case = fullest_case(row for row in same if setting(row))
        settings = sorted({setting(row) for row in case}, key=natural)
        marks = [mark(row, at) for at in settings for row in case if setting(row) == at]
        level = [row for row in same if row.case == case[0].case and not setting(row)]
        has_levels = has_levels or bool(level)
        panels.append(Panel(_title(wish, case), marks + [mark(row, at) for row in level for at in settings]))
    chart = replace(_speed_chart(rows, panels), form="profile", across="Parameters")
    caption = "A level line is a variant that has no such parameter. " * has_levels + _WHISKERS
    return replace(chart, title="The parameter sweep", caption=caption)


def apis(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    def algorithm(row: Row) -> str:
        return _SAME_ALGORITHM.get(row.variant, row.variant)

    panels = []
    for same in by_hardware(row for row in rows if row.is_contender and row.backend != "cpu"):
        best = [row for on_device in by_device(same) for row in best_settings(on_device)]
        rivals = group_by(best, lambda row: (row.case, algorithm(row))).values()
        if shared := [row for group in rivals if len({row.backend for row in group}) > 1 for row in group]:
            case = sorted(fullest_case(shared), key=series_order)
            marks = [
                _speed(wish, row, suffix=f", {row.api}")
                for group in group_by(case, algorithm).values()
                for on_device in by_device(group)
                for row in on_device
            ]
            name = same[0].device_name if same[0].is_gpu else "Software drivers on the CPU"
            name += "" if same[0].node_class == "local" else f" ({same[0].node_class})"
            panels.append(Panel(f"{name}: {case[0].case_text}", marks))
    return replace(_speed_chart(rows, panels), title="One algorithm under each API", caption=_WHISKERS)


def error(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(
        row for row in rows if row.error and row.accuracy != "exact" and not row.is_one_thread
    ):
        case = fullest_case(same)
        shown = [*case, *_native_peers(run, wish, case[0])]
        marks = [_speed(wish, row, row.error) for row in shown if row.error]
        if len({mark.at for mark in marks}) > 1:
            panels.append(Panel(_title(wish, case), marks))
    chart = replace(_speed_chart(rows, panels), form="scatter", across="Largest error (units of roundoff)")
    caption = "Up and to the left is better. The error is relative to |A|·|B|, against float64 on the CPU."
    return replace(chart, title="Speed against error", caption=caption)


def gpu_cpu(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    gpus = [offloads(run, _one_layout(same)) for same in by_hardware(row for row in rows if row.is_gpu)]
    as_lines = all(len(set(each.alone.row.shape)) == 1 for found in gpus for each in found)
    as_lines = as_lines and any(len(found) > 1 for found in gpus)
    panels = []
    for found in filter(None, gpus):
        marks = []
        for each in found:
            for name, row, value, interval in (
                ("kernel alone", each.alone.row, each.alone.value, each.alone.interval),
                ("with copies", each.with_copies, each.speedup_with_copies, None),
            ):
                if row and value:
                    label = name if as_lines or len(found) == 1 else f"{row.shape_text}, {name}"
                    marks.append(Mark(row, label, value, interval, row.m, times(value), ink=name))
        first = found[0].alone.row
        node = "" if first.node_class == "local" else f" ({first.node_class})"
        on_cpu = [each.alone.base for each in found]
        panels.append(Panel(f"{first.device_name}{node} over {on_cpu[0].device_name}", marks, beside=on_cpu))
    caption = (
        "The fastest full-accuracy code of this experiment on each side, libraries included. "
        "Above 1 the GPU pays."
    )
    chart = Chart("ratios", "GPU against CPU", caption, panels, "Speed-up", "×", parity=1)
    return replace(chart, form="lines", across="Side of the matrices (elements)") if as_lines else chart


def ratios(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for on_device in by_device(rows):
        marks = []
        for experiment, same in group_by(on_device, lambda row: row.experiment).items():
            leader = standing(run, same)
            for each in [leader, *runners_up(run, same, leader)] if leader else []:
                if ratio := each.headline:
                    label = f"{wish.labels.get(experiment, experiment)}: {wish.series_label(each.row)}"
                    text = _with_doubt(ratio)
                    marks.append(Mark(each.row, label, ratio.value, ratio.interval, text=text))
        panels.append(Panel(wish.device_label(on_device[0]), marks))
    caption = (
        "Each experiment's best kernels, in its largest case. A bar to the right is a win, and one to the "
        f"left a loss. {_WHISKERS}"
    )
    if any(mark.interval is None for panel in panels for mark in panel.marks):
        caption += " A ratio marked ≈ had too few samples for one."
    return Chart("ratios", "Against the peers", caption, panels, "Speed over the peer", "×", parity=1)


def _with_doubt(ratio: Ratio) -> str:
    if ratio.interval is None:
        return f"≈{ratio_text(ratio)}"
    is_tie = ratio.verdict == "not distinguishable" and ratio.base.role == "peer"
    return ratio_text(ratio) + ", tie" * is_tie


def outcomes(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(rows):
        statuses = sorted(group_by(same, lambda row: row.status).items())
        marks = [Mark(None, name, len(each), text=str(len(each)), ink=name) for name, each in statuses]
        panels.append(Panel(wish.device_label(same[0]), marks))
    return Chart("bars", "What became of the rows", "", panels, "Count", "rows")


def error_maps(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    mapped = (row for row in rows if row.status == "wrong" and row.row_id in run.error_maps)
    panels = [
        Panel(f"{row.series} on {row.place}", [Mark(row, row.series, 0)], run.error_maps[row.row_id])
        for row, *_ in group_by(mapped, lambda row: (row.device_key, row.series)).values()
    ]
    caption = (
        "The first output that differed, which may be one of the awkward cases that precede timing. "
        "White is right; the darker a cell, the more of it is wrong."
    )
    return Chart("map", "Where the errors lie", caption, panels, "Wrong elements", "share")


KINDS: dict[str, Callable[[Run, Wish, list[Row]], Chart]] = {
    kind.__name__: kind
    for kind in (ratios, ladder, copy_share, scaling, shapes, layouts, sweep, apis, error, roofline, gpu_cpu)
}
UNTIMED_KINDS: dict[str, Callable[[Run, Wish, list[Row]], Chart]] = {
    "outcomes": outcomes,
    "error_maps": error_maps,
}
