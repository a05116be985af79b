"""Figures that follow each variant's speed from case to case."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from matmark.report.charts import CEILING, SIDE, SLOPE, WHISKERS, Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.report.wording import brief_case, work_name
from matmark.results.ceilings import arithmetic_ceiling, intensity, unit_rate
from matmark.results.grouping import best_settings, by_case, by_device, fullest, groups, one_per_shape
from matmark.results.ratios import digits
from matmark.results.row import Row

_MOST_CATEGORIES = 40  # more shapes than this would not fit a page, one under another


def _with_a_peer(chosen: Selection, rows: list[Row]) -> list[Row]:
    """One device's rows. If it has no peer, those that its ratios are taken against join them."""
    if not all(row.is_contender for row in rows):
        return rows
    return [row for case in by_case(rows) for row in [*case, *chosen.native_peers(case[0])]]


def _panel(chosen: Selection, rows: list[Row], at: Callable[[Row], float | str], subject: str = "") -> Panel:
    """Empty unless the rows differ along the axis."""
    shown = _with_a_peer(chosen, rows) if len(set(map(at, rows))) > 1 else []
    marks = [chosen.speed(row, at(row), chosen.series(row)) for row in shown]
    return Panel(chosen.title(rows[0], f"{chosen.panel_dtypes(rows[0])} {subject}".strip()), marks)


def scaling(chosen: Selection) -> Chart:
    panels = []
    for same in chosen.by_dtype(row for row in chosen.timed if row.is_square):
        shown = max(groups(same, lambda row: (row.layout, row.batch)), key=len)
        panels.append(
            _panel(chosen, shown, lambda row: row.m, f"batches of {shown[0].batch}" * (shown[0].batch > 1))
        )
    return Chart("lines", "Throughput against size", WHISKERS, panels, across=SIDE)


def shapes(chosen: Selection) -> Chart:
    shown = list(map(one_per_shape, chosen.by_dtype(chosen.timed)))
    if any(len(set(map(brief_case, rows))) > _MOST_CATEGORIES for rows in shown):
        panels = [_panel(chosen, rows, lambda row: row.work) for rows in shown]
        return Chart(
            "scatter",
            "Throughput by shape",
            f"A point is one shape. {WHISKERS}",
            panels,
            across=work_name(chosen.timed),
        )
    across = "Shape (m×n×k)" if any(row.k for row in chosen.timed) else "Shape (m×n)"
    panels = [_panel(chosen, rows, brief_case) for rows in shown]
    return Chart("profile", "Throughput by shape", WHISKERS, panels, across=across)


def layouts(chosen: Selection) -> Chart:
    shown = [fullest(groups(same, lambda row: row.shape_text)) for same in chosen.by_dtype(chosen.timed)]
    panels = [_panel(chosen, rows, lambda row: row.layout, rows[0].shape_text) for rows in shown]
    caption = f"r is row-major and c column-major. {WHISKERS}"
    return Chart("profile", "Throughput by layout", caption, panels, across="Layout of A, B and C")


def _by_kind_of_data(chosen: Selection, rows: Iterable[Row], mark: Callable[[Row, str], Mark]) -> list[Panel]:
    """Each experiment has one kind of data, so this takes one problem that several experiments share."""

    def data(row: Row) -> str:
        return chosen.label(row.experiment if row.values == "files" else row.values)

    panels = []
    for same in by_device((row for row in rows if not row.is_one_thread), lambda row: (row.op, row.dtypes)):
        problems = groups(same, lambda row: (row.shape_text, row.layout, row.alpha, row.beta))
        shown = max(problems, key=lambda each: (len(set(map(data, each))), each[0].size))
        if len(set(map(data, shown))) > 1:
            once = (
                each[0] for each in groups(_with_a_peer(chosen, shown), lambda row: (data(row), row.series))
            )
            title = chosen.title(shown[0], f"{shown[0].dtypes} {shown[0].shape_text}")
            panels.append(Panel(title, [mark(row, data(row)) for row in once]))
    return panels


def data_speed(chosen: Selection) -> Chart:
    panels = _by_kind_of_data(chosen, chosen.timed, chosen.speed)
    return Chart("profile", "Throughput by the kind of data", WHISKERS, panels, across="Values of the inputs")


def data_error(chosen: Selection) -> Chart:
    def mark(row: Row, data: str) -> Mark:
        return Mark(row, chosen.variant(row), row.error or 0, at=data)

    found = _by_kind_of_data(chosen, (row for row in chosen.timed if row.error), mark)
    panels = [replace(each, marks=[mark for mark in each.marks if mark.value]) for each in found]
    caption = "The largest error, relative to |A|·|B|. A result without any error is not shown."
    return Chart(
        "profile", "Error by the kind of data", caption, panels, "Error", "roundoffs", "Values of the inputs"
    )


def joules(chosen: Selection) -> Chart:
    """Bars for one case. Over several, the energy is divided by the work, so that they share a scale."""
    metered = [row for row in chosen.timed if row.joules]
    unit = "pJ/B" if metered and metered[0].unit == "B/s" else "pJ/op"
    studies = [_with_a_peer(chosen, same) for same in chosen.by_study(metered)]
    has_bars = all(len(by_case(same)) == 1 for same in studies)

    def mark(row: Row) -> Mark:
        of_launch = row.joules or 0
        each_pj = 1e12 * of_launch / row.work
        text = f"{digits(each_pj)} ({digits(of_launch)} J a launch)"
        return Mark(row, chosen.variant(row), each_pj, at="" if has_bars else row.work, text=text)

    panels = [
        Panel(
            chosen.case_title(same[0]) if has_bars else chosen.title(same[0], chosen.which_study(same[0])),
            [mark(row) for row in same if row.joules],
        )
        for same in studies
    ]
    caption = "Lower is better. The whole board's energy, idle power included, over launches back to back."
    chart = Chart("bars", "Energy for each operation", caption, panels, "Energy", unit)
    return chart if has_bars else replace(chart, form="scatter", across=work_name(metered))


def roofline(chosen: Selection) -> Chart:
    run, panels = chosen.run, []
    for same in chosen.by_dtype(
        row for row in chosen.timed if arithmetic_ceiling(run, row) and intensity(row)
    ):
        if bytes_per_s := unit_rate(run, same[0], "memory_read"):
            shown = best_settings(same)
            levels = {each.set_by: each.throughput for row in shown if (each := arithmetic_ceiling(run, row))}
            marks = [chosen.speed(row, intensity(row) or 0, chosen.label(row.variant)) for row in shown]
            marks.append(Mark(None, "memory read", bytes_per_s, at=1.0, ink=SLOPE))
            for name in sorted(levels, key=lambda name: not name.startswith("vector")):  # the solid line
                marks.append(Mark(None, name, levels[name], at=levels[name] / bytes_per_s, ink=CEILING))
            panels.append(Panel(chosen.title(same[0], chosen.panel_dtypes(same[0])), marks))
    caption = (
        "A point is one case, at its operations for each byte that must be read or written. The slope is "
        "memory's ceiling, and each level line that of an arithmetic unit."
    )
    if any("÷" in mark.series for panel in panels for mark in panel.marks if mark.ink == CEILING):
        caption += " ÷ gives the number of the unit's products that a kernel needs for one."
    return Chart("roofline", "The roofline", caption, panels, across="Intensity (op/B)")
