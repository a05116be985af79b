"""Which rows of a benchmark job share a worker, and for how long."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace

from matmark.catalog.device import Device
from matmark.measure.bench import Bench, Settings
from matmark.pipeline.records import PlannedRow


class Benches:
    def __init__(self, device: Device, settings: Settings) -> None:
        self._device, self._settings = device, settings
        self._ending = ExitStack()
        self._lasting: dict[tuple[float, int], Bench] = {}

    def serve(self, turn: Iterable[PlannedRow]) -> Iterator[tuple[Bench, PlannedRow]]:
        for (sample_s, threads, own), rows in itertools.groupby(turn, self._worker_key):
            with self._bench(sample_s, threads, is_shared=not own) as bench:
                yield from ((bench, row) for row in rows)

    def close(self) -> None:
        self._ending.close()

    def _bench(self, sample_s: float, threads: int, is_shared: bool) -> AbstractContextManager[Bench]:
        """One that ends with its rows' turn, or one that lasts until `close`."""
        if is_shared and (sample_s, threads) in self._lasting:
            return nullcontext(self._lasting[sample_s, threads])
        bench = Bench(self._device, replace(self._settings, sample_s=sample_s), threads)
        # OpenCL compiles anew in every process, which for a processor takes far longer than a sitting.
        if is_shared and self._device.backend == "opencl" and self._device.kind == "cpu":
            self._lasting[sample_s, threads] = self._ending.enter_context(bench)
            return nullcontext(bench)
        return bench

    def _worker_key(self, row: PlannedRow) -> tuple[float, int, str]:
        # A driver takes long to start, and keeps kernels apart. The CPU's own share a heap and threads.
        is_shared = self._device.backend != "cpu" and row.role != "user"
        return row.sample_s, row.threads, "" if is_shared else row.descriptor
