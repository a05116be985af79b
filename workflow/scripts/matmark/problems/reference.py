"""The expected result of a case."""

from matmark.ops.base import Inputs, Problem, Reference

__all__ = ["Reference", "compute_reference"]


def compute_reference(problem: Problem, inputs: Inputs) -> Reference:
    reference, output = problem.operation.reference(problem, inputs), problem.output
    if reference.expected.shape != output.shape or (
        reference.scale is None and reference.expected.dtype != output.element
    ):
        found = f"{reference.expected.dtype} {reference.expected.shape}"
        raise TypeError(
            f"the reference of {problem.op} is {found}, but its output is {output.element} {output.shape}"
        )
    return reference
