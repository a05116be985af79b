"""Fails if any row has. It runs last, so that a failure costs neither the other rows nor the report."""

import csv
from pathlib import Path

from matmark.measure.outcome import FAILED_STATUSES
from matmark.steps import run_step


def main(summary_file: Path, passed_file: Path) -> int:
    with summary_file.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    if not rows:
        print(
            "The run has no rows: no experiment has a variant for one of the devices. Check `variants` and `devices`."
        )
        return 1
    failed = [row for row in rows if row["status"] in FAILED_STATUSES]
    for row in failed:
        reason = row["reason"].partition("\n")[0]
        print(f"{row['experiment']}: {row['variant']} on {row['device_id']}: {row['status']}: {reason}")
    if failed:
        print(f"{len(failed)} row(s) failed. The others are measured, and the report has the details.")
        return 1
    passed_file.touch()
    return 0


if __name__ == "__main__":
    run_step(main)
