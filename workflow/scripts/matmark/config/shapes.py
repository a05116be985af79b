"""An experiment's `shapes`: sizes, ranges, combinations, files and suites, written out one by one."""

import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from matmark.config.shape_lists import Shape, read_shape_list
from matmark.documents import suggestion
from matmark.errors import InputError, placing
from matmark.ops import Op
from matmark.paths import DEFAULT_CONFIG, expand_home

MOST_ROWS = 100_000
_SUITES = DEFAULT_CONFIG.parent / "suites"
_TIMES_SIGN = re.compile(r"\s*[xX×*]\s*")


def check_count(count: int, what: str) -> None:
    if count > MOST_ROWS:
        raise InputError(
            f"this makes more than {MOST_ROWS:,} {what}, and a run may have {MOST_ROWS:,} rows on a device. "
            "Take fewer, or make several runs"
        )


def read_shapes(entries: Sequence[Any], op: Op, layouts: Sequence[str]) -> tuple[list[Shape], list[str]]:
    """Each shape once, with a layout; and what was read from each file.

    Lists overlap, and layers share shapes, so such a shape gets all its names. One that is typed twice is a slip.
    """
    names: dict[tuple[Any, ...], dict[str, None]] = {}
    typed, accounts, count = set(), list[str](), 0
    for index, entry in enumerate(entries):
        with placing(f"shapes[{index}]"):
            shapes = _of_entry(entry, op, accounts)
            with placing(": "):
                check_count(
                    count := count + sum(1 if each.layout else len(layouts) for each in shapes), "cases"
                )
                if not op.has_layouts and any(each.layout not in ("", "rrr") for each in shapes):
                    raise InputError(f"a {op.noun} has no layout. Remove it")
                if _is_one_shape(entry):
                    if (key := (_sizes_key(shapes[0], op), shapes[0].layout, shapes[0].name)) in typed:
                        text = "×".join(str(shapes[0].sizes[axis]) for axis in op.axes)
                        raise InputError(f"{text} is listed twice. Remove one")
                    typed.add(key)
        for shape in shapes:
            for layout in [shape.layout] if shape.layout else layouts:
                names.setdefault((_sizes_key(shape, op), layout), {})[shape.name] = None
    merged = [
        Shape(dict(sizes), layout, ", ".join(filter(None, each))) for (sizes, layout), each in names.items()
    ]
    return merged, accounts


def _sizes_key(shape: Shape, op: Op) -> tuple[tuple[str, int], ...]:
    return tuple((axis, shape.sizes.get(axis, 1)) for axis in ("batch", *op.axes))


def _is_one_shape(entry: Any) -> bool:
    if isinstance(entry, dict):
        return "m" in entry and all(isinstance(value, int | str) for value in entry.values())
    return not isinstance(entry, str) or _is_written_shape(entry)


def _is_written_shape(text: str) -> bool:
    return re.fullmatch(r"[-\d\s,xX×*]+", text) is not None


def _of_entry(entry: Any, op: Op, accounts: list[str]) -> list[Shape]:
    """A message goes on from the entry's place, so it begins with a key or a colon."""
    if isinstance(entry, dict):
        return _of_list(entry, op, accounts) if {"suite", "file"} & set(entry) else _combinations(entry, op)
    if not isinstance(entry, str):
        return [Shape(dict.fromkeys(op.axes, int(entry)))]
    with placing(": "):
        if _is_written_shape(entry):
            return [_written_shape(entry, op)]
        if not os.path.lexists(path := expand_home(entry)):
            if entry in _suites():
                raise InputError(f"{entry!r} is a suite, and no file. Write {{suite: {entry}}}")
            raise InputError(
                f"{entry!r} is neither a shape such as {_example(op)} nor a file. Paths start at {Path.cwd()}"
            )
        return _of_file(path, op, accounts)


def _of_file(path: Path, op: Op, accounts: list[str]) -> list[Shape]:
    shapes, account = read_shape_list(path, op)
    accounts.append(f"{path}: {account}")
    return shapes


def _example(op: Op) -> str:
    return "x".join(str(64 << at) for at in range(len(op.axes)))


def _written_shape(text: str, op: Op) -> Shape:
    sizes = _TIMES_SIGN.split(text.strip())
    if len(sizes) != len(op.axes) or not all(re.fullmatch(r"0*[1-9]\d{0,17}", size) for size in sizes):
        form = "x".join(op.axes).upper().replace("X", "x")
        raise InputError(
            f"{text!r} is not a shape of a {op.noun}. Write {form} with sizes from 1 up, as {_example(op)}"
        )
    return Shape(dict(zip(op.axes, map(int, sizes), strict=True)))


def _of_list(entry: dict[str, Any], op: Op, accounts: list[str]) -> list[Shape]:
    kind = "suite" if "suite" in entry else "file"
    for key in sorted(set(entry) - {kind, "layout", "every"}):
        raise InputError(f".{key}: a {kind} has its own. Remove the key")
    with placing(f".{kind}: "):
        if kind == "suite":
            shapes, _ = read_shape_list(_suite(entry["suite"]), op)
        else:
            shapes = _of_file(expand_home(entry["file"]), op, accounts)
    taken, layouts = shapes[:: int(entry.get("every", 1))], _as_list(entry.get("layout", ""))
    return [replace(shape, layout=layout or shape.layout) for shape in taken for layout in layouts]


def _suites() -> dict[str, Path]:
    return {path.stem: path for path in _SUITES.glob("*.csv")}


def _suite(name: str) -> Path:
    if name not in (suites := _suites()):
        raise InputError(f"'{name}' is not a suite. {suggestion(name, suites)}")
    return suites[name]


def _combinations(entry: dict[str, Any], op: Op) -> list[Shape]:
    if "every" in entry:
        raise InputError(".every: it thins out a `suite` or a `file`. Remove it, or give a range a `step`")
    is_square = "from" in entry
    for axis in () if is_square else (set(entry) - {"batch", "layout", "name"}) ^ set(op.axes):
        fault = f"this key is missing. A {op.noun} has" if axis in op.axes else f"a {op.noun} reads"
        raise InputError(f".{axis}: {fault} {'×'.join(op.axes)}. Give just these")
    choices = (
        {"side": _sizes(entry, "")}
        if is_square
        else {axis: _sizes(entry[axis], f".{axis}") for axis in op.axes}
    )
    choices = {"batch": _sizes(entry.get("batch", 1), ".batch")} | choices
    layouts = _as_list(entry.get("layout", ""))
    with placing(": "):
        check_count(math.prod(map(len, [*choices.values(), layouts])), "cases")
    return [
        Shape({"batch": batch} | dict(zip(op.axes, itertools.cycle(sizes))), layout, entry.get("name", ""))
        for batch, *sizes in itertools.product(*choices.values())
        for layout in layouts
    ]


def _sizes(given: Any, key: str) -> list[int]:
    """Of a size, a range, or a list of both."""
    with placing(f"{key}: "):
        every = (
            size for each in _as_list(given) for size in (_range(each) if isinstance(each, dict) else [each])
        )
        sizes = list(itertools.islice(every, MOST_ROWS + 1))
        check_count(len(sizes), "sizes")
    return list(dict.fromkeys(map(int, sizes)))


def _range(given: dict[str, Any]) -> Iterator[int]:
    first, last = int(given["from"]), int(given["to"])
    if ("step" in given) == ("times" in given):
        raise InputError(
            "a range has either `step` or `times`. Give one, as in {from: 256, to: 4096, times: 2}"
        )
    if first > last:
        raise InputError(f"from {first} to {last} runs backwards. Put the lower size first")
    if "step" in given:
        return iter(range(first, last + 1, int(given["step"])))
    sizes = (round(first * given["times"] ** power) for power in itertools.count())
    return itertools.takewhile(lambda size: size <= last, sizes)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
