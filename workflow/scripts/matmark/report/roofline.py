"""The roofline figure: each product's throughput against its operations per byte, under the measured roofs."""

from matmark.report.ceilings import arithmetic_roof, intensity, peak, roof_text
from matmark.report.charts import ROOF, SLOPE, Chart, Mark, Panel
from matmark.report.rows import Row, best_settings, by_device
from matmark.report.run import Run
from matmark.report.wishes import Wish


def roofline(run: Run, wish: Wish, rows: list[Row]) -> Chart:
    panels = []
    for same in by_device(row for row in rows if row.op == "gemm" and arithmetic_roof(run, row)):
        if bytes_per_s := peak(run, same[0], "memory_read"):
            shown = best_settings(same)
            roofs = {roof_text(row): roof for row in shown if (roof := arithmetic_roof(run, row))}
            marks = [_point(wish, row) for row in shown]
            marks.append(Mark(None, "memory read", bytes_per_s, at=1.0, ink=SLOPE))
            for name in sorted(roofs, key=lambda name: not name.startswith("vector")):  # the solid line
                marks.append(Mark(None, name, roofs[name], at=roofs[name] / bytes_per_s, ink=ROOF))
            panels.append(Panel(wish.device_label(same[0]), marks))
    caption = (
        "A point is one case, at its operations for each byte that must be read or written. The slope is "
        "memory's measured peak, and each roof that of a unit."
    )
    if any("÷" in mark.series for panel in panels for mark in panel.marks if mark.ink == ROOF):
        caption += " A roof is divided by the number of the unit's products that a kernel needs for one."
    return Chart("roofline", "The roofline", caption, panels, "Throughput", "op/s", "Intensity (op/B)")


def _point(wish: Wish, row: Row) -> Mark:
    interval = row.throughput_range if row.ci_low_s else None
    return Mark(row, wish.labels.get(row.variant, row.variant), row.throughput, interval, intensity(row))
