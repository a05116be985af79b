"""What a figure shows, as plain values. drawing.py turns it into ink."""

from dataclasses import dataclass, field
from typing import Literal

from matmark.problems.verify import ErrorMap
from matmark.results.csv_files import csv_text, rounded
from matmark.results.row import Row

# The inks of a roofline's lines. The slope passes through its mark, and a ceiling begins at its own.
SLOPE, CEILING = "slope", "ceiling"
WHISKERS = "Whiskers are 95% intervals."
_MOST_STRETCH = 2  # the factor by which intervals may take an axis beyond its values
SIDE = "Side of the matrices (elements)"
_ROW_COLUMNS = (
    *("experiment", "dtype", "m", "n", "k", "layout", "values", "device_id", "device", "variant", "params"),
    *("batch", "shape_name", "dtype_b", "modulus"),
)


@dataclass(frozen=True)
class Mark:
    """One bar, point or cell."""

    row: Row | None
    series: str  # its name beside the bar or in the legend
    value: float
    interval: tuple[float, float] | None = None
    at: float | str = ""  # a number on the other axis, or a category
    text: str = ""  # at the end of a bar
    ink: str = ""  # what its colour goes by, if not by the row's variant
    ceiling: float | None = None  # the most that a bar could reach
    at_height: float | None = None  # a cell's place on a grid's upright axis
    averaged: tuple[Row, ...] = ()  # if its value is a mean; `row` is then just one of them

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.averaged or ((self.row,) if self.row else ())

    @property
    def extent(self) -> tuple[float, float]:
        return self.interval or (self.value, self.value)


def reach_of(marks: list[Mark]) -> tuple[float, float]:
    """What a scale must hold. A wild interval would flatten all marks, but a mean's worst and best case must show."""
    held = [end for mark in marks for end in (mark.extent if mark.averaged else [mark.value])]
    ends = [end for mark in marks for end in mark.extent]
    return max(min(ends), min(held) / _MOST_STRETCH), min(max(ends), max(held) * _MOST_STRETCH)


@dataclass(frozen=True)
class Panel:
    title: str
    marks: list[Mark] = field(default_factory=list)
    error_map: ErrorMap | None = None
    beside: list[Row] = field(default_factory=list)  # rows that the marks are set against
    missing: list[Row] = field(default_factory=list)  # rows of its case that have no time
    corners: tuple[str, str] = ("", "")  # words at the upper left and the lower right


@dataclass(frozen=True)
class AxisOptions:
    """What is not given follows from the chart."""

    label: str = ""
    scale: Literal["", "log", "linear"] = ""
    limits: tuple[float, float] | None = None  # in the unit that the axis shows


@dataclass(frozen=True)
class Chart:
    form: Literal["bars", "ratios", "profile", "lines", "scatter", "roofline", "grid", "map"]
    title: str
    caption: str
    panels: list[Panel]
    quantity: str = "Throughput"
    unit: str = ""  # of the marks' values, if they are not the rows' throughput
    across: str = ""  # the name of the other axis
    parity: float | None = None  # the value at which a ratio is level
    upright: str = ""  # the name of a grid's second axis
    value_axis: AxisOptions = AxisOptions()
    other_axis: AxisOptions = AxisOptions()
    prefix: str | None = None  # of the unit that is shown, if that was asked for
    height_in: float | None = None  # of each panel
    shares_other_axis: bool = True  # among the panels that are on one scale

    @property
    def rows(self) -> list[Row]:
        return [row for panel in self.panels for mark in panel.marks for row in mark.rows]

    @property
    def has_bars(self) -> bool:
        return self.form in ("bars", "ratios")

    @property
    def values_are_log(self) -> bool:
        return self.value_axis.scale == "log" if self.value_axis.scale else self.form != "bars"

    def on_one_scale(self, marks: list[Mark]) -> list[Mark]:
        """A panel's marks, with those of its hardware's other panels, so that the APIs compare by eye."""

        def scale(some: list[Mark]) -> object:
            row = next((mark.row for mark in some if mark.row), None)
            return row and (row.hardware_key, self.unit or row.rate_unit)

        return [mark for each in self.panels if scale(each.marks) == scale(marks) for mark in each.marks]


def chart_csv(chart: Chart) -> str:
    """Exactly what is drawn, without a prefix to the unit."""
    if chart.form == "map":
        cells = [
            (panel.title, row, column, share)
            for panel in chart.panels
            if panel.error_map
            for row, shares in enumerate(panel.error_map.shares)
            for column, share in enumerate(shares)
        ]
        return csv_text(["panel", "cell_row", "cell_column", "share_wrong"], cells)
    marks = [(panel, mark) for panel in chart.panels for mark in panel.marks]
    optional = [name for name in ("ceiling", "at_height") if any(getattr(mark, name) for _, mark in marks)]

    def line(panel: Panel, mark: Mark) -> list[object]:
        numbers = [mark.value, *(mark.interval or (None, None)), *(getattr(mark, name) for name in optional)]
        unit = chart.unit or next(each.row.unit for each in panel.marks if each.row)
        drawn = [panel.title, mark.series, mark.at, *(each and rounded(each) for each in numbers), unit]
        described = ({getattr(row, column) for row in mark.rows} for column in _ROW_COLUMNS)
        return [*drawn, *(cells.pop() if len(cells) == 1 else "" for cells in described)]

    columns = ["panel", "series", "at", "value", "low", "high", *optional, "unit", *_ROW_COLUMNS]
    return csv_text(columns, (line(panel, mark) for panel, mark in marks))
