"""What a reader must know before believing a run's figures."""

import re
from dataclasses import dataclass

from matmark.report.wording import margin_text
from matmark.results.ceilings import unit_text
from matmark.results.grouping import distinct, groups
from matmark.results.row import Row
from matmark.results.run import Run, baselines_of, tally
from matmark.text import counted, listing, shorten

_ROUGH = 1.2  # a ceiling's interval: its upper end over its lower
_FAILURE_VERBS = {"wrong": "is wrong", "timeout": "timed out", "build_error": "did not build"}


@dataclass(frozen=True)
class Failure:
    """The rows of one variant on one device that failed in the same way."""

    rows: list[Row]

    @property
    def title(self) -> str:
        row, cases = self.rows[0], listing((each.case_text for each in self.rows), 3)
        return f"{row.series} on {row.place} {_FAILURE_VERBS.get(row.status, row.status)} in {row.experiment} ({cases})"

    @property
    def reasons(self) -> list[str]:
        return distinct(row.reason for row in self.rows)


def failures(run: Run) -> list[Failure]:
    failed = (row for row in run.rows if row.has_failed)
    return list(map(Failure, groups(failed, lambda x: (x.experiment, x.device_key, x.series, x.status))))


def commonest_warning(run: Run) -> str:
    """Of the kind that most rows have, one with middling numbers. Empty if there is none."""
    texts = (text for row in run.timed for text in run.warnings(row))
    alike = max(groups(texts, lambda text: re.sub(r"[\d.,]+", "", text)), key=len, default=[""])
    return sorted(alike)[len(alike) // 2]


def trust(run: Run) -> str:
    if not run.timed:
        return f"{tally(run.rows)}. Nothing was timed."
    settled = sum(row.stopped_by == "interval" for row in run.timed)
    bare = sum(row.margin is None for row in run.timed)
    warned = sum(bool(run.warnings(row)) for row in run.timed)
    example = f", such as: {shorten(commonest_warning(run), 160)}" if warned else ""
    idle = [name for name, rows in run.experiments.items() if not any(row.is_ok for row in rows)]
    return (
        f"{tally(run.rows)}. Only a result that matched the CPU's reference has a time. "
        f"Of {counted(len(run.timed), 'median')}, {settled:,} settled to within 1%, "
        f"{bare:,} had too few samples for an interval, and {warned:,} came with a warning{example}."
    ) + f" Nothing was timed in {listing(idle)}." * bool(idle)


def driver_caveats(run: Run) -> list[str]:
    lines = [
        f"{row.place}: {run.caveat(row)}" for row in run.devices if run.caveat(row) and not row.is_software
    ]
    if software := [row.place for row in run.devices if row.is_software]:
        verb = "is a software driver" if len(software) == 1 else "are software drivers"
        return [
            f"{listing(software, 4)} {verb} on the CPU: the figures there say nothing of any GPU.",
            *lines,
        ]
    return lines


def missing_baselines(run: Run) -> list[str]:
    without = {row.experiment for row in run.timed} - {row.experiment for row in run.timed if row.is_baseline}
    return [
        f"The baseline of {name}, {baseline}, was not timed. Its ratios are against the peers."
        for name, baseline in baselines_of(run.manifest).items()
        if name in without
    ]


def missing_backends(run: Run) -> list[str]:
    return [
        f"No {backend}{'' if name == 'local' else f' on {name}'}: {why}"
        for name, node in run.nodes.items()
        for backend, why in (node.get("unavailable") or {}).items()
    ]


def failed_probes(run: Run) -> list[str]:
    return [
        f"The probe of {listing(unit_text(each.ceiling) for each in same)} on {same[0].place} "
        f"gave no ceiling ({same[0].status}): {shorten(same[0].reason, 200)}"
        for same in groups(
            (row for row in run.ceilings if row.has_failed), lambda row: (row.place, row.status)
        )
    ]


def rough_ceilings(run: Run) -> list[str]:
    best = (max(rows, key=lambda row: row.throughput) for rows in run.probes.values())
    rough = (each for each in best if not each.ci_low_s or (each.ci_high_s or 0) > _ROUGH * each.ci_low_s)
    return [
        f"On {same[0].place}, these ceilings are rough, and so are the shares of them: "
        f"{listing(f'{unit_text(row.ceiling)} ({margin_text(row)})' for row in same)}."
        for same in groups(rough, lambda row: row.place)
    ]
