"""What a figure shows, as plain values. drawing.py turns it into ink."""

from dataclasses import dataclass, field
from typing import Literal

from matmark.problems.verify import ErrorMap
from matmark.results.csv_files import csv_text, rounded
from matmark.results.row import Row

# The inks of a roofline's lines. The slope passes through its mark, and a ceiling begins at its own.
SLOPE, CEILING = "slope", "ceiling"
WHISKERS = "Whiskers are 95% intervals."
SIDE = "Side of the matrices (elements)"
_ROW_COLUMNS = (
    *("experiment", "dtype", "m", "n", "k", "layout", "values"),
    *("device_id", "device", "variant", "params"),
)


@dataclass(frozen=True)
class Mark:
    """One bar or point."""

    row: Row | None
    series: str  # its name beside the bar or in the legend
    value: float
    interval: tuple[float, float] | None = None
    at: float | str = ""  # a number on the other axis, or a category
    text: str = ""  # at the end of a bar
    ink: str = ""  # what its colour goes by, if not by the row's variant
    ceiling: float | None = None  # the most that a bar could reach

    @property
    def extent(self) -> tuple[float, float]:
        return self.interval or (self.value, self.value)


@dataclass(frozen=True)
class Panel:
    title: str
    marks: list[Mark] = field(default_factory=list)
    error_map: ErrorMap | None = None
    beside: list[Row] = field(default_factory=list)  # rows that the marks are set against
    missing: list[Row] = field(default_factory=list)  # rows of its case that have no time


@dataclass(frozen=True)
class Chart:
    form: Literal["bars", "ratios", "profile", "lines", "scatter", "roofline", "map"]
    title: str
    caption: str
    panels: list[Panel]
    quantity: str = "Throughput"
    unit: str = ""  # if not that of the rows' throughput
    across: str = ""  # the name of the other axis
    parity: float | None = None  # the value at which a ratio is level

    @property
    def rows(self) -> list[Row]:
        return [mark.row for panel in self.panels for mark in panel.marks if mark.row]

    def on_one_scale(self, marks: list[Mark]) -> list[Mark]:
        """A panel's marks, with those of its hardware's other panels, so that the APIs compare by eye."""

        def hardware(some: list[Mark]) -> object:
            return next(mark.row.hardware_key for mark in some if mark.row)

        return [
            mark for each in self.panels if hardware(each.marks) == hardware(marks) for mark in each.marks
        ]


def chart_csv(chart: Chart) -> str:
    """Exactly what is drawn."""
    if chart.form == "map":
        cells = [
            (panel.title, row, column, share)
            for panel in chart.panels
            if panel.error_map
            for row, shares in enumerate(panel.error_map.shares)
            for column, share in enumerate(shares)
        ]
        return csv_text(["panel", "cell_row", "cell_column", "share_wrong"], cells)
    has_ceilings = any(mark.ceiling for panel in chart.panels for mark in panel.marks)
    lines = [
        [
            *(panel.title, mark.series, mark.at, rounded(mark.value)),
            *(map(rounded, mark.interval) if mark.interval else ("", "")),
            *[rounded(mark.ceiling) if mark.ceiling else ""] * has_ceilings,
            chart.unit,
            *(getattr(mark.row, column, "") for column in _ROW_COLUMNS),
        ]
        for panel in chart.panels
        for mark in panel.marks
    ]
    drawn = ["panel", "series", "at", "value", "low", "high", *["ceiling"] * has_ceilings, "unit"]
    return csv_text([*drawn, *_ROW_COLUMNS], lines)
