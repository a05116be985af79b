"""Fails if any row has. It runs last, so that a failure costs neither the other rows nor the report."""

import csv
from pathlib import Path

from matmark.statuses import FAILED_STATUSES
from matmark.steps import run_step


def main(summary_file: Path, passed_file: Path) -> int:
    rows = _read(summary_file)
    if not rows:
        print(
            "The run has no rows: no experiment has a variant for one of the devices. Check `variants` and `devices`."
        )
        return 1
    if (ceilings_file := summary_file.with_name("ceilings.csv")).is_file():
        rows += [row | {"experiment": "ceilings", "variant": row["ceiling"]} for row in _read(ceilings_file)]
    failed = [row for row in rows if row["status"] in FAILED_STATUSES]
    for row in failed:
        reason = row["reason"].partition("\n")[0]
        print(f"{row['experiment']}: {row['variant']} on {row['device_id']}: {row['status']}: {reason}")
    if failed:
        print(f"{len(failed)} row(s) failed. The others are measured, and the report has the details.")
        return 1
    passed_file.touch()
    return 0


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    run_step(main)
