"""A Python function as a launch, on the same guarded memory that any kernel gets."""

import inspect
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from matmark.backends.base import Launch, Region, Session
from matmark.backends.cuda.foreign_work import image_of, time_on_all_streams
from matmark.catalog.device import Device
from matmark.catalog.functions import FunctionCall
from matmark.errors import DeviceError, Unsupported, WrongResult
from matmark.measure.function_arrays import ARRAYS, Arrays
from matmark.measure.function_files import Function, load_function, users_traceback
from matmark.problems.case import Problem

_IDLE_THREAD_S = 0.25  # one that lives on for this long while the process rests is a pool's


class Functions:
    """What a worker keeps from one launch of a function to the next."""

    def __init__(self, session: Session, device: Device) -> None:
        self._session, self._device = session, device
        self._arrays: dict[str, Arrays] = {}
        self._problem: Problem | None = None

    def bind(self, call: FunctionCall, problem: Problem, regions: Mapping[str, Region]) -> "FunctionLaunch":
        if call.arrays not in self._arrays:
            self._arrays[call.arrays] = ARRAYS[call.arrays](self._device)
        if problem != self._problem:
            self._arrays[call.arrays].begin(problem)
            self._problem = problem
        return FunctionLaunch(self._session, self._arrays[call.arrays], call, problem, regions)


class FunctionLaunch(Launch):
    def __init__(
        self,
        session: Session,
        arrays: Arrays,
        call: FunctionCall,
        problem: Problem,
        regions: Mapping[str, Region],
    ) -> None:
        self._session, self._arrays, self._problem, self._keywords = session, arrays, problem, call.keywords
        self._function = load_function(call.source, call.entry)
        names = call.args or _usual_args(self._function, problem)
        self._returns = problem.output.name not in names or not arrays.is_mutable
        self._images: dict[str, Any] = {
            name: session.read(region) if arrays.device.is_host else image_of(region)
            for name, region in regions.items()
        }
        self._matrices = {name: self._view(name) for name in names if name in problem.operands}
        self._arguments = [self._matrices[x] if x in self._matrices else _number(problem, x) for x in names]
        self._result: Any = None
        self._earlier: Any = None  # kept, so that no honest result can get its memory

    def run(self) -> None:
        self._session.finish()  # a stream of the function's own would not wait for the benchmark's
        self._call()
        self._session.finish()

    def time(self) -> float:
        if not self._arrays.device.is_host:
            return time_on_all_streams(self._session, self._call)
        start_ns = time.perf_counter_ns()
        self._call()
        return (time.perf_counter_ns() - start_ns) / 1e9

    def collect(self) -> None:
        result, self._result = self._result, None
        if self._returns:
            output = self._problem.output
            if fault := self._fault_of(result):
                raise WrongResult(f"at {self._problem.shape_text}, it returned {fault}")
            self._arrays.store(result, self._images[output.name], output)
            self._session.finish()
            self._earlier = result

    def _call(self) -> None:
        before = threading.enumerate()
        try:
            self._result = self._function(*self._arguments, **self._keywords)
            self._arrays.wait_for(self._result)
        except Unsupported:
            raise
        except (Exception, SystemExit) as error:
            raise DeviceError(f"it raised an exception:\n{users_traceback(error)}") from None
        while started := [each for each in threading.enumerate() if each not in before]:
            before += started
            if not all(map(_has_ended, started)):
                break

    def _view(self, name: str) -> Any:
        operand, image = self._problem.operands[name], self._images[name]
        matrix = self._arrays.view(image, operand)
        if self._arrays.address(matrix) != (
            image.ctypes.data if self._arrays.device.is_host else image.data.ptr
        ):
            raise Unsupported(
                f"{self._arrays.name} makes a copy of {name.upper()}, so it would miss fresh inputs"
            )
        return matrix

    def _fault_of(self, result: Any) -> str:
        arrays, output = self._arrays, self._problem.output
        if result is None:
            return f"None. If it fills its output, name {output.name} in args"
        if not arrays.is_array(result):
            return f"a {type(result).__module__}.{type(result).__qualname__}, not a plain {arrays.name} array"
        if (place := arrays.place(result)) != arrays.device.id:
            return f"an array on {place}, not on {arrays.device.id}"
        for name, matrix in self._matrices.items():
            if self._overlap(result, matrix):
                return f"its input {name.upper()}, or a view of it"
        if tuple(result.shape) != output.shape:
            return f"the shape {tuple(result.shape)}, not {output.shape}"
        if (dtype := str(result.dtype).removeprefix("torch.")) != output.element.name:
            return f"the dtype {dtype}, not {output.element.name}"
        if self._earlier is not None and self._overlap(result, self._earlier):
            return "the memory of an earlier result, which its caller still holds"
        if not self._problem.is_product and not arrays.is_row_major(result):
            return "an array that is not row-major, so the elements have not been moved"
        return ""

    def _overlap(self, one: Any, other: Any) -> bool:
        return bool(-other.nbytes < self._arrays.address(other) - self._arrays.address(one) < one.nbytes)


def _usual_args(function: Function, problem: Problem) -> tuple[str, ...]:
    """The inputs, and the output too if the function needs one more argument."""
    with suppress(TypeError, ValueError):  # a built-in function may have no signature
        signature = inspect.signature(function).parameters.values()
        needed = [x for x in signature if x.default is x.empty and x.kind <= x.POSITIONAL_OR_KEYWORD]
        if len(needed) == len(problem.operands):
            return tuple(problem.operands)
    return problem.inputs


def _number(problem: Problem, name: str) -> Any:
    return problem.scalar(name).item() if name in problem.operation.scalars else getattr(problem, name)


def _has_ended(thread: threading.Thread) -> bool:
    """Waits for as long as the process is at work."""
    while True:
        busy_s = time.process_time()
        thread.join(_IDLE_THREAD_S)
        if not thread.is_alive() or time.process_time() - busy_s < _IDLE_THREAD_S / 20:
            return not thread.is_alive()
