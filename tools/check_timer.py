"""Holds matmark's intervals against repeated runs, and on an NVIDIA GPU its timer against Triton's.

    python tools/check_timer.py [RUNS] [SAMPLES.json] [--device cpu]

It prints a Markdown table. On CUDA, the default, it needs Triton.
"""

import argparse
import itertools
import multiprocessing
import statistics
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from matmark.backends import load_backend
from matmark.backends.host import usable_cores
from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.files import write_json
from matmark.measure.bench import Bench, Settings, Trial
from matmark.measure.discovery import discover, select_devices
from matmark.measure.loop import Timing
from matmark.measure.sittings import Schedule, sittings_on
from matmark.measure.statistics import estimate
from matmark.measure.turns import Measurement, take_turns
from matmark.measure.workspace import Workspace
from matmark.problems.case import Case, Problem, default_values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.storage import load_inputs, save_inputs, save_reference
from matmark.results.table import Table, as_markdown
from matmark.units import format_seconds

KERNELS = {
    "cuda": (
        ("cublas", Problem("gemm", "float32", 2048, 2048, 2048)),
        ("tensor_split", Problem("gemm", "float32", 2048, 2048, 2048)),
        ("tensor_half", Problem("gemm", "float16", 4096, 4096, 4096)),
        ("tensor", Problem("gemm", "uint32", 4096, 4096, 4096)),
        ("vectorized", Problem("transpose", "float32", 8192, 8192)),
    ),
    "cpu": (
        ("naive", Problem("gemm", "float32", 200, 200, 200)),
        ("packed", Problem("gemm", "float32", 512, 512, 512)),
        ("numpy", Problem("gemm", "float32", 512, 512, 512)),
        ("tiled", Problem("transpose", "float32", 1024, 1024)),
    ),
}
SAMPLE_S = Settings().sample_s


def main(backend: str, runs: int, samples_file: Path | None, folder: Path) -> None:
    device = select_devices(discover([backend]), [backend])[0]
    catalog = [variant for variant in load_catalog() if variant.backend == backend]
    trials = [_trial(catalog, name, problem, folder / name) for name, problem in KERNELS[backend]]
    timings: list[list[Timing]] = [[] for _ in trials]
    independent_s: list[list[float]] = [[] for _ in trials]
    for run in range(runs):
        for repeated, timing in zip(timings, _one_run(device, trials), strict=True):
            repeated.append(timing)
        if backend == "cuda" and run % 2 == 1:  # between the runs, so that both timers meet the same heat
            # In a process that ends, or the runs after it would share the GPU with its context.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                for found_s, trial in zip(independent_s, trials, strict=True):
                    found_s.append(pool.submit(_do_bench_s, device, trial).result())
        print(f"run {run + 1} of {runs}", file=sys.stderr, flush=True)
        if samples_file:
            write_json(samples_file, timings)
    columns = ["Kernel", "Median", "Interval", "Cover", "Two runs differ by: median", "at most"]
    rows = [_cells(trial, repeated) for trial, repeated in zip(trials, timings, strict=True)]
    if backend == "cuda":
        columns += ["Against do_bench", "Its own runs differ by at most"]
        for cells, found_s, repeated in zip(rows, independent_s, timings, strict=True):
            ratio = statistics.median(_medians_s(repeated)) / statistics.median(found_s)
            cells += [f"{ratio - 1:+.1%}", f"{max(found_s) / min(found_s) - 1:.1%}"]
    print(f"{device.name}, {runs} runs\n")
    print(as_markdown(Table("", columns, rows, "l".ljust(len(columns), "r"))))


def _trial(catalog: list[Variant], name: str, problem: Problem, folder: Path) -> Trial:
    variant = next(each for each in catalog if each.name == name and each.serves(problem.op, problem.dtype))
    case = Case(problem, default_values(problem.dtype), dict.fromkeys(problem.inputs, 1))
    save_inputs(case, folder)
    save_reference(compute_reference(problem, load_inputs(case, folder)), folder)
    return Trial(variant, case, inputs=folder, reference=folder)


def _one_run(device: Device, trials: list[Trial]) -> list[Timing]:
    """As a benchmark job does it: in turns, and on the CPU with a process for each kernel."""
    schedule = Schedule(SAMPLE_S, sittings_on(device, None))
    measurements = [Measurement(trial, schedule) for trial in trials]

    def benches_for(turn: list[Measurement]) -> Iterator[tuple[Bench, Measurement]]:
        for sharing in [[each] for each in turn] if device.is_host else [turn]:
            with Bench(device, threads=usable_cores()) as bench:
                yield from ((bench, each) for each in sharing)

    deque(take_turns(measurements, benches_for), maxlen=0)
    outcomes = [each.outcome for each in measurements if each.outcome]
    if failed := [each for each in outcomes if each.timing is None]:
        sys.exit(f"{failed[0].status}: {failed[0].reason}")
    return [each.timing for each in outcomes if each.timing]


def _medians_s(timings: list[Timing]) -> list[float]:
    return [estimate(each.rounds).median_s for each in timings]


def _cells(trial: Trial, timings: list[Timing]) -> list[str]:
    """An interval covers if it holds the median of all runs."""
    estimates = [estimate(each.rounds, each.resolution_s) for each in timings]
    median_s, problem = statistics.median(_medians_s(timings)), trial.case.problem
    covering = sum((each.low_s or 0) <= median_s <= (each.high_s or 0) for each in estimates)
    differences = [max(pair) / min(pair) - 1 for pair in itertools.combinations(_medians_s(timings), 2)]
    return [
        f"{trial.variant.name}, {problem.dtype} {problem.shape_text}",
        format_seconds(median_s),
        f"±{statistics.median(each.relative_margin for each in estimates):.1%}",
        f"{covering} of {len(timings)}",
        f"{statistics.median(differences):.1%}",
        f"{max(differences):.1%}",
    ]


def _do_bench_s(device: Device, trial: Trial) -> float:
    """With as long a warm-up and as long a sampling as ours may take, so that a power cap holds in both."""
    from triton.testing import do_bench

    session = load_backend("cuda").open_session(device, 1)
    with Workspace(session, Bench(device).recipe(trial), generate_inputs(trial.case)) as workspace:
        launch: Any = workspace.launch
        times_ms = {"warmup": 500 * SAMPLE_S, "rep": 1000 * SAMPLE_S}
        return float(do_bench(lambda: launch.enqueue(0), return_mode="median", **times_ms)) / 1000


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=20)
    parser.add_argument("samples", nargs="?", type=Path, help="a file for every sample")
    parser.add_argument("--device", choices=KERNELS, default="cuda")
    arguments = parser.parse_args()
    if arguments.runs < 2:
        parser.error("it takes two runs or more to compare them")
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.device, arguments.runs, arguments.samples, Path(scratch))
