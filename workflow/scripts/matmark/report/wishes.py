"""An entry of the config's `figures` list: which figure to draw, of which rows."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from matmark.config.figures import validate_figures
from matmark.errors import InputError
from matmark.report.rows import Row

_WIDTHS_IN = {"column": 3.33, "page": 7.0}


@dataclass(frozen=True)
class Wish:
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

    def series_label(self, row: Row) -> str:
        return self.labels.get(row.variant, row.variant) + row.series.removeprefix(row.variant)

    def device_label(self, row: Row) -> str:
        return self.labels.get(row.place, row.device_text)


def _is_shape(row: Row, shape: int | dict[str, int]) -> bool:
    if isinstance(shape, int):
        return set(row.shape) == {shape}
    return (row.m, row.n, row.k) == (shape["m"], shape["n"], shape.get("k"))


def read_wishes(figures: Any) -> list[Wish]:
    validate_figures(figures or [])
    try:
        return msgspec.convert(figures or [], list[Wish], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"figures: {error}") from None
