"""The awkward cases that a variant must get right on a device before it is timed there."""

from matmark.ops.base import Accepts
from matmark.problems.case import Case, Problem

_SEED = 97


def suite_for(problem: Problem, accepts: Accepts, is_peer: bool = False) -> list[Case]:
    awkward = problem.operation.awkward_cases(problem, accepts, is_peer)
    return [Case(each, values, dict.fromkeys(each.inputs, _SEED)) for each, values in awkward]
