"""The expected result of a case."""

from matmark.ops.base import Inputs, Problem, Reference

__all__ = ["Reference", "compute_reference"]


def compute_reference(problem: Problem, inputs: Inputs) -> Reference:
    return problem.operation.reference(problem, inputs)
