"""Verifying and timing variants on one device. The kernels run in a worker; the references stay here."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from matmark.catalog.device import Device
from matmark.catalog.recipe import Recipe, make_recipe
from matmark.catalog.variant import Variant
from matmark.errors import BuildError, Unsupported
from matmark.files import fingerprint
from matmark.measure.audit import rare_fault_warnings
from matmark.measure.capacity import check_capacity
from matmark.measure.diagnosis import Diagnoses
from matmark.measure.isolation import IsolatedWorker
from matmark.measure.messages import Launched, Launches
from matmark.measure.outcome import EXPECTED_ERRORS, Outcome, outcome_of_error
from matmark.measure.references import References
from matmark.measure.stopping import StoppingRule
from matmark.measure.suite import (
    adds_exactly,
    assumptions_text,
    explained,
    fitted,
    large_suite_for,
    suite_for,
    waiver_of,
)
from matmark.ops.base import Accepts
from matmark.problems.case import Case, Problem, Values, default_values
from matmark.problems.storage import save_matrix
from matmark.problems.verify import tolerance_for, verify

_LIBRARY_FIRST_CALL_S = 120.0  # it may compile its kernels inside a launch
_SUITE_CASES_IN_SAMPLE_S = 10  # so that repeating the suite's launches takes no longer than about one row
_RARE_FAULT_IN_SAMPLE_S = 10  # what a user's kernel may take for the launches that show a rare fault


@dataclass(frozen=True)
class Settings:
    sample_s: float = 1.0
    timeout_s: float = 120.0
    flush_cache: bool = True


@dataclass(frozen=True)
class Trial:
    variant: Variant
    case: Case
    params: Mapping[str, int] | None = None  # in place of some of the variant's defaults
    inputs: Path | None = None  # what save_inputs wrote; without it, the case's values are generated
    reference: Path | None = None  # what save_reference wrote; without it, it is computed here
    keep_output: Path | None = None
    predicted_s: float = 0.0
    settings: Settings | None = None  # in place of the bench's
    rule: StoppingRule | None = None  # in place of sampling for sample_s
    repeat_s: float = 0.0  # how long a check may go on launching, for a fault that is rare
    is_candidate: bool = False  # of a search, whose winner is measured afresh
    zeros_around: str = ""  # as in a Recipe
    joules: bool = False  # whether to measure them; a tuner's candidates, which have no rule, never are
    qualified: Outcome | None = None  # the suite's verdict, if it has run ahead


class Bench:
    """One worker serves trial after trial, and is replaced after any that fails."""

    _with_workers: ClassVar[set["Bench"]] = set()

    def __init__(
        self, device: Device, settings: Settings | None = None, threads: int = 1, diagnoses: bool = True
    ) -> None:
        self._diagnoses = Diagnoses() if diagnoses else None
        self.device, self.settings, self.threads = device, settings or Settings(), threads
        self.printed = ""  # by the workers that have ended, and their drivers
        self._worker: IsolatedWorker | None = None
        self._called: set[str | None] = set()  # the libraries that this worker has run
        # The suites of a study's many shapes have most of their cases in common.
        self._accepted: dict[tuple[str, Problem], bool] = {}
        self._checked: dict[tuple[str, Problem, Values | None], Outcome] = {}
        self._references = References(threads)

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self.close(gently=error_type is None)

    def close(self, gently: bool = True) -> None:
        self._end_worker(gently)
        sys.stderr.write(self.printed)

    def measure(self, trial: Trial) -> Outcome:
        """The suite of awkward cases, then the trial itself, timed. Only a right result has a time."""
        qualified = trial.qualified or self.verdict_on(trial)
        if qualified.status != "ok":
            return qualified
        if trial.variant.role == "user" and not trial.is_candidate:
            outcome = self._measure_thoroughly(trial)
        else:
            outcome = self.measure_again(trial)
        return replace(outcome, warnings=qualified.warnings + outcome.warnings)

    def _measure_thoroughly(self, trial: Trial) -> Outcome:
        """A user's kernel gets further checks at large sizes. They would make a run of many kernels long."""
        sample_s = (trial.settings or self.settings).sample_s
        outcome = self.measure_again(replace(trial, repeat_s=_RARE_FAULT_IN_SAMPLE_S * max(sample_s, 1.0)))
        if outcome.timing is None:
            return outcome
        trial = replace(trial, params=self.params(trial))
        large = large_suite_for(trial.case.problem, self._acceptance(trial), outcome.timing.wall_s)
        # `unsupported` says that no limit could judge these values.
        return next(
            (each for each in self._failures(trial, large, 0.0) if each.status != "unsupported"), outcome
        )

    def measure_again(self, trial: Trial) -> Outcome:
        """Timed and verified, for a trial that has been through the suite."""
        return self._attempt(trial, trial.rule or StoppingRule((trial.settings or self.settings).sample_s))

    def check(self, trial: Trial) -> Outcome:
        """Two launches or more, verified and not timed."""
        return self._attempt(trial, None)

    def verdict_on(self, trial: Trial) -> Outcome:
        """As `qualify`, but a trial that cannot be built or does not fit is an outcome too."""
        try:
            self.recipe(trial)
            return self.qualify(trial)
        except EXPECTED_ERRORS as error:
            return outcome_of_error(error)

    def qualify(self, trial: Trial) -> Outcome:
        """The first failure on the suite, with the parameters that the trial itself will have."""
        if trial.variant.role == "probe":  # it runs in one shape alone, which is verified
            return Outcome("ok")
        trial = replace(trial, params=self.params(trial))
        suite = suite_for(trial.case.problem, self._acceptance(trial), trial.variant.role == "peer")
        repeat_s = (trial.settings or self.settings).sample_s / _SUITE_CASES_IN_SAMPLE_S
        if failure := next(self._failures(trial, suite, repeat_s), None):
            return failure
        waived = [case for case in suite if waiver_of(case) in trial.variant.assumptions]
        warnings = [assumptions_text(waived)] if waived else []
        return Outcome("ok", warnings=warnings if suite else ["it accepts none of the small awkward cases"])

    def time_once(self, trial: Trial) -> float:
        """The seconds of one warm launch, unverified: good for a prediction alone. It raises if that fails."""
        return self._run_untimed(trial).last_launch_s

    def observe(self, trial: Trial) -> tuple[bool, np.ndarray]:
        """Whether it is right, and its first output. Unlike `check`, it raises, and keeps the worker if it can."""
        launched, output = self._run_untimed(trial), trial.case.problem.output
        assert self._worker is not None
        first = output.matrix_of(self._worker.outputs(1, output.size_bytes)[0].copy())
        return self._judge(trial, launched).status == "ok", first

    def recipe(self, trial: Trial) -> Recipe:
        recipe = make_recipe(trial.variant, trial.case.problem, self.device, self.params(trial), self.threads)
        check_capacity(recipe, self.device)
        return replace(recipe, zeros_around=trial.zeros_around) if trial.zeros_around else recipe

    def params(self, trial: Trial) -> dict[str, int]:
        return trial.variant.params_with(trial.params or {}, trial.case.problem, self.device)

    def _failures(self, trial: Trial, suite: list[Case], repeat_s: float) -> Iterator[Outcome]:
        kernel, variant = fingerprint(repr(trial.variant), trial.params), trial.variant
        wanted = (each for each in suite if waiver_of(each) not in variant.assumptions)
        for case in (fitted(each, variant, self.device) for each in wanted):
            if (key := (kernel, case.problem, case.values)) not in self._checked:
                small = Trial(variant, case, trial.params, settings=trial.settings, repeat_s=repeat_s)
                self._checked[key] = self.check(replace(small, is_candidate=trial.is_candidate))
            if (outcome := self._checked[key]).status != "ok":
                yield replace(outcome, reason=explained(case, outcome.reason))

    def _acceptance(self, trial: Trial) -> Accepts:
        return partial(self._accepts, trial, fingerprint(repr(trial.variant), trial.params))

    def _accepts(self, trial: Trial, kernel: str, problem: Problem) -> bool:
        if (kernel, problem) not in self._accepted:
            self._accepted[kernel, problem] = True
            try:
                self.recipe(replace(trial, case=Case(problem)))
            except (Unsupported, BuildError) as error:  # the suite will report the second
                self._accepted[kernel, problem] = isinstance(error, BuildError)
        return self._accepted[kernel, problem]

    def _attempt(self, trial: Trial, rule: StoppingRule | None) -> Outcome:
        try:
            outcome = self._judge(trial, launched := self._run(trial, rule))
            if outcome.timing and launched.stale_inputs:
                outcome = self._with_fresh_time(trial, rule, outcome, " and ".join(launched.stale_inputs))
            if outcome.timing and trial.repeat_s:
                outcome = replace(outcome, warnings=rare_fault_warnings(launched.checked_launches))
        except EXPECTED_ERRORS as error:
            outcome = outcome_of_error(error)
            self._end_worker(gently=False)
            if outcome.status in ("crashed", "timeout"):
                outcome = replace(outcome, reason=f"at {trial.case.problem.shape_text}, {outcome.reason}")
        if trial.variant.role == "user" and self._diagnoses is not None:
            outcome = replace(outcome, reason=outcome.reason + self._diagnoses.text_for(self, trial, outcome))
        if outcome.status != "ok":
            self._end_worker(gently=False)
        return outcome

    def _with_fresh_time(
        self, trial: Trial, rule: StoppingRule | None, right: Outcome, stale: str
    ) -> Outcome:
        """A kernel could keep what it has made of a constant input, so the time is taken on random ones."""
        problem = trial.case.problem
        case = Case(problem, default_values(problem.dtype), dict.fromkeys(problem.inputs, 0))
        stand_in = replace(trial, case=case, inputs=None, reference=None, keep_output=None)
        outcome = self._judge(stand_in, self._run(stand_in, rule))
        note = f"on random values, since no disguise changes the constant {stale}"
        if outcome.timing is None:
            return replace(outcome, reason=f"{outcome.reason}, {note}")
        warnings = [*outcome.timing.warnings, f"it was timed {note}"]
        return replace(right, timing=replace(outcome.timing, warnings=warnings))

    def _run_untimed(self, trial: Trial) -> Launched:
        try:
            return self._run(trial, None)
        except EXPECTED_ERRORS:
            self._end_worker(gently=False)
            raise

    def _run(self, trial: Trial, rule: StoppingRule | None) -> Launched:
        recipe, settings = self.recipe(trial), trial.settings or self.settings
        self._with_workers.add(self)
        request = Launches(
            self.device,
            recipe,
            trial.case,
            trial.inputs,
            rule,
            trial.repeat_s,
            flush_cache=settings.flush_cache and rule is not None,
            expected_slow=trial.predicted_s > settings.sample_s / 4,
            workers_on_gpu=sum(each.device.is_same_gpu(self.device) for each in self._with_workers.copy()),
            joules=trial.joules and trial.rule is not None,
            end_to_end=trial.variant.role != "probe" and not trial.is_candidate,
        )
        may_compile = recipe.function or (
            recipe.library and (rule is None or recipe.library not in self._called)
        )
        first_call_s = _LIBRARY_FIRST_CALL_S if may_compile else 0.0
        self._called.add(recipe.library)
        self._worker = self._worker or IsolatedWorker(self.threads)
        launched: Launched = self._worker.ask(request, max(settings.timeout_s, first_call_s))
        return launched

    def _judge(self, trial: Trial, launched: Launched) -> Outcome:
        assert self._worker is not None
        problem = trial.case.problem
        reference = self._references.of(trial.case, trial.inputs, trial.reference)
        keeps_subnormals = "subnormals" in self.device.features
        is_exact = reference.is_exact and adds_exactly(trial.variant, self.device)
        tolerance = tolerance_for(trial.case, trial.variant.accuracy, is_exact, keeps_subnormals)
        images = self._worker.outputs(launched.outputs, problem.output.size_bytes)
        outputs = [problem.output.matrix_of(image) for image in images]
        verdicts = [verify(problem, output, reference, tolerance, self.threads) for output in outputs]
        worst = next((each for each in verdicts if each.mismatch), max(verdicts, key=lambda each: each.error))
        later = "right in its first launch, but in a later one, on fresh inputs, wrong "
        faults = [f"at {problem.shape_text}, {launched.damage}"] if launched.damage else []
        faults += [f"{'' if verdicts[0].mismatch else later}at {worst.mismatch}"] if worst.mismatch else []
        if faults:
            return Outcome(
                "wrong", "; ".join(faults), tolerance.accuracy, worst.error or None, worst.error_map
            )
        if trial.keep_output:
            save_matrix(trial.keep_output, outputs[0])
        return Outcome("ok", accuracy=tolerance.accuracy, error=worst.error, timing=launched.timing)

    def _end_worker(self, gently: bool) -> None:
        self._with_workers.discard(self)
        self._references.forget_files()  # after a failure, its files may be made anew
        if self._worker is not None:
            self.printed += self._worker.close(gently)
            self._worker, self._called = None, set()
