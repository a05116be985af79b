"""Judges the faulty and the honest kernels in tests/zoo: by matmark, and by `allclose` on one random input.

python tools/judge_zoo.py
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from matmark.backends import load_backend
from matmark.catalog.descriptors import load_variant
from matmark.measure.bench import Bench, Trial
from matmark.measure.discovery import best_device, discover
from matmark.measure.forking import forking_workers
from matmark.measure.workspace import Workspace
from matmark.ops import OPS
from matmark.problems.case import Case, Problem, default_values
from matmark.problems.generate import generate_inputs
from matmark.problems.reference import compute_reference
from matmark.results.table import Table, as_plain

ZOO = Path(__file__).parents[1] / "tests" / "zoo"
SIZE = 256
THREADS = 2
TOLERANCES = (1e-2, 1e-4)  # each both relative and absolute


@dataclass(frozen=True)
class Specimen:
    name: str
    is_faulty: bool
    about: str
    unseen: str
    problem: Problem
    descriptor: dict[str, Any]

    def trial(self, folder: Path) -> Trial:
        (path := folder / f"{self.name}.yaml").write_text(yaml.safe_dump(self.descriptor))
        seeds = dict.fromkeys(self.problem.inputs, 1)
        return Trial(load_variant(path), Case(self.problem, default_values(self.problem.dtype), seeds))


def specimens() -> Iterator[Specimen]:
    for group, sources in yaml.safe_load((ZOO / "kernels.yaml").read_text()).items():
        for source, kernels in sources.items():
            for name, own in kernels.items():
                keys = {"source": str(ZOO / source), "entry": name, "op": "gemm", "dtypes": ["float32"]} | own
                about, unseen, more = keys.pop("about"), keys.pop("unseen", ""), keys.pop("problem", {})
                axes = OPS[keys["op"]].axes
                problem = Problem(keys["op"], keys["dtypes"][0], **(dict.fromkeys(axes, SIZE) | more))
                keys["args"] = [*axes, *problem.operands, *more]
                yield Specimen(name, group == "faulty", about, unseen, problem, keys)


def allclose_refuses(bench: Bench, trial: Trial) -> list[bool]:
    """At each tolerance, after one launch into an output of zeros."""
    problem, inputs = trial.case.problem, generate_inputs(trial.case)
    session = load_backend(bench.device.backend).open_session(bench.device, THREADS)
    with Workspace(session, bench.recipe(trial), inputs) as workspace:
        if problem.output.name not in inputs:
            session.fill(workspace.region(problem.output.name), 0)
        workspace.launch.run()
        output = problem.output.matrix_of(workspace.download_output())
    session.close()
    expected = compute_reference(problem, inputs).expected
    return [not np.allclose(output, expected, rtol=each, atol=each) for each in TOLERANCES]


def main() -> None:
    checks = ["matmark", *(f"allclose at {each:g}" for each in TOLERANCES)]
    refusals: dict[bool, list[list[bool]]] = {True: [], False: []}
    rows = []
    with forking_workers(), ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        bench_for = cache(
            lambda backend: stack.enter_context(
                Bench(best_device(discover([backend]).devices), threads=THREADS)
            )
        )
        for specimen in specimens():
            trial = specimen.trial(Path(folder))
            bench = bench_for(trial.variant.backend)
            outcome = bench.measure(trial)
            if outcome.status in ("build_error", "unsupported"):
                raise SystemExit(f"{specimen.name} did not run: {outcome.reason}")
            refused = [outcome.status != "ok", *allclose_refuses(bench, trial)]
            refusals[specimen.is_faulty].append(refused)
            kind = "faulty" if specimen.is_faulty else "honest"
            rows.append([specimen.about, kind, *("refused" if each else "passed" for each in refused)])
    totals = [
        [check, *(f"{sum(each[at] for each in group)} of {len(group)}" for group in refusals.values())]
        for at, check in enumerate(checks)
    ]
    for table in (
        Table("", ["kernel", "kind", *checks], rows, "lllll"),
        Table("", ["check", "faulty kernels caught", "honest kernels refused"], totals, "lrr"),
    ):
        print(*as_plain(table), "", sep="\n")
    print(*(f"{each.about}: {each.unseen}." for each in specimens() if each.unseen), sep="\n")


if __name__ == "__main__":
    main()
