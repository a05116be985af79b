"""Holds matmark's timer against Triton's, and its intervals against repeated runs.

Needs an NVIDIA GPU and Triton. It prints a Markdown table:

    python tools/check_timer.py [RUNS] [SAMPLES.json]
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from matmark.backends import load_backend
from matmark.catalog.descriptors import load_catalog
from matmark.catalog.device import Device
from matmark.catalog.variant import Variant
from matmark.files import write_json
from matmark.measure.bench import Bench, Trial
from matmark.measure.discovery import discover, select_devices
from matmark.measure.loop import Timing
from matmark.measure.statistics import estimate
from matmark.measure.workspace import Workspace
from matmark.problems.case import Case, Problem, default_values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.problems.storage import load_inputs, save_inputs, save_reference
from matmark.units import format_seconds

KERNELS = (
    ("cublas", Problem("gemm", "float32", 2048, 2048, 2048)),
    ("tensor_split", Problem("gemm", "float32", 2048, 2048, 2048)),
    ("tensor_half", Problem("gemm", "float16", 4096, 4096, 4096)),
    ("tensor", Problem("gemm", "uint32", 4096, 4096, 4096)),
    ("vectorized", Problem("transpose", "float32", 8192, 8192)),
)


def main(runs: int, samples_file: Path | None, folder: Path) -> None:
    device = select_devices(discover(["cuda"]), ["cuda"])[0]
    catalog = [variant for variant in load_catalog() if variant.backend == "cuda"]
    trials = [_trial(catalog, name, problem, folder / name) for name, problem in KERNELS]
    timings = list(zip(*(_one_run(device, trials) for _ in range(runs)), strict=True))
    if samples_file:
        write_json(samples_file, timings)
    print(f"{device.name}, {runs} runs, each in a process of its own\n")
    print(
        "| Kernel | Median | Against do_bench | Two runs differ by at most | Interval | Intervals that cover |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for trial, repeated in zip(trials, timings, strict=True):
        estimates = [estimate(each.rounds, each.resolution_s) for each in repeated]
        medians_s = [each.median_s for each in estimates]
        median_s, problem = statistics.median(medians_s), trial.case.problem
        covering = sum((each.low_s or 0) <= median_s <= (each.high_s or 0) for each in estimates)
        print(
            f"| `{trial.variant.name}`, {problem.dtype} {problem.shape_text} | {format_seconds(median_s)} "
            f"| {median_s / _do_bench_s(device, trial) - 1:+.1%} | {max(medians_s) / min(medians_s) - 1:.1%} "
            f"| ±{statistics.median(each.relative_margin for each in estimates):.2%} | {covering} of {runs} |"
        )


def _trial(catalog: list[Variant], name: str, problem: Problem, folder: Path) -> Trial:
    variant = next(each for each in catalog if each.name == name and each.serves(problem.op, problem.dtype))
    case = Case(problem, default_values(problem.dtype), dict.fromkeys(problem.inputs, 1))
    save_inputs(case, folder)
    save_reference(compute_reference(problem, load_inputs(case, folder)), folder)
    return Trial(variant, case, inputs=folder, reference=folder)


def _one_run(device: Device, trials: list[Trial]) -> list[Timing]:
    with Bench(device, threads=4) as bench:
        outcomes = [bench.measure(trial) for trial in trials]
    if failed := [each for each in outcomes if each.timing is None]:
        sys.exit(f"{failed[0].status}: {failed[0].reason}")
    return [each.timing for each in outcomes if each.timing]


def _do_bench_s(device: Device, trial: Trial) -> float:
    from triton.testing import do_bench

    session = load_backend("cuda").open_session(device, 1)
    with Workspace(session, Bench(device).recipe(trial), generate_inputs(trial.case)) as workspace:
        launch: Any = workspace.launch
        return float(do_bench(lambda: launch.enqueue(0), return_mode="median")) / 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runs = int(sys.argv[1]) if len(sys.argv) > 1 else 20
        main(runs, Path(sys.argv[2]) if len(sys.argv) > 2 else None, Path(scratch))
