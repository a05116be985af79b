"""Figures that follow each variant's speed from case to case."""

from matmark.report.charts import CEILING, SIDE, SLOPE, WHISKERS, Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.results.ceilings import arithmetic_ceiling, intensity, unit_rate
from matmark.results.grouping import best_settings, by_case, by_device, fullest, groups, one_layout
from matmark.results.row import Row


def _with_a_peer(chosen: Selection, rows: list[Row]) -> list[Row]:
    """One device's rows. If it has no peer, those that its ratios are taken against join them."""
    if not all(row.is_contender for row in rows):
        return rows
    return [row for case in by_case(rows) for row in [*case, *chosen.native_peers(case[0])]]


def scaling(chosen: Selection) -> Chart:
    panels = [
        Panel(chosen.title(shown[0]), [chosen.speed(row, row.m) for row in _with_a_peer(chosen, shown)])
        for shown in map(one_layout, by_device(row for row in chosen.timed if row.is_square))
        if len({row.shape for row in shown}) > 1
    ]
    return Chart("lines", "Throughput against size", WHISKERS, panels, across=SIDE)


def shapes(chosen: Selection) -> Chart:
    panels = [
        Panel(chosen.title(shown[0]), [chosen.speed(x, x.shape_text) for x in _with_a_peer(chosen, shown)])
        for shown in map(one_layout, by_device(chosen.timed))
        if len({row.shape for row in shown}) > 1
    ]
    across = "Shape (m×n×k)" if any(row.k for row in chosen.timed) else "Shape (m×n)"
    return Chart("profile", "Throughput by shape", WHISKERS, panels, across=across)


def layouts(chosen: Selection) -> Chart:
    panels = []
    for same in by_device(chosen.timed):
        shown = fullest(groups(same, lambda row: row.shape))
        if len({row.layout for row in shown}) > 1:
            marks = [chosen.speed(row, row.layout) for row in _with_a_peer(chosen, shown)]
            panels.append(Panel(chosen.title(shown[0], shown[0].shape_text), marks))
    caption = f"r is row-major and c column-major. {WHISKERS}"
    return Chart("profile", "Throughput by layout", caption, panels, across="Layout of A, B and C")


def roofline(chosen: Selection) -> Chart:
    run, panels = chosen.run, []
    for same in by_device(row for row in chosen.timed if arithmetic_ceiling(run, row) and intensity(row)):
        if bytes_per_s := unit_rate(run, same[0], "memory_read"):
            shown = best_settings(same)
            levels = {each.set_by: each.throughput for row in shown if (each := arithmetic_ceiling(run, row))}
            marks = [chosen.speed(row, intensity(row) or 0, chosen.label(row.variant)) for row in shown]
            marks.append(Mark(None, "memory read", bytes_per_s, at=1.0, ink=SLOPE))
            for name in sorted(levels, key=lambda name: not name.startswith("vector")):  # the solid line
                marks.append(Mark(None, name, levels[name], at=levels[name] / bytes_per_s, ink=CEILING))
            panels.append(Panel(chosen.title(same[0]), marks))
    caption = (
        "A point is one case, at its operations for each byte that must be read or written. The slope is "
        "memory's ceiling, and each level line that of an arithmetic unit."
    )
    if any("÷" in mark.series for panel in panels for mark in panel.marks if mark.ink == CEILING):
        caption += " ÷ gives the number of the unit's products that a kernel needs for one."
    return Chart("roofline", "The roofline", caption, panels, across="Intensity (op/B)")
