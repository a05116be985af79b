"""Gives every launch inputs that the kernel has not seen, and checks every launch's output.

The first launch gets the case's own inputs. Each later one gets them in a random disguise, under which the
result changes in a known way. That change is undone on the output, and each element's least and greatest
value are kept. If those two matrices are right, then so was every output.
"""

import secrets
from collections.abc import Callable, Iterator

import numpy as np

from matmark.backends.base import Session
from matmark.backends.shares import threads_beside_kernels
from matmark.catalog.device import Device
from matmark.measure.audit_steps import AuditSteps, DeviceSteps
from matmark.measure.host_steps import host_steps
from matmark.measure.workspace import Workspace
from matmark.ops.base import Inputs, Problem
from matmark.ops.symmetry import Change

_PLAIN = 0  # the seed of no disguise
_LEAST_WORTH_KEEPING = 16  # elements
LAUNCHES_FOR_A_RARE_FAULT = 20


def stale_inputs(problem: Problem, inputs: Inputs) -> list[str]:
    """Those that are the same in every disguise. A kernel cannot profit by knowing C0, so that does not count."""
    symmetry = problem.operation.symmetry(problem)

    def is_unchanged(matrix: np.ndarray) -> bool:
        if symmetry.change == Change.ROTATE:  # each matrix of a batch turns by itself
            return bool((matrix == matrix[..., :1, :1]).all())
        return symmetry.change == Change.NEGATE and bool((matrix == -matrix).all())

    def is_stale(matrix: np.ndarray) -> bool:
        # The first few elements nearly always settle it.
        return (
            matrix.size >= _LEAST_WORTH_KEEPING and is_unchanged(matrix[..., :8, :8]) and is_unchanged(matrix)
        )

    return [
        name.upper() for name in symmetry.inputs if name != problem.output.name and is_stale(inputs[name])
    ]


def rare_fault_warnings(checked_launches: int) -> list[str]:
    if checked_launches >= LAUNCHES_FOR_A_RARE_FAULT:
        return []
    return [
        f"just {checked_launches} of its launches at this size could be checked, so a fault in one of "
        f"{LAUNCHES_FOR_A_RARE_FAULT} is not excluded. A higher sample_s allows more"
    ]


def helper_threads(problem: Problem, device: Device, threads: int) -> int:
    """For the host's passes over the operands."""
    largest_bytes = max(each.size_bytes for each in problem.operands.values())
    return threads_beside_kernels(threads, largest_bytes) if device.is_host else threads


def steps_for(
    session: Session, workspace: Workspace, problem: Problem, device: Device, threads: int
) -> AuditSteps:
    if device.kind != "cpu" and not workspace.has_headers and DeviceSteps.can_run(problem, device):
        return DeviceSteps(session, workspace, problem, device)
    return host_steps(session, workspace, problem, helper_threads(problem, device, threads))


class Audit:
    def __init__(
        self, workspace: Workspace, steps: AuditSteps, on_first: Callable[[np.ndarray], None] | None = None
    ) -> None:
        """`on_first` is shown the first output as soon as there is one."""
        self._workspace, self._steps, self._on_first = workspace, steps, on_first
        self._seed = _PLAIN  # of the inputs as they lie on the device
        self.moved_bytes = steps.moved_bytes  # by a GPU, for each launch
        self.launches = 0  # that were checked
        self._first_output: np.ndarray | None = None

    def before_launch(self) -> None:
        self._workspace.reset()
        if self._first_output is not None:
            self._disguise(1 + secrets.randbelow(2**32 - 1))

    def after_launch(self) -> None:
        self.launches += 1
        if self._first_output is None:
            self._first_output = self._workspace.download_output(into=self._workspace.host_output)
            self._steps.begin(self._first_output)
            if self._on_first:
                self._on_first(self._first_output)
        else:
            self._steps.fold(self._seed)

    def finish(self) -> Iterator[np.ndarray]:
        """The first output, and the bounds of all that differ from it. The inputs lose their disguise."""
        assert self._first_output is not None
        self._disguise(_PLAIN)
        yield self._first_output
        yield from self._steps.bounds_unlike(self._first_output)

    def _disguise(self, seed: int) -> None:
        self._steps.disguise(self._seed, seed)
        self._seed = seed
