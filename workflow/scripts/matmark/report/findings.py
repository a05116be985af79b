"""What a run found, in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from matmark.report.markup import counted, listing
from matmark.report.ratios import Ratio, Standing, ratios_of, runners_up, standing, standings_by_device, times
from matmark.report.rows import Row, by_hardware, distinct, group_by
from matmark.report.run import Run, devices_of
from matmark.report.speedups import break_even, offloads
from matmark.report.tables import caveat, clouds, ratio_text

_NOTABLY = 1.5  # a case whose ratio is this far from the headline's is named


@dataclass(frozen=True)
class Finding:
    experiment: str
    lead: str
    outcome: str
    detail: str
    verdict: str  # of the headline ratio; empty without one
    headline: Ratio | None = None


@dataclass(frozen=True)
class Failure:
    """The rows of one variant on one device that failed in the same way."""

    rows: list[Row]

    @property
    def title(self) -> str:
        row = self.rows[0]
        outcome = {"wrong": "is wrong", "timeout": "timed out", "build_error": "did not build"}
        cases = listing((each.case_text for each in self.rows), 3)
        return (
            f"{row.series} on {row.place} {outcome.get(row.status, row.status)} in {row.experiment} ({cases})"
        )

    @property
    def reasons(self) -> list[str]:
        return distinct(row.reason for row in self.rows)


def failures(run: Run) -> list[Failure]:
    failed = (row for row in run.rows if row.has_failed)
    alike = group_by(failed, lambda row: (row.experiment, row.device_key, row.series, row.status))
    return [Failure(rows) for rows in alike.values()]


def hardware_name(rows: Sequence[Row]) -> str:
    """`rows` are one hardware's, in device order."""
    named = next((row for row in rows if row.backend == "cpu"), rows[0])
    return f"{named.device_name} ({listing(row.place for row in rows)})"


def findings(run: Run) -> list[tuple[str, list[Finding]]]:
    """For each GPU and then each processor: its name, and a finding for each experiment."""
    found = []
    for rows in by_hardware(run.timed):
        experiments = group_by(rows, lambda row: row.experiment)
        each = [_finding(run, experiments[name]) for name in run.experiments if name in experiments]
        found.append((hardware_name(rows), [finding for finding in each if finding]))
    return found


def _finding(run: Run, rows: list[Row]) -> Finding | None:
    leader = standing(run, [row for row in rows if not row.is_software]) or standing(run, rows)
    if leader is None:
        return None
    row, ratio = leader.row, leader.headline
    lead = f"{row.series} on {row.place} reaches {row.throughput_text} at {row.case_text} {row.dtype}."
    alone = "No peer was timed beside it." if row.is_contender else "Only libraries were timed."
    outcome = _judged(ratio) if ratio else alone
    others = ratios_of(run, row)[1:]
    sentences = [f"It is {listing(map(ratio_text, others))}."] * bool(others)
    if len(leader.across_cases) > 1:
        worst, best = leader.worst, leader.best
        sentences.append(
            f"Over {len(leader.across_cases)} cases the best kernel's ratio has a geometric mean of "
            f"{times(leader.geometric_mean)}, and is lowest at {worst.row.case_text}: {worst.text}."
        )
        if best.value > _NOTABLY * leader.ratios[0].value:
            sentences.append(f"It is highest at {best.row.case_text}: {best.text}.")
    on_device = [other for other in rows if other.device_key == row.device_key]
    sentences += [
        f"{_kind(each.row, row)}: {_brief(each, row)}." for each in runners_up(run, on_device, leader)
    ]
    for each in standings_by_device(run, rows):
        if each.row.device_key != row.device_key:
            driver = " (software driver)" * each.row.is_software
            sentences.append(f"On {each.row.place}{driver}: {_brief(each, row)}.")
    sentences += _payoff(run, rows)
    warnings = clouds(run, row)
    if ratio:
        warnings += [
            f"for {ratio.base_name}, {text}" for text in clouds(run, ratio.base) if text not in warnings
        ]
    if warnings:
        sentences.insert(0, f"Take care: {'; '.join(warnings)}.")
    return Finding(
        row.experiment,
        lead,
        outcome,
        " ".join(sentences),
        ratio.verdict if ratio and ratio.interval and ratio.base.role == "peer" else "",
        ratio,
    )


def glances(run: Run) -> list[tuple[str, list[tuple[str, str]]]]:
    """The findings in brief, for hardware that has several: its name, and a line for each verdict."""
    pairs = zip(by_hardware(run.timed), findings(run), strict=True)
    briefs = ((name, _glance(run, rows, found)) for rows, (name, found) in pairs if len(found) > 1)
    return [(name, lines) for name, lines in briefs if lines]


def _glance(run: Run, rows: list[Row], found: list[Finding]) -> list[tuple[str, str]]:
    ratios = [each.headline for each in found if each.headline and each.headline.base.role == "peer"]
    headings = {"faster": "Wins", "not distinguishable": "Ties", "slower": "Losses", "": "Too few samples"}
    by_verdict = group_by(ratios, lambda ratio: ratio.verdict if ratio.interval else "")
    lines = [(heading, _by_kernel(by_verdict[key])) for key, heading in headings.items() if key in by_verdict]
    # The headlines are of the largest cases and the fastest API, where a kernel tends to look its best.
    hardware = [row for row in rows if not row.is_software]
    experiments = group_by(hardware, lambda row: row.experiment).values()
    bests = [each for same in experiments for each in standings_by_device(run, same) if each.headline]
    worsts = [each.worst for each in bests if each.worst.base.role == "peer"]
    if (worst := min(worsts, key=lambda ratio: ratio.value, default=None)) and worst not in ratios:
        row = worst.row
        where = f"{row.experiment}, at {row.case_text}"
        lines.append(("Worst case", f"{row.series} on {row.place} is {worst.text} in {where}"))
    return lines


def _by_kernel(ratios: list[Ratio]) -> str:
    return "; ".join(
        f"{kernel} is {listing(f'{each.text} in {each.row.experiment}' for each in same)}"
        for kernel, same in group_by(ratios, lambda ratio: ratio.row.series).items()
    )


def _judged(ratio: Ratio) -> str:
    if not ratio.interval:
        return f"{ratio_text(ratio)}, from too few samples for an interval."
    word = {"faster": "A win", "slower": "A loss"}.get(ratio.verdict, "A tie")
    word = "Beside the limit" if ratio.base.role == "limit" else word
    return f"{word}: {ratio_text(ratio)} ({ratio.interval_text})."


def _kind(row: Row, leader: Row) -> str:
    if row.role != leader.role:
        return "Your best" if row.role == "user" else "The best built-in kernel"
    if row.is_reduced:
        return f"At {row.accuracy} accuracy"
    return "With matrix units" if row.engine == "matrix" else "Without matrix units"


def _brief(each: Standing, leader: Row) -> str:
    row = each.row
    where = "" if row.case == leader.case else f" at {row.case_text}"
    text = f"{row.series}, {row.throughput_text}{where}"
    if ratio := each.headline:
        text += f", {ratio_text(ratio)}"
        if each.worst.value * _NOTABLY < ratio.value:
            text += f", but {times(each.worst.value)} at {each.worst.row.case_text}"
    return text


def _payoff(run: Run, rows: list[Row]) -> list[str]:
    found = offloads(run, rows)
    if not found:
        return []
    largest = max(found, key=lambda each: each.alone.row.size)
    ratio, copied = largest.alone, largest.speedup_with_copies
    sentence = (
        f"At {ratio.row.case_text} the GPU's best ({ratio.row.series}) is {times(ratio.value)} the best CPU "
        f"code of this experiment ({ratio.base.series})."
    )
    if copied and (home := largest.with_copies):
        whose = "it" if home is ratio.row else f"the best ({home.series} on {home.place})"
        sentence += f" With copies both ways {whose} is {times(copied)}."
    speedups = [(each.alone.row, value) for each in found if (value := each.speedup_with_copies)]
    speedups = [(row, value) for row, value in speedups if len(set(row.shape)) == 1]  # only squares scale
    if len({row.size for row, _ in speedups}) < 2:
        return [sentence]
    first = break_even(speedups)
    if first is None:
        return [sentence, "With copies it does not pay at the largest size that both ran."]
    if first is speedups[0][0]:
        return [sentence, f"With copies it pays at every size, down to {first.shape_text}."]
    return [sentence, f"With copies it pays from {first.shape_text} up."]


def tally(rows: Sequence[Row]) -> str:
    statuses = group_by(sorted(rows, key=lambda row: (not row.is_ok, row.status)), lambda row: row.status)
    counts = ", ".join(f"{len(same):,} {status}" for status, same in statuses.items())
    return counted(len(rows), "row") + (f": {counts}" if counts else "")


def trust(run: Run) -> str:
    """Whether to believe the figures."""
    if not run.timed:
        return f"{tally(run.rows)}. Nothing was timed."
    settled = sum(row.stopped_by == "interval" for row in run.timed)
    bare = sum(row.ci_low_s is None for row in run.timed)
    clouded = sum(bool(clouds(run, row)) for row in run.timed)
    idle = [name for name, rows in run.experiments.items() if not any(row.is_ok for row in rows)]
    return (
        f"{tally(run.rows)}. Only a result that matched the CPU's reference has a time. "
        f"Of {counted(len(run.timed), 'median')}, {settled:,} settled to within 1%, "
        f"{bare:,} had too few samples for an interval, and {clouded:,} came with a warning."
    ) + f" Nothing was timed in {listing(idle)}." * bool(idle)


def driver_caveats(run: Run) -> list[str]:
    devices = devices_of(run)
    software = [row.place for row in devices if row.is_software]
    lines = [
        f"{row.place}: {caveat(run, row)}" for row in devices if caveat(run, row) and not row.is_software
    ]
    if software:
        verb = "is a software driver" if len(software) == 1 else "are software drivers"
        lines.insert(
            0, f"{listing(software, 4)} {verb} on the CPU: the figures there say nothing of any GPU."
        )
    return lines


def missing_backends(run: Run) -> list[str]:
    return [
        f"No {backend}{'' if name == 'local' else f' on {name}'}: {why}"
        for name, node in run.nodes.items()
        for backend, why in (node.get("unavailable") or {}).items()
    ]
