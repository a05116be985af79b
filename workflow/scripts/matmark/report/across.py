"""Sentences on what an experiment's cases show together."""

from collections.abc import Iterator, Sequence

from matmark.report.ratios import standing, times
from matmark.report.rows import Row, by_device, group_by
from matmark.report.run import Run

_ROUND = 64  # whole tiles, for most kernels
_NEAR = 0.01


def across_cases(run: Run, rows: Sequence[Row]) -> Iterator[str]:
    """One line for each device."""
    for on_device in by_device(row for row in rows if row.is_ok):
        if sentences := [*_spread(run, on_device), *_off_round_sizes(on_device)]:
            yield f"{on_device[0].place}: {' '.join(sentences)}"


def _spread(run: Run, rows: list[Row]) -> Iterator[str]:
    if (best := standing(run, rows)) and len(best.across_cases) > 1:
        yield (
            f"Geometric mean of the best in {len(best.across_cases)} cases {times(best.geometric_mean)}, "
            f"lowest {best.worst.text} at {best.worst.row.case_text}."
        )


def _off_round_sizes(rows: list[Row]) -> Iterator[str]:
    pairs = [(odd, even) for odd in rows for even in rows if _is_just_off(odd, even)]
    for (odd_case, even_case), same in group_by(pairs, lambda x: (x[0].case_text, x[1].case_text)).items():
        kept = ", ".join(f"{odd.series} {odd.throughput / even.throughput:.0%}" for odd, even in same)
        yield f"Throughput kept from {even_case} to {odd_case}: {kept}."


def _is_just_off(odd: Row, even: Row) -> bool:
    """Whether one variant ran both, and the first shape just misses the round sizes of the second."""
    return (
        (odd.series, odd.layout) == (even.series, even.layout)
        and all(size % _ROUND == 0 for size in even.shape)
        and any(size % _ROUND for size in odd.shape)
        and all(abs(one / other - 1) <= _NEAR for one, other in zip(odd.shape, even.shape, strict=True))
    )
