"""Collects the rows of all plans into the run's CSV files and manifest."""

from pathlib import Path

from matmark.files import read_json, write_bytes
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Plan, Request, node_classes
from matmark.pipeline.seals import files_in_receipt, write_receipt
from matmark.pipeline.tables import write_tables
from matmark.pipeline.timings import timing_files, timings_csv
from matmark.steps import run_step


def main(run_root: Path, *files: Path) -> None:
    """`files` are the rule's outputs."""
    folder = RunFolder(run_root)
    request = read_json(folder.request, Request)
    plans = [read_json(folder.plan(node), Plan) for node in node_classes(request.config)]
    write_tables(request, plans, folder)
    timings = {file: rows for plan in plans for file, rows in timing_files(plan, folder).items()}
    for file, rows in timings.items():
        content = timings_csv(rows, folder)
        if (
            not file.is_file() or file.read_bytes() != content
        ):  # a new time would rerun the rules that read it
            write_bytes(file, content)
    for superseded in files_in_receipt(folder.tables_receipt) - {*files, *timings}:
        superseded.unlink(missing_ok=True)
    write_receipt(folder.tables_receipt, [*files, *timings])


if __name__ == "__main__":
    run_step(main)
