"""An entry of the config's `figures` list, and the rows that it selects."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from matmark.config.figures import validate_figures
from matmark.report.charts import AxisOptions, Mark
from matmark.report.wording import study_name
from matmark.results.grouping import by_device, distinct
from matmark.results.ratios import peers_of
from matmark.results.row import Row
from matmark.results.run import Run

_WIDTHS_IN = {"column": 3.33, "page": 7.0}


@dataclass(frozen=True)
class FigureRequest:
    kind: str
    experiment: str | list[str] | None = None
    name: str = ""
    variants: list[str] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)
    shapes: list[int | str | dict[str, int]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    width: str | float = "column"
    height: float | None = None
    unit: str = ""
    value_axis: AxisOptions = field(default_factory=AxisOptions)
    other_axis: AxisOptions = field(default_factory=AxisOptions)
    axes: tuple[str, ...] = ()
    dtypes: list[str] = field(default_factory=list)

    @property
    def experiments(self) -> tuple[str, ...]:
        """Empty for all of them."""
        return (self.experiment,) if isinstance(self.experiment, str) else tuple(self.experiment or ())

    @property
    def width_in(self) -> float:
        return _WIDTHS_IN[self.width] if isinstance(self.width, str) else self.width

    def admits_variant(self, row: Row) -> bool:
        return not self.variants or row.variant in self.variants

    def admits(self, row: Row) -> bool:
        on_device = {row.backend, row.device_id, row.place, f"{row.node_class}/{row.backend}"}
        return (
            (not self.experiments or row.experiment in self.experiments)
            and (not self.dtypes or row.dtype in self.dtypes)
            and self.admits_variant(row)
            and (not self.devices or not on_device.isdisjoint(self.devices))
            and (not self.shapes or any(_is_shape(row, shape) for shape in self.shapes))
        )


def _is_shape(row: Row, shape: int | str | dict[str, int]) -> bool:
    if isinstance(shape, int):
        return set(row.shape) == {shape}
    if isinstance(shape, str):
        return shape in (row.shape_name, "x".join(map(str, row.shape)))
    return all(getattr(row, axis) == size for axis, size in shape.items())


def read_requests(figures: Any) -> list[FigureRequest]:
    if not figures:
        return []
    validate_figures(figures)
    return msgspec.convert(figures, list[FigureRequest], strict=False)


@dataclass(frozen=True)
class Selection:
    """What a kind of figure is drawn from."""

    run: Run
    request: FigureRequest

    @cached_property
    def rows(self) -> list[Row]:
        names = distinct(self.request.experiments) or self.run.experiments
        return [
            row for name in names for row in self.run.experiments.get(name, []) if self.request.admits(row)
        ]

    @cached_property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.is_ok]

    @cached_property
    def has_several_experiments(self) -> bool:
        return len({row.experiment for row in self.timed}) > 1

    def by_study(self, rows: Iterable[Row]) -> list[list[Row]]:
        """A panel's worth: one device, experiment and dtype."""
        return by_device(rows, lambda row: (row.experiment, row.dtypes))

    def by_dtype(self, rows: Iterable[Row]) -> list[list[Row]]:
        """A panel's worth where experiments may share one, as long as their speeds have one unit."""
        return by_device(rows, lambda row: (self.panel_dtypes(row), row.unit))

    def panel_dtypes(self, row: Row) -> str:
        """Where one experiment has several dtypes, each gets a panel, and other experiments join that of theirs."""
        return row.dtypes * self._splits_dtypes

    @cached_property
    def _splits_dtypes(self) -> bool:
        return any(row.dtype_note for row in self.timed)

    def label(self, name: str) -> str:
        return self.request.labels.get(name, name)

    def study(self, row: Row) -> str:
        return study_name(row, self.label(row.experiment))

    def which_study(self, row: Row) -> str:
        """Only what the figure's other rows do not share."""
        return self.study(row) if self.has_several_experiments else row.dtype_note

    def variant(self, row: Row) -> str:
        return self.label(row.variant) + row.series.removeprefix(row.variant)

    def series(self, row: Row) -> str:
        """For a panel that experiments share."""
        return f"{self.label(row.experiment)}: " * self.has_several_experiments + self.variant(row)

    def title(self, row: Row, subject: str = "") -> str:
        """Of a panel of the row's device. A label replaces all of it but what tells panels apart."""
        if row.place in self.request.labels:
            return ": ".join(filter(None, [self.label(row.place), subject and self.which_study(row)]))
        device = f"{row.place}, {row.device_name}" + " (software driver)" * row.is_software
        return f"{device}: {subject}" if subject else device

    def case_title(self, row: Row) -> str:
        return self.title(
            row, f"{self.label(row.experiment)}, " * self.has_several_experiments + row.case_text
        )

    def speed(self, row: Row, at: float | str = "", series: str = "") -> Mark:
        return Mark(
            row, series or self.variant(row), row.throughput, row.throughput_interval, at, row.throughput_text
        )

    def native_peers(self, row: Row, with_reduced: bool = False) -> list[Row]:
        """The same GPU's peers under another API. A software driver gets none: they would dwarf it."""
        others = (x for x in peers_of(self.run, row) if x.device_key != row.device_key and x.is_gpu)
        return [x for x in others if self.request.admits_variant(x) and (with_reduced or not x.is_reduced)]
