"""The process in which drivers and kernels run, so that a crash or a hang costs nothing else."""

import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import BinaryIO

import numpy as np

from matmark.backends import load_backend
from matmark.backends.base import Region, Session
from matmark.backends.shares import wait_until_process_rests
from matmark.catalog.device import Device
from matmark.errors import BuildError, DeviceError, Unavailable, Unsupported, WrongResult
from matmark.measure.audit import LAUNCHES_FOR_A_RARE_FAULT, Audit, helper_threads, stale_inputs, steps_for
from matmark.measure.capacity import flush_bytes
from matmark.measure.conditions import Monitor
from matmark.measure.device_clock import Clock, check_clock
from matmark.measure.end_to_end import SharedCopies
from matmark.measure.function_launch import Functions
from matmark.measure.gpu_frequency import hold_clocks
from matmark.measure.loop import choose_faster_way, time_variant
from matmark.measure.messages import (
    LAUNCHING,
    PREPARING,
    PULSE_INTERVAL_S,
    HardwareChanged,
    Launched,
    Launches,
    ListDevices,
)
from matmark.measure.sampler import Sampler
from matmark.measure.workspace import Workspace
from matmark.ops.base import Inputs
from matmark.problems.case import Case
from matmark.problems.generate import generate_inputs
from matmark.problems.storage import load_inputs


class Worker:
    def __init__(self, connection: Connection, outputs: BinaryIO, threads: int) -> None:
        self._connection, self._outputs, self._threads = connection, outputs, threads
        self._session: Session | None = None
        self._functions: Functions | None = None
        self._flush: Region | None = None
        self._clock: Clock | None = None  # checked before the first timing
        self._last_read: tuple[Case, Path, Inputs] | None = None
        self._libraries_awake: set[str | None] = set()  # None stands for kernels
        self._last_pulse = 0.0
        self._copies = SharedCopies()

    def serve(self) -> None:
        while (request := self._connection.recv()) is not None:
            reply: object
            try:
                if isinstance(request, ListDevices):
                    reply = load_backend(request.backend).list_devices()
                else:
                    reply = self._run(request)
            except (
                Unavailable,
                Unsupported,
                BuildError,
                WrongResult,
                DeviceError,
                HardwareChanged,
                OSError,
            ) as error:
                reply = error
            except Exception as error:
                traceback.print_exc()
                reply = DeviceError(f"{type(error).__name__}: {error}")
            self._connection.send(reply)
        if self._session is not None:
            if self._flush is not None:
                self._session.free(self._flush.memory)
            self._session.close()

    def _run(self, request: Launches) -> Launched:
        session, recipe, case = self._open(request.device), request.recipe, request.case
        inputs = self._inputs_of(case, request.input_folder)
        if request.flush_cache and self._flush is None:
            size_bytes = flush_bytes(request.device)
            self._flush = Region(session.allocate(size_bytes), 0, size_bytes)
        if request.rule and self._clock is None:
            self._clock = check_clock(session, request.device)
        # `auto` can run a peer on one case and our kernel on the next, and the threads of each spin when they are done.
        if request.rule and request.device.is_host and self._libraries_awake - {recipe.library}:
            wait_until_process_rests()
            self._libraries_awake.clear()
        self._libraries_awake.add(recipe.library)
        self._last_pulse = 0.0
        if self._functions:
            self._functions.is_timing = request.rule is not None
        helpers = helper_threads(case.problem, request.device, self._threads)
        with (
            Workspace(session, recipe, inputs, self._functions, helpers) as workspace,
            closing(_OutputWriter(self._outputs)) as writer,
        ):
            steps = steps_for(session, workspace, case.problem, request.device, self._threads)
            # Beside any other device, the writing would take memory's bandwidth from the samples.
            audit = Audit(workspace, steps, writer.add if request.device.kind == "discrete" else None)
            damage = ""
            sampler = Sampler(
                session,
                workspace,
                audit,
                self._clock or Clock(session.resolution_s),
                self._flush if request.flush_cache else None,
                self._pulse,
            )

            def hand_over() -> None:
                nonlocal damage
                if request.rule and request.repeat_s:
                    sampler.complete(LAUNCHES_FOR_A_RARE_FAULT, request.repeat_s)
                self._connection.send(PREPARING)
                self._last_pulse = 0.0
                for output in list(audit.finish())[writer.count :]:
                    writer.add(output)
                damage = workspace.damage()  # now, before the loop uploads the inputs again
                writer.wait()

            if request.rule is None:
                sampler.run()
                last_launch_s, timing = sampler.sample(), None
                sampler.repeat(request.repeat_s)
                hand_over()
            else:
                last_launch_s = 0.0
                if recipe.has_two_ways:
                    choose_faster_way(sampler, request.rule)
                _ = workspace.launch  # the compiler is not to count as other load
                timing = time_variant(
                    sampler,
                    request.rule,
                    Monitor(request.device, self._threads, request.workers_on_gpu),
                    hand_over,
                    # A library or a function may compile on its first call, and managed pages migrate on theirs.
                    cold_launch_may_count=request.expected_slow
                    and not (recipe.library or recipe.function or recipe.managed),
                    needs_copies=request.end_to_end and not request.device.is_host,
                    needs_joules=request.joules,
                    copies_s=self._copies.of(recipe, request.rule),
                )
        stale = stale_inputs(case.problem, inputs) if timing else []
        return Launched(writer.count, damage, last_launch_s, timing, audit.launches, stale)

    def _inputs_of(self, case: Case, folder: Path | None) -> Inputs:
        """In their operands' types and layouts. The last ones read are kept, for the case's other variants."""
        if folder is None:
            return generate_inputs(case)
        if self._last_read is None or self._last_read[:2] != (case, folder):
            self._last_read, operands = None, case.problem.operands
            arranged = {
                name: operands[name].matrix_of(operands[name].image_of(matrix))
                for name, matrix in load_inputs(case, folder).items()
            }
            self._last_read = (case, folder, arranged)
        return self._last_read[2]

    def _open(self, planned: Device) -> Session:
        if self._session is None:
            backend = load_backend(planned.backend)
            device = find_planned(planned, backend.list_devices())
            self._session = backend.open_session(device, self._threads)
            self._functions = Functions(self._session, device)
            hold_clocks(device)
        return self._session

    def _pulse(self) -> None:
        if time.monotonic() - self._last_pulse >= PULSE_INTERVAL_S:
            self._last_pulse = time.monotonic()
            self._connection.send(LAUNCHING)


class _OutputWriter:
    """Puts outputs end to end into the file that the supervisor reads, on a thread of its own."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._thread = file, ThreadPoolExecutor(1)
        self._writes: list[Future[int]] = []
        file.seek(0)

    @property
    def count(self) -> int:
        return len(self._writes)

    def add(self, output: np.ndarray) -> None:
        self._writes.append(self._thread.submit(self._file.write, output.data))

    def wait(self) -> None:
        for write in self._writes:
            write.result()
        self._file.flush()

    def close(self) -> None:
        self._thread.shutdown()


def find_planned(planned: Device, present: list[Device]) -> Device:
    """The planned device itself, or else one like it: on a cluster, each job is given another."""
    alike = [device for device in present if device.identity == planned.identity]
    if not alike:
        found = "; ".join(f"{device.name} (driver {device.driver_version})" for device in present)
        raise HardwareChanged(
            f"the plan was made for {planned.name} (driver {planned.driver_version}) on {planned.backend}, "
            f"but this machine has {found}. Its timings would not belong in this run"
        )
    return min(
        alike,
        key=lambda each: (
            each.uuid != planned.uuid,
            each.pci_address != planned.pci_address,
            each.index != planned.index,
        ),
    )


def _end_with_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written: this returns when the supervisor is gone
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    connection, outputs, lifeline, threads = map(int, sys.argv[1:])
    threading.Thread(target=_end_with_supervisor, args=(lifeline,), daemon=True).start()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, this is the one to lose
    Worker(Connection(connection), os.fdopen(outputs, "wb"), threads).serve()
    sys.stdout.flush()
    os._exit(0)  # drivers take long to unload, and some crash as they do


if __name__ == "__main__":
    main()
