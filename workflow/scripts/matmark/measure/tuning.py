"""Finding a variant's best parameters on the device at hand, and remembering them."""

import math
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from matmark.files import file_sha256, fingerprint, read_json, write_json
from matmark.measure.bench import Bench, Trial
from matmark.measure.outcome import EXPECTED_ERRORS, Outcome
from matmark.measure.search import Point, search
from matmark.measure.statistics import estimate
from matmark.paths import cache_dir
from matmark.statuses import FAILED_STATUSES

_CANDIDATE_SAMPLE_S = 0.1
_LEAST_TIMEOUT_S = 5.0  # a software driver compiles inside a kernel's first launch
_HOPELESS = 20  # a candidate that takes this many times the best one's time is not waited for


@dataclass(frozen=True)
class _Winner:
    params: dict[str, int]
    format_version: int = 1


def measure_tuned(
    bench: Bench, trial: Trial, budget_s: float, fixed: Collection[str] = ()
) -> tuple[Outcome, dict[str, int]]:
    """The outcome with the best parameters, and those. The search leaves the ones in `fixed` alone.

    The winner is verified and timed afresh: its time in the search is the luckiest of many.
    """
    defaults = bench.params(trial)
    space = {name: values for name, values in trial.variant.tuning.items() if name not in fixed}
    try:
        path = _cache_file(
            bench, trial, {name: value for name, value in defaults.items() if name not in space}
        )
    except EXPECTED_ERRORS:
        return bench.measure(trial), defaults
    notes = []
    if (params := _remembered(path)) is not None:
        outcome = bench.measure(replace(trial, params=params))
        if outcome.status == "ok":
            return outcome, params
        if outcome.status in FAILED_STATUSES:
            notes.append(
                f"the parameters tuned at a similar shape, {params}, were {outcome.status} at this one"
            )

    candidates = _Candidates(bench, trial)
    deadline = time.monotonic() + budget_s
    params = search(space, defaults, candidates.cost_s, lambda: time.monotonic() > deadline) or defaults
    outcome = bench.measure(replace(trial, params=params))
    if outcome.status == "ok":
        write_json(path, _Winner(params))
    if candidates.failures:
        notes.append(f"{len(candidates.failures)} tuning candidate(s) failed, first {candidates.failures[0]}")
    return replace(outcome, warnings=[*outcome.warnings, *notes]), params


class _Candidates:
    def __init__(self, bench: Bench, trial: Trial) -> None:
        self._bench, self._trial = bench, replace(trial, keep_output=None, rule=None)
        self._best_s = math.inf
        self.failures: list[str] = []

    def cost_s(self, params: Point) -> float:
        usual = self._bench.settings
        brief = replace(
            usual,
            sample_s=min(usual.sample_s, _CANDIDATE_SAMPLE_S),
            timeout_s=min(usual.timeout_s, max(_LEAST_TIMEOUT_S, _HOPELESS * self._best_s)),
        )
        outcome = self._bench.measure(replace(self._trial, params=params, settings=brief))
        if outcome.status in FAILED_STATUSES:
            self.failures.append(f"{params} ({outcome.status})")
        median_s = estimate(outcome.timing.rounds).median_s if outcome.timing else math.inf
        self._best_s = min(self._best_s, median_s)
        return median_s


def _cache_file(bench: Bench, trial: Trial, untuned: dict[str, int]) -> Path:
    variant, problem, device = trial.variant, trial.case.problem, bench.device
    folder = variant.descriptor.parent
    sources = {each.build.fingerprint(each.source) for each in bench.recipe(trial).passes}
    code = [file_sha256(folder / name) for name in (variant.descriptor.name, variant.launcher) if name]
    # Each size counts up to the next power of two. A plain problem's key is that of format version 1.
    shape_class = [(size - 1).bit_length() for size in (problem.m, problem.n, problem.k)]
    if problem.batch > 1 or problem.modulus:
        shape_class += [(problem.batch - 1).bit_length(), problem.modulus.bit_length()]
    machine = (device.identity, device.compute_units, bench.threads if device.is_host else None)
    key = fingerprint(machine, sorted(sources), code, untuned, problem.dtypes, problem.layout, shape_class)
    return cache_dir() / "tuning" / f"{key}.json"


def _remembered(path: Path) -> dict[str, int] | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return read_json(path, _Winner).params
    return None
