"""Fails if any row has, or if none is timed. It runs last, so that this costs neither rows nor the report."""

from pathlib import Path

from matmark.pipeline.verdict import why_nothing_is_timed
from matmark.results.csv_files import read_rows
from matmark.steps import run_step
from matmark.text import printable


def main(summary_file: Path, passed_file: Path) -> int:
    rows, probes = list(read_rows(summary_file)), read_rows(summary_file.with_name("ceilings.csv"))
    failed = [row for row in (*rows, *probes) if row.has_failed]
    for row in failed:
        reason = row.reason.partition("\n")[0]
        print(printable(f"{row.experiment}: {row.variant} on {row.device_id}: {row.status}: {reason}"))
    if failed:
        print(f"{len(failed)} row(s) failed. The others are measured, and the report has the details.")
        return 1
    if why := why_nothing_is_timed(rows):
        print(why)
        return 1
    passed_file.touch()
    return 0


if __name__ == "__main__":
    run_step(main)
