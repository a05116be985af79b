"""Ordering rows, grouping them, and picking from the groups."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from matmark.declared_backends import BACKENDS
from matmark.results.row import Row

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_ROLES = ("own", "user", "peer", "limit")


def position(name: str, order: Sequence[str]) -> int:
    """A name that the order lacks comes last."""
    return order.index(name) if name in order else len(order)


def natural(text: str) -> list[tuple[str, int]]:
    """A sort key that puts 8 before 16."""
    return [(word, int(digits or -1)) for word, digits in re.findall(r"([^0-9]*)([0-9]*)", text)]


def nearness(row: Row) -> tuple[bool, int]:
    """A sort key that puts a hardware's native API first."""
    return (row.is_software, position(row.backend, list(BACKENDS)))


def device_order(row: Row) -> tuple[object, ...]:
    return (not row.is_gpu, row.node_class, nearness(row), natural(row.device_id))


def series_order(row: Row) -> tuple[object, ...]:
    return (position(row.role, _ROLES), row.rung, row.variant, not row.is_one_thread, natural(row.series))


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups and their members keep the order in which they came."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    return list(group_by(items, key).values())


def distinct(items: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(items))


def by_device(rows: Iterable[Row], and_by: Callable[[Row], Hashable] = lambda _: None) -> list[list[Row]]:
    found = groups(rows, lambda row: (row.device_key, and_by(row)))
    return sorted(found, key=lambda same: device_order(same[0]))


def by_hardware(rows: Iterable[Row]) -> list[list[Row]]:
    return groups((row for same in by_device(rows) for row in same), lambda row: row.hardware_key)


def by_case(rows: Iterable[Row]) -> list[list[Row]]:
    return groups(rows, lambda row: row.case)


def fastest(rows: Iterable[Row]) -> Row:
    return min(rows, key=lambda row: row.median_s)


def best_settings(rows: Iterable[Row]) -> list[Row]:
    return list(map(fastest, groups(rows, lambda row: (row.case, row.variant, row.is_one_thread))))


def fullest(candidates: Iterable[list[Row]]) -> list[Row]:
    """The group that has the most rows, and of several such groups the one with the largest case."""
    return max(candidates, key=lambda same: (len(same), same[0].size))


def one_per_shape(rows: Iterable[Row]) -> list[Row]:
    """Of a shape that ran in several layouts, the rows of the first."""
    shapes = groups(rows, lambda row: (row.experiment, row.dtypes, row.shape_name, row.shape_text))
    return [row for same in shapes for row in by_case(same)[0]]
