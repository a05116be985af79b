"""Cutting a matrix into blocks, so that a reference's temporaries stay small."""

from collections.abc import Iterator


def spans(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, step)]


def tiles(rows: int, columns: int, side: int) -> Iterator[tuple[slice, slice]]:
    return ((down, across) for down in spans(rows, side) for across in spans(columns, side))
