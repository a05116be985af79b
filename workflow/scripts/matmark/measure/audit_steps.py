"""The work of an audit on whole matrices: with NumPy where they lie in the host's memory, and else on the GPU."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import ml_dtypes
import numpy as np

from matmark.backends.base import Region, Session
from matmark.catalog.device import Device
from matmark.catalog.launch import Buffer, Call, Pass, ceil_div
from matmark.declared_backends import BACKENDS
from matmark.measure.workspace import Workspace, first_difference
from matmark.ops.blocks import spans
from matmark.ops.symmetry import Change
from matmark.paths import PACKAGE
from matmark.problems.case import Operand, Problem

_BAND = 16  # the lines that one item of the kernel takes
_CACHED_BYTES = 256 << 10
_PLAIN_AT, _FROM_AT, _TO_AT = range(3)  # the places of the seeds on the device


@dataclass(frozen=True)
class _Stack:
    """An operand as it lies in memory: matrices, of lines, of places."""

    operand: Operand
    shape: tuple[int, int, int]
    axes: tuple[int, int]  # of the lines and the places, each by its number

    @classmethod
    def of(cls, operand: Operand, axes: str) -> "_Stack":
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
        self._inputs = [_Stack.of(problem.operands[name], axes) for name, axes in symmetry.inputs.items()]
        self._output = _Stack.of(problem.output, symmetry.output)
        self._rounds = problem.is_product and problem.output.element.kind not in "iu"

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
    def bounds(self) -> Iterator[np.ndarray]: ...

    def _is_output(self, stack: _Stack) -> bool:
        return stack.operand.name == self._output.operand.name


class HostSteps(AuditSteps):
    def disguise(self, old_seed: int, seed: int) -> None:
        for stack in self._inputs:
            image = self._changed(stack, 0 if self._is_output(stack) else old_seed, seed)
            self._session.upload(self._workspace.region(stack.operand.name), image)

    def begin(self, first_output: np.ndarray) -> None:
        self._bounds = [first_output]  # one, for as long as all outputs are alike

    def fold(self, seed: int) -> None:
        image, element = self._changed(self._output, seed, 0), self._output.operand.element
        if first_difference(image, self._bounds[0]) is not None:
            if len(self._bounds) == 1:
                self._bounds = [self._bounds[0].copy(), self._bounds[0].copy()]
            ordered = element if self._rounds else np.dtype(f"u{element.itemsize}")
            lowest, highest, values = (each.view(ordered) for each in (*self._bounds, image))
            with np.errstate(invalid="ignore"):
                np.copyto(lowest, values, where=(values < lowest) | (lowest != lowest))
                np.copyto(highest, values, where=(values > highest) | (values != values))

    def bounds(self) -> Iterator[np.ndarray]:
        return iter(self._bounds)

    def _changed(self, stack: _Stack, old_seed: int, seed: int) -> np.ndarray:
        image = self._session.read(self._workspace.region(stack.operand.name))
        words = image.view(f"u{stack.operand.element.itemsize}").reshape(stack.shape)
        sides = list(zip(stack.axes, stack.shape[1:], strict=True))
        if self._change == Change.ROTATE:
            words[:] = np.roll(
                words, [_shift(seed, axis) - _shift(old_seed, axis) for axis, _ in sides], (1, 2)
            )
        elif self._change != Change.NONE:
            lines, places = (
                (_flips(old_seed, *side) ^ _flips(seed, *side)).astype(words.dtype) for side in sides
            )
            self._flip(words.reshape(-1, stack.shape[2]), np.tile(lines, stack.shape[0])[:, None], places)
        return image

    def _flip(self, words: np.ndarray, lines: np.ndarray, places: np.ndarray) -> None:
        is_sign = self._change == Change.FLIP_SIGN
        apply = np.bitwise_xor if is_sign else np.multiply
        lines, places = (
            each << 8 * words.itemsize - 1 if is_sign else 1 - 2 * each for each in (lines, places)
        )
        for span in spans(len(words), max(1, _CACHED_BYTES // words[0].nbytes)):
            apply(apply(words[span], lines[span], out=words[span]), places, out=words[span])


@lru_cache(8)
def _flips(seed: int, axis: int, size: int) -> np.ndarray:
    drawn = random.Random(seed << 8 | axis).randbytes(size) if seed else bytes(size)
    return np.frombuffer(drawn, np.uint8) & 1


def _shift(seed: int, axis: int) -> int:
    return random.Random(seed << 8 | axis).getrandbits(31) if seed else 0


class DeviceSteps(AuditSteps):
    """Nothing here waits for a device that has a queue. The seeds lie in its memory, so each pass is bound once."""

    def __init__(self, session: Session, workspace: Workspace, problem: Problem, device: Device) -> None:
        super().__init__(session, workspace, problem)
        self._call = Call(problem, device, {}, {}, PACKAGE / "backends" / device.backend)
        self.moved_bytes = 2 * sum(each.operand.size_bytes for each in (*self._inputs, self._output))
        self._seeds = workspace.spare("seeds", 16)
        session.fill(self._seeds, 0)
        self._bounds = [workspace.spare(name, problem.output.size_bytes) for name in ("lowest", "highest")]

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

    def bounds(self) -> Iterator[np.ndarray]:
        return map(self._session.read, self._bounds)

    def _start(self, stack: _Stack, seeds_at: tuple[int, int], buffers: tuple[str, str, str]) -> None:
        self._workspace.extra_launch(buffers, lambda: self._pass(stack, seeds_at, buffers)).start()

    def _pass(self, stack: _Stack, seeds_at: tuple[int, int], buffers: tuple[str, str, str]) -> Pass:
        call, element, folds = self._call, stack.operand.element, seeds_at[1] == _PLAIN_AT
        backend, threads = BACKENDS[call.device.backend], min(256, call.device.max_block_threads)
        defines: dict[str, int | str] = {"BAND": _BAND, "BLOCK_X": threads, "CHANGE": int(self._change)}
        defines |= {"FOLDS": int(folds), "WORD_BYTES": element.itemsize}
        defines["MANTISSA_BITS"] = ml_dtypes.finfo(element).nmant if folds and self._rounds else 0
        scalars = map(np.uint32, (*stack.shape[1:], stack.shape[0], *stack.axes, *seeds_at))
        return Pass(
            call.folder / f"between_launches{backend.suffixes[0]}",
            "between_launches" if "entry" in backend.launch_keys else "main",
            defines,
            (*scalars, *(Buffer(name, 0) for name in ("seeds", *buffers))),
            (threads, 1, 1),
            (*call.flat_grid(ceil_div(stack.items, threads)), 1),
        )


def steps_for(session: Session, workspace: Workspace, problem: Problem, device: Device) -> AuditSteps:
    operands = problem.operands.values()
    has_kernel = any((PACKAGE / "backends" / device.backend).glob("between_launches.*"))
    has_words = "int64" in device.features or all(each.element.itemsize < 8 for each in operands)
    has_few_items = all(_Stack.of(each, "mn").items < 2**31 for each in operands)
    is_aligned = not workspace.has_headers
    if device.kind != "cpu" and has_kernel and has_words and has_few_items and is_aligned:
        return DeviceSteps(session, workspace, problem, device)
    return HostSteps(session, workspace, problem)
