"""Starting a worker, watching over it, and leaving nothing of it behind."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import numpy as np

from matmark.errors import DeviceError
from matmark.measure.forking import fork_worker
from matmark.measure.messages import LAUNCHING, PULSE_INTERVAL_S, Launches, ListDevices
from matmark.paths import PACKAGE

_PREPARATION_TIMEOUT_S = 300.0  # compiling, and copying large operands
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    # Software drivers are set against the CPU's peers, so they get the same threads.
    "LP_NUM_THREADS",
    "POCL_CPU_MAX_CU_COUNT",
    "POCL_MAX_PTHREAD_COUNT",
    "DPCPP_CPU_NUM_CUS",
)


class Timeout(Exception):
    """The worker fell silent."""


class Died(DeviceError):
    """The worker's process ended."""

    def __init__(self, message: str, signal_number: int = 0) -> None:
        super().__init__(message)
        self.signal = signal_number


class IsolatedWorker:
    def __init__(self, threads: int | None = None) -> None:
        """Without `threads`, libraries and drivers see the whole machine."""
        # Files without names leave nothing behind, however this process ends.
        self._outputs = tempfile.TemporaryFile()  # noqa: SIM115
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._connection, theirs = Pipe()
        their_lifeline, self._lifeline = os.pipe()
        descriptors = (theirs.fileno(), self._outputs.fileno(), their_lifeline)
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES if threads else (), str(threads))
        search_path = [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
        forked = fork_worker(self._log.fileno(), descriptors, threads or 1, environment) if threads else None
        self._process = forked or subprocess.Popen(
            [sys.executable, "-P", "-m", "matmark.measure.worker", *map(str, (*descriptors, threads or 1))],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=descriptors,
            env=environment,
            start_new_session=True,
        )
        theirs.close()
        os.close(their_lifeline)

    def ask(self, request: ListDevices | Launches, launch_timeout_s: float) -> Any:
        """The worker's answer. Raises what it raised, Timeout, or Died."""
        phase = ""
        try:
            self._connection.send(request)
            while True:
                launching = phase == LAUNCHING
                limit_s = launch_timeout_s if launching else max(launch_timeout_s, _PREPARATION_TIMEOUT_S)
                if not self._connection.poll(limit_s + PULSE_INTERVAL_S):
                    what = "a launch" if launching else "building and copying"
                    raise Timeout(f"{what} took more than {limit_s:g} s, and was killed")
                reply = self._connection.recv()
                if not isinstance(reply, str):
                    break
                phase = reply
        except (EOFError, ConnectionError):
            raise Died(self._cause_of_death(), max(0, -(self._process.returncode or 0))) from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def outputs(self, count: int, size_bytes: int) -> np.ndarray:
        """One row of bytes for each output of the last Launches, valid until the next."""
        return np.asarray(np.memmap(self._outputs, np.uint8, "r", shape=(count, size_bytes)))

    def close(self, gently: bool = True) -> str:
        """Returns all that the worker and its drivers printed."""
        if gently:
            with suppress(OSError):
                self._connection.send(None)
                self._connection.poll(5)  # its end closes as it exits
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        printed = self._printed()
        os.close(self._lifeline)
        for handle in (self._connection, self._outputs, self._log):
            handle.close()
        return printed

    def _printed(self) -> str:
        size_bytes = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), 1 << 16, max(0, size_bytes - (1 << 16))).decode(errors="replace")

    def _cause_of_death(self) -> str:
        try:
            code = self._process.wait(10)
        except subprocess.TimeoutExpired:
            return "its process stopped answering"
        cause = f"its process exited with status {code}"
        if code < 0:
            hint = ", which is how the system answers a lack of memory" if -code == signal.SIGKILL else ""
            cause = f"its process was ended by signal {-code} ({signal.strsignal(-code)}){hint}"
        last_words = " ".join(self._printed().strip().splitlines()[-3:])[-400:]
        return f"{cause}: {last_words}" if last_words else cause
