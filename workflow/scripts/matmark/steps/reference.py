"""Computes a case's expected result on the CPU."""

from pathlib import Path

from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.problems.case import Case
from matmark.problems.reference import compute_reference
from matmark.problems.storage import load_inputs, save_reference
from matmark.steps import run_step


def main(run_root: Path, index_file: Path) -> None:
    folder, data_id = RunFolder(run_root), index_file.parent.name
    case = read_json(folder.case(data_id), Case)
    save_reference(
        compute_reference(case.problem, load_inputs(case, folder.inputs(data_id))), index_file.parent
    )


if __name__ == "__main__":
    run_step(main)
