"""Collects the samples of one experiment on one device, for whoever asks for that file alone."""

from pathlib import Path

from matmark.files import read_json, write_bytes
from matmark.pipeline.folder import RunFolder, node_of_timings
from matmark.pipeline.records import Plan
from matmark.pipeline.timings import timing_files, timings_csv
from matmark.steps import run_step


def main(run_root: Path, samples_file: Path) -> None:
    folder = RunFolder(run_root)
    plan = read_json(folder.plan(node_of_timings(samples_file.stem)), Plan)
    write_bytes(samples_file, timings_csv(timing_files(plan, folder)[samples_file], folder))


if __name__ == "__main__":
    run_step(main)
