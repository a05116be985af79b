"""Verifying kernels without timing them."""

from collections.abc import Iterator
from dataclasses import replace

from matmark.author.task import Task
from matmark.author.text import verdict_lines
from matmark.measure.bench import Bench, Trial
from matmark.measure.outcome import EXPECTED_ERRORS, Outcome, outcome_of_error
from matmark.text import printable


def check_kernels(task: Task) -> Iterator[tuple[bool, str]]:
    """For each kernel and case: whether it is right, and that in words. A kernel's first failure is its last word."""
    for kernel, device in task.kernels:
        with Bench(device, task.options.settings, task.threads) as bench:
            for case in task.cases:
                own_case = replace(case, problem=replace(case.problem, op=kernel.op))
                outcome = _checked(bench, Trial(kernel, own_case, task.params_of(kernel)))
                problem, is_ok = case.problem, outcome.status == "ok"
                where = f"{problem.op} {problem.dtypes} {problem.shape_text} and the awkward cases, on {device.id}"
                lines = [f"{kernel.name}: ok: {where}"] * is_ok + verdict_lines(kernel.name, outcome)
                yield is_ok, printable("\n".join(lines))
                if outcome.status not in ("ok", "unsupported"):
                    break


def _checked(bench: Bench, trial: Trial) -> Outcome:
    try:
        bench.recipe(trial)
        qualified = bench.qualify(trial)
    except EXPECTED_ERRORS as error:
        return outcome_of_error(error)
    return replace(bench.check(trial), warnings=qualified.warnings) if qualified.status == "ok" else qualified
