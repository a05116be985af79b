"""Which rows may be set against each other, and what comes of it."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from matmark.report.rows import Row, by_case, by_device, fastest, group_by
from matmark.report.run import Run

PEER_NAMES = {
    "cublas": "cuBLAS",
    "cublas_tf32": "cuBLAS TF32",
    "cupy": "CuPy",
    "clblast": "CLBlast",
    "numpy": "NumPy",
    "numpy_limbs": "NumPy limbs",
}
_NATIVE_FIRST = ("cpu", "cuda", "opencl", "vulkan")


@dataclass(frozen=True)
class Ratio:
    """How many times as fast `row` is as `base`."""

    row: Row
    base: Row

    @property
    def value(self) -> float:
        return self.base.median_s / self.row.median_s

    @property
    def interval(self) -> tuple[float, float] | None:
        """The least and the most that the two medians' 95% intervals allow."""
        row, base = self.row, self.base
        if row.ci_low_s and row.ci_high_s and base.ci_low_s and base.ci_high_s:
            return base.ci_low_s / row.ci_high_s, base.ci_high_s / row.ci_low_s
        return None

    @property
    def verdict(self) -> str:
        low, high = self.interval or (1, 1)
        return "faster" if low > 1 else "slower" if high < 1 else "not distinguishable"

    @property
    def base_name(self) -> str:
        name = PEER_NAMES.get(self.base.series, self.base.series)
        if self.base.device_key == self.row.device_key or self.base.variant in PEER_NAMES:
            return name
        return f"{self.base.api}'s {name}"

    @property
    def text(self) -> str:
        return f"{times(self.value)} {self.base_name}"

    @property
    def interval_text(self) -> str:
        return " to ".join(map(digits, self.interval)) if self.interval else "too few samples"


def digits(value: float) -> str:
    """Three significant digits, and two for a small share; never an exponent."""
    if value >= 99.95:
        return f"{value:,.0f}"
    decimals = 1 if value >= 9.995 else 2
    while 0 < value < 10.0 ** (1 - decimals) and decimals < 9:
        decimals += 1
    return f"{value:.{decimals}f}"


def times(value: float) -> str:
    return f"{digits(value)}×"


def yardsticks(run: Run, row: Row) -> list[Row]:
    """The peers and limits of a row's case: its device's, then those of its hardware's native API."""
    near = [
        other
        for other in run.timed_by_case.get(row.case, [])
        if not other.is_contender and other.hardware_key == row.hardware_key
    ]
    backends = {other.backend for other in near}
    native = next((backend for backend in _NATIVE_FIRST if backend in backends), "")
    own = [other for other in near if other.device_key == row.device_key]
    return own + [other for other in near if other.backend == native != row.backend]


def ratios_of(run: Run, row: Row) -> list[Ratio]:
    """Against each yardstick of the same or a lower accuracy class. The headline ratio comes first."""
    if not row.is_ok or not row.is_contender or row.is_one_thread:
        return []
    allowed = [base for base in yardsticks(run, row) if base.accuracy_rank <= row.accuracy_rank]

    def precedence(base: Row) -> tuple[object, ...]:
        is_foreign = base.device_key != row.device_key
        return (-base.accuracy_rank, is_foreign, base.role != "peer", base.median_s)

    return [Ratio(row, base) for base in sorted(allowed, key=precedence)]


def main_ratios(run: Run, row: Row) -> list[Ratio]:
    """Leaves out a peer where its device has a faster one of the same class."""
    alike = group_by(
        ratios_of(run, row), lambda ratio: (ratio.base.device_key, ratio.base.role, ratio.base.accuracy)
    )
    return [same[0] for same in alike.values()]


@dataclass(frozen=True)
class Standing:
    """The best of some rows of one experiment, at the largest case where it has a yardstick."""

    row: Row
    ratios: list[Ratio]
    across_cases: list[
        Ratio
    ]  # the best row's headline ratio in each case, against this one's peer or a faster

    @property
    def headline(self) -> Ratio | None:
        return self.ratios[0] if self.ratios else None

    @property
    def worst(self) -> Ratio:
        return min(self.across_cases, key=lambda ratio: ratio.value)

    @property
    def best(self) -> Ratio:
        return max(self.across_cases, key=lambda ratio: ratio.value)

    @property
    def geometric_mean(self) -> float:
        return statistics.geometric_mean(ratio.value for ratio in self.across_cases)


def standing(run: Run, rows: Iterable[Row]) -> Standing | None:
    """Kernels under test come before peers, and full accuracy before speed."""
    timed = [row for row in rows if row.is_ok and row.role != "limit"]
    timed = [row for row in timed if row.is_contender] or timed
    timed = [row for row in timed if not row.is_one_thread] or timed
    timed = [row for row in timed if not row.is_reduced] or timed
    if not timed:
        return None
    winners = [(row, main_ratios(run, row)) for row in map(fastest, by_case(timed))]
    row, ratios = max(winners, key=lambda winner: (bool(winner[1]), winner[0].size))
    if not ratios:
        return Standing(row, [], [])
    # A peer that was skipped in some case must not be replaced there by a weaker kind of yardstick.
    kind = _kind(ratios[0].base)
    alike = [next((ratio for ratio in found if _kind(ratio.base) == kind), None) for _, found in winners]
    return Standing(row, ratios, [ratio for ratio in alike if ratio])


def _kind(base: Row) -> tuple[object, ...]:
    return (base.device_key, base.role, base.is_reduced)


def standings_by_device(run: Run, rows: Iterable[Row]) -> list[Standing]:
    return [found for same in by_device(rows) if (found := standing(run, same))]


def runners_up(run: Run, rows: Iterable[Row], leader: Standing) -> list[Standing]:
    """The best of each kind that the leader hides: the user's, without matrix units, less accurate."""

    def kind(row: Row) -> tuple[object, ...]:
        return (row.role, row.engine, row.is_reduced)

    kinds = group_by((row for row in rows if row.is_ok and row.is_contender), kind)
    return [
        found for key, same in kinds.items() if key != kind(leader.row) and (found := standing(run, same))
    ]
