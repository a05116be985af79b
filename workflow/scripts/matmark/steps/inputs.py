"""Generates a case's matrices, or converts the user's, as .npy."""

from pathlib import Path

from matmark.files import read_json
from matmark.pipeline.folder import RunFolder
from matmark.problems.case import Case
from matmark.problems.storage import save_inputs
from matmark.steps import run_step


def main(run_root: Path, index_file: Path) -> None:
    case = read_json(RunFolder(run_root).case(index_file.parent.name), Case)
    save_inputs(case, index_file.parent)


if __name__ == "__main__":
    run_step(main)
