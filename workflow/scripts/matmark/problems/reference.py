"""The expected result of a case."""

from matmark.ops.base import Inputs, Problem, Reference

__all__ = ["Reference", "compute_reference"]


def compute_reference(problem: Problem, inputs: Inputs) -> Reference:
    reference, element = problem.operation.reference(problem, inputs), problem.output.element
    if reference.scale is None and reference.expected.dtype != element:  # their bits would be compared
        raise TypeError(
            f"the reference of {problem.op} is {reference.expected.dtype}, but its output is {element}"
        )
    return reference
