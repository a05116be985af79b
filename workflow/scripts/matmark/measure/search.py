"""Searching a space of parameters for the lowest cost. It sees only numbers."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence

Point = dict[str, int]
_DRAWS_PER_POINT = 20  # enough random draws to have seen all of a small space


def search(
    space: Mapping[str, Sequence[int]],
    start: Point,
    cost: Callable[[Point], float],
    is_over: Callable[[], bool],
) -> Point | None:
    """The cheapest point seen. A point that does not work costs infinity; None if none works.

    It changes one parameter of the best point at a time. When no such step helps, it draws points at
    random until one is better, and steps on from there. `start` is always tried.
    """
    costs = {_key(start): cost(start)}
    best, drawn = start, _random_points(space, start)
    while not is_over():
        steps = (best | {name: value} for name, values in space.items() for value in values)
        point = next((each for source in (steps, drawn) for each in source if _key(each) not in costs), None)
        if point is None:
            break
        costs[_key(point)] = cost(point)
        if costs[_key(point)] < costs[_key(best)]:
            best = point
    return best if math.isfinite(costs[_key(best)]) else None


def _key(point: Point) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(point.items()))


def _random_points(space: Mapping[str, Sequence[int]], start: Point) -> Iterator[Point]:
    chance = random.Random(0)
    for _ in range(_DRAWS_PER_POINT * math.prod(map(len, space.values()))):
        yield start | {name: chance.choice(values) for name, values in space.items()}
