"""Collects the rows of all plans into the run's CSV files and manifest."""

from pathlib import Path

from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Plan, Request
from matmark.pipeline.tables import write_tables
from matmark.steps import run_step


def main(run_root: Path, *plan_files: Path) -> None:
    folder = RunFolder(run_root)
    request = read_json(folder.request, Request)
    write_tables(request, [read_json(file, Plan) for file in plan_files], folder)


if __name__ == "__main__":
    run_step(main)
