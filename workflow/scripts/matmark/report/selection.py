"""An entry of the config's `figures` list, and the rows that it selects."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from matmark.config.figures import validate_figures
from matmark.report.charts import Mark
from matmark.results.ratios import peers_of
from matmark.results.row import Row
from matmark.results.run import Run

_WIDTHS_IN = {"column": 3.33, "page": 7.0}


@dataclass(frozen=True)
class FigureRequest:
    kind: str
    experiment: str | None = None
    name: str = ""
    variants: list[str] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)
    shapes: list[int | dict[str, int]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    width: str | float = "column"

    @property
    def width_in(self) -> float:
        return _WIDTHS_IN[self.width] if isinstance(self.width, str) else self.width

    def admits_variant(self, row: Row) -> bool:
        return not self.variants or row.variant in self.variants

    def admits(self, row: Row) -> bool:
        on_device = {row.backend, row.device_id, row.place, f"{row.node_class}/{row.backend}"}
        return (
            self.experiment in (None, row.experiment)
            and self.admits_variant(row)
            and (not self.devices or not on_device.isdisjoint(self.devices))
            and (not self.shapes or any(_is_shape(row, shape) for shape in self.shapes))
        )


def _is_shape(row: Row, shape: int | dict[str, int]) -> bool:
    if isinstance(shape, int):
        return set(row.shape) == {shape}
    return (row.m, row.n, row.k) == (shape["m"], shape["n"], shape.get("k"))


def read_requests(figures: Any) -> list[FigureRequest]:
    validate_figures(figures or [])
    return msgspec.convert(figures or [], list[FigureRequest], strict=False)


@dataclass(frozen=True)
class Selection:
    """What a kind of figure is drawn from."""

    run: Run
    request: FigureRequest

    @cached_property
    def rows(self) -> list[Row]:
        return list(filter(self.request.admits, self.run.rows))

    @cached_property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.is_ok]

    def label(self, name: str) -> str:
        return self.request.labels.get(name, name)

    def series(self, row: Row) -> str:
        return self.label(row.variant) + row.series.removeprefix(row.variant)

    def title(self, row: Row, case: str = "") -> str:
        """Of a panel of the row's device."""
        device = f"{row.place}, {row.device_name}" + " (software driver)" * row.is_software
        return self.request.labels.get(row.place, f"{device}: {case}" if case else device)

    def speed(self, row: Row, at: float | str = "", series: str = "") -> Mark:
        return Mark(
            row, series or self.series(row), row.throughput, row.throughput_interval, at, row.throughput_text
        )

    def native_peers(self, row: Row, with_reduced: bool = False) -> list[Row]:
        """The same GPU's peers under another API. A software driver gets none: they would dwarf it."""
        others = (x for x in peers_of(self.run, row) if x.device_key != row.device_key and x.is_gpu)
        return [x for x in others if self.request.admits_variant(x) and (with_reduced or not x.is_reduced)]
