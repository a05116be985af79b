"""Figures of the rows that have no time."""

from matmark.report.charts import Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.results.grouping import by_device, group_by, groups


def outcomes(chosen: Selection) -> Chart:
    panels = []
    for same in by_device(chosen.rows):
        statuses = sorted(group_by(same, lambda row: row.status).items())
        marks = [Mark(None, name, len(each), text=str(len(each)), ink=name) for name, each in statuses]
        panels.append(Panel(chosen.title(same[0]), marks))
    return Chart("bars", "What became of the rows", "", panels, "Count", "rows")


def error_maps(chosen: Selection) -> Chart:
    maps = chosen.run.error_maps
    mapped = (row for row in chosen.rows if row.status == "wrong" and row.row_id in maps)
    panels = [
        Panel(f"{row.series} on {row.place}", [Mark(row, row.series, 0)], maps[row.row_id])
        for row, *_ in groups(mapped, lambda row: (row.device_key, row.series))
    ]
    caption = (
        "The first output that differed, which may be one of the awkward cases that precede timing. "
        "White is right; the darker a cell, the more of it is wrong."
    )
    return Chart("map", "Where the errors lie", caption, panels, "Wrong elements", "share")
