"""The work of an audit on whole matrices, and how a GPU does it. host_steps.py has the host's ways."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import ml_dtypes
import numpy as np

from matmark.backends.base import Region, Session
from matmark.catalog.device import Device
from matmark.catalog.launch import Buffer, Call, Pass, ceil_div
from matmark.declared_backends import BACKENDS
from matmark.measure.workspace import Workspace
from matmark.ops.symmetry import Change
from matmark.paths import PACKAGE
from matmark.problems.case import Operand, Problem

_BAND = 16  # the lines that one item of the kernel takes
# The places of the seeds on the device, and of the word that tells whether any output was unlike the first.
_PLAIN_AT, _FROM_AT, _TO_AT, _DIFFERS_AT = range(4)


@dataclass(frozen=True)
class Stack:
    """An operand as it lies in memory: matrices, of lines, of places."""

    operand: Operand
    shape: tuple[int, int, int]
    axes: tuple[int, int]  # of the lines and the places, each by its number

    @classmethod
    def of(cls, operand: Operand, axes: str) -> "Stack":
        order = -1 if operand.column_major else 1
        (lines, places), (first, second) = (operand.rows, operand.columns)[::order], list(axes)[::order]
        return cls(operand, (operand.batch, lines, places), (ord(first), ord(second)))

    @property
    def items(self) -> int:
        return self.shape[0] * ceil_div(self.shape[1], _BAND) * self.shape[2]


class AuditSteps(ABC):
    moved_bytes = 0

    def __init__(self, session: Session, workspace: Workspace, problem: Problem) -> None:
        symmetry = problem.operation.symmetry(problem)
        self._session, self._workspace, self._change = session, workspace, symmetry.change
        self._inputs = [Stack.of(problem.operands[name], axes) for name, axes in symmetry.inputs.items()]
        self._output = Stack.of(problem.output, symmetry.output)
        self._rounds = _rounds(problem)

    @abstractmethod
    def disguise(self, old_seed: int, seed: int) -> None:
        """An input that is also the output has just been reset, and so has no old disguise."""

    @abstractmethod
    def begin(self, first_output: np.ndarray) -> None:
        """Both bounds start as the output, which is still on the device too."""

    @abstractmethod
    def fold(self, seed: int) -> None:
        """Widens the bounds to hold the output, once its disguise is undone."""

    @abstractmethod
    def bounds_unlike(self, first_output: np.ndarray) -> Iterator[np.ndarray]: ...

    def _is_output(self, stack: Stack) -> bool:
        return stack.operand.name == self._output.operand.name


class DeviceSteps(AuditSteps):
    """Nothing here waits for a device that has a queue. The seeds lie in its memory, so each pass is bound once."""

    def __init__(self, session: Session, workspace: Workspace, problem: Problem, device: Device) -> None:
        super().__init__(session, workspace, problem)
        self._problem, self._device = problem, device
        self.moved_bytes = 2 * sum(each.operand.size_bytes for each in (*self._inputs, self._output))
        self._seeds = workspace.spare("seeds", 16)
        session.fill(self._seeds, 0)
        self._bounds = [workspace.spare(name, problem.output.size_bytes) for name in ("lowest", "highest")]

    @staticmethod
    def can_run(problem: Problem, device: Device) -> bool:
        operands = problem.operands.values()
        has_kernel = any((PACKAGE / "backends" / device.backend).glob("between_launches.*"))
        has_words = "int64" in device.features or all(each.element.itemsize < 8 for each in operands)
        has_few_items = all(Stack.of(each, "mn").items < 2**31 for each in operands)
        return has_kernel and has_words and has_few_items

    def disguise(self, old_seed: int, seed: int) -> None:
        for at, word in ((_FROM_AT, old_seed), (_TO_AT, seed)):
            self._session.fill(Region(self._seeds.memory, 4 * at, 4), word)
        for stack in self._inputs:
            name = source = stack.operand.name
            if self._change == Change.ROTATE:  # it cannot be done in place
                source = f"unrotated {name}"
                self._session.copy(
                    self._workspace.region(name), self._workspace.spare(source, stack.operand.size_bytes)
                )
            self._start(
                stack, (_PLAIN_AT if self._is_output(stack) else _FROM_AT, _TO_AT), (source, name, name)
            )

    def begin(self, first_output: np.ndarray) -> None:
        for bound in self._bounds:
            self._session.copy(self._workspace.region(self._output.operand.name), bound)
        # These change nothing. They build the passes now, or the compiler would use up the warm-up.
        self.disguise(0, 0)
        self.fold(0)

    def fold(self, seed: int) -> None:
        self._start(self._output, (_TO_AT, _PLAIN_AT), (self._output.operand.name, "lowest", "highest"))

    def bounds_unlike(self, first_output: np.ndarray) -> Iterator[np.ndarray]:
        differs = self._session.read(self._seeds).view(np.uint32)[_DIFFERS_AT]
        changed = (
            each
            for each in self._bounds
            if differs and self._workspace.first_change(each, first_output) is not None
        )
        return map(self._session.read, changed)

    def _start(self, stack: Stack, seeds_at: tuple[int, int], buffers: tuple[str, str, str]) -> None:
        plan = partial(_device_pass, self._problem, self._device, stack, seeds_at, buffers)
        self._workspace.extra_launch(buffers, plan).start()


def device_passes(problem: Problem, device: Device) -> list[Pass]:
    """What DeviceSteps compiles for this problem, so that it can be built ahead."""
    if device.kind == "cpu" or not DeviceSteps.can_run(problem, device):
        return []
    stacks = [(problem.operands[name], _TO_AT) for name in problem.inputs] + [(problem.output, _PLAIN_AT)]
    return [
        _device_pass(problem, device, Stack.of(operand, "mn"), (_FROM_AT, to_at), (operand.name,) * 3)
        for operand, to_at in stacks
    ]


def _device_pass(
    problem: Problem, device: Device, stack: Stack, seeds_at: tuple[int, int], buffers: tuple[str, str, str]
) -> Pass:
    call = Call(problem, device, {}, {}, PACKAGE / "backends" / device.backend)
    element, folds = stack.operand.element, seeds_at[1] == _PLAIN_AT
    backend, threads = BACKENDS[device.backend], min(256, device.max_block_threads)
    defines: dict[str, int | str] = {"BAND": _BAND, "BLOCK_X": threads, "DIFFERS_AT": _DIFFERS_AT}
    defines |= {"CHANGE": int(problem.operation.symmetry(problem).change), "FOLDS": int(folds)}
    defines["WORD_BYTES"] = element.itemsize
    defines["MANTISSA_BITS"] = ml_dtypes.finfo(element).nmant if folds and _rounds(problem) else 0
    scalars = map(np.uint32, (*stack.shape[1:], stack.shape[0], *stack.axes, *seeds_at))
    return Pass(
        call.folder / f"between_launches{backend.suffixes[0]}",
        "between_launches" if "entry" in backend.launch_keys else "main",
        defines,
        (*scalars, *(Buffer(name, 0) for name in ("seeds", *buffers))),
        (threads, 1, 1),
        (*call.flat_grid(ceil_div(stack.items, threads)), 1),
    )


def _rounds(problem: Problem) -> bool:
    return problem.is_product and problem.output.element.kind not in "iu"
