"""The faults of the `figures` list that show before anything is measured."""

import math
from collections.abc import Sequence
from typing import Any

from matmark.documents import suggestion, validate
from matmark.errors import InputError


def validate_figures(figures: Any) -> None:
    validate({"figures": figures}, "figures")
    names = [entry.get("name", "").lower() for entry in figures]
    for index, entry in enumerate(figures):
        if isinstance(width := entry.get("width"), float) and math.isnan(width):
            raise InputError(f"figures[{index}].width: nan is not a width. Give inches from 2.5 to 12")
        if math.isnan(entry.get("height", 0)):
            raise InputError(f"figures[{index}].height: nan is not a height. Give inches from 0.5 to 12")
        for axis in ("value_axis", "other_axis"):
            low, high = entry.get(axis, {}).get("limits", (0, 1))
            if not low < high:
                raise InputError(
                    f"figures[{index}].{axis}.limits: {low} is not below {high}. Give the lowest first"
                )
        if names[index] and names[index] in names[:index]:
            raise InputError(f"figures[{index}].name: '{entry['name']}' names two figures. Rename one")


def check_figures(figures: Any, experiments: Sequence[str], variants: Sequence[str]) -> None:
    validate_figures(figures)
    for index, entry in enumerate(figures):
        named = entry.get("experiment", [])
        for name in [named] if isinstance(named, str) else named:
            if name not in experiments:
                way_out = suggestion(name, experiments)
                raise InputError(f"figures[{index}].experiment: '{name}' is not an experiment. {way_out}")
        for name in entry.get("variants", ()):
            if name not in variants:
                way_out = suggestion(name, variants)
                raise InputError(f"figures[{index}].variants: '{name}' is not a variant. {way_out}")
