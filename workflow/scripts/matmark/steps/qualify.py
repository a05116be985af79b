"""Runs the suites that the plan wants done ahead, and keeps their verdicts for the benchmarks."""

from pathlib import Path

from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.qualifying import qualify
from matmark.pipeline.records import Plan, Request, Verdicts
from matmark.pipeline.seals import write_sealed
from matmark.steps import run_step


def main(run_root: Path, verdicts_file: Path) -> None:
    folder = RunFolder(run_root)
    plan, request = (
        read_json(folder.plan(verdicts_file.parent.name), Plan),
        read_json(folder.request, Request),
    )
    rows = [row for row in plan.rows if row.id in plan.qualified_ahead]
    with folder.lock("timing", wait=True):  # it asks for no core, so Snakemake would let a benchmark start
        verdicts = qualify(rows, plan.node, request.config.settings)
    write_sealed(verdicts_file, Verdicts(verdicts))


if __name__ == "__main__":
    run_step(main)
