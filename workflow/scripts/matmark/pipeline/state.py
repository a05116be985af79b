"""Reading what a run has kept, and removing it. Whatever is damaged counts as not there."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from matmark.files import fingerprint
from matmark.pipeline.folder import RunFolder, report_receipt
from matmark.pipeline.records import KeptOutcome, Plan, PlannedRow
from matmark.pipeline.seals import files_in_receipt, read_sealed


def kept_outcome(row: PlannedRow, folder: RunFolder) -> KeptOutcome | None:
    """None if the row is still to be measured, as it is once its kept output is lost."""
    kept = read_sealed(folder.result(row.id), KeptOutcome)
    if kept and kept.output and row.keep_output and not kept.output.holds_for(folder.root / row.keep_output):
        return None
    return kept


def latest_plan(node: str, folder: RunFolder) -> Plan | None:
    """The last that was made, by this version or an earlier one."""
    stored = read_sealed(folder.latest_plan(node), dict[str, Any]) or read_sealed(
        folder.plan(node), dict[str, Any]
    )
    try:
        if stored and "batches" in stored:
            stored |= {
                key: list(map(_row_of_version_0_1, stored.get(key, ()))) for key in ("rows", "ceilings")
            }
        return msgspec.convert(stored, Plan | None)
    except (KeyError, msgspec.ValidationError):
        return None


def lost_rows(plan: Plan, experiments: set[str], folder: RunFolder) -> Iterator[PlannedRow]:
    """The rows of these experiments, and the probes, that have no outcome and no job that is still to run."""
    unfinished = (job for name, job in plan.jobs.items() if not folder.job(plan.node_class, name).is_file())
    awaited = {row_id for job in unfinished for row_id in job.row_ids}
    for row in (*(row for row in plan.rows if row.experiment in experiments), *plan.ceilings):
        if row.settled is None and row.id not in awaited and kept_outcome(row, folder) is None:
            yield row


def remove_run(folder: RunFolder, report: Path) -> None:
    """All that the steps made beside their rules' outputs. Files that others put in these folders stay."""
    plans = (latest_plan(each.name, folder) for each in folder.plan("").parent.glob("*"))
    outputs = [
        folder.root / row.keep_output for plan in plans if plan for row in plan.rows if row.keep_output
    ]
    receipts = [folder.tables_receipt, report_receipt(report), *folder.prepared("").parent.glob("*.json")]
    for file in (*outputs, *(file for receipt in receipts for file in files_in_receipt(receipt)), *receipts):
        file.unlink(missing_ok=True)
    shutil.rmtree(folder.root / "state", ignore_errors=True)


def _row_of_version_0_1(row: dict[str, Any]) -> dict[str, Any]:
    """Its inputs lie in a folder that is named by a hash of the case, as that was written then."""
    case = row["case"]
    problem = case["problem"] | {"layout": "rrr", "op": "gemm" if case["problem"]["k"] else "transpose"}
    as_written = (msgspec.Raw(msgspec.json.encode(each)) for each in (problem, case["values"]))
    digest = fingerprint(
        *as_written, case["seeds"], {name: file["sha256"] for name, file in case["files"].items()}
    )
    shape = "x".join(str(problem[axis]) for axis in "mnk" if problem[axis])
    files = {name: file | {"values_sha256": file["sha256"]} for name, file in case["files"].items()}
    stored_as = (
        f"{problem['op']}-{problem['dtype']}-{shape}-{digest[:10]}" if row["role"] != "probe" else None
    )
    return row | {"case": case | {"files": files}, "ceilings": row.get("bounds", ()), "stored_as": stored_as}
