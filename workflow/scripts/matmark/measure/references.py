"""The references that a bench judges by. Those that it is likely to need again are kept."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from matmark.files import fingerprint
from matmark.problems.case import Case, Problem, Values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import Reference, compute_reference
from matmark.problems.storage import load_inputs, load_reference, stored_bytes

_SMALL_CASE_BYTES = 2 << 20


class References:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._last_computed: tuple[str, Reference] | None = None
        self._last_loaded: tuple[Path, Reference] | None = None  # its pages are slow to map again

    def of(self, case: Case, inputs: Path | None, stored: Path | None) -> Reference:
        """The folders are those of a Trial."""
        if stored and case.problem.operation.role != "limit":  # a limit shares its op's inputs alone
            if self._last_loaded is None or self._last_loaded[0] != stored:
                self._last_loaded = (stored, load_reference(stored))
            return self._last_loaded[1]
        if not inputs and stored_bytes(case.problem) <= _SMALL_CASE_BYTES:
            return _small_reference(replace(case.problem, layout="rrr"), case.values, *case.seeds.items())
        key = fingerprint(case.data_id, case.problem.op, str(inputs))
        if self._last_computed is None or self._last_computed[0] != key:
            matrices = load_inputs(case, inputs) if inputs else generate_inputs(case, self._threads)
            self._last_computed = (key, compute_reference(case.problem, matrices))
        return self._last_computed[1]

    def forget_files(self) -> None:
        self._last_loaded = None


@lru_cache(48)
def _small_reference(problem: Problem, values: Values | None, *seeds: tuple[str, int]) -> Reference:
    """All kernels of a dtype meet much the same suite, on every device."""
    return compute_reference(problem, generate_inputs(Case(problem, values, dict(seeds))))
