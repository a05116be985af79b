"""The tables of docs/results.md: one for each published run, and two of all runs together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from matmark.report import quantities
from matmark.report.overview import Finding, finding_cells, findings
from matmark.report.wording import percent, study_name
from matmark.results.ceilings import row_ceiling, unit_text
from matmark.results.grouping import distinct, groups, series_order
from matmark.results.ratios import digits, standing
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.results.table import Line, Table, table_of
from matmark.text import listing


def run_table(run: Run) -> Table:
    measured = (each for each in findings(run, run.rows) if not each.rows[0].is_software)
    found = [line for each in measured if each.best and each.best.spreads for line in _lines(run, each)]
    table = table_of("", found)
    return table.without("Device") if len({line["Device"] for line in found}) == 1 else table


def _lines(run: Run, finding: Finding) -> Iterator[Line]:
    """`auto` keeps to full accuracy, so a truncating 16-bit kernel beside it gets a line of its own."""
    yield _line(run, finding)
    truncating = [row for row in finding.rows if row.accuracy == "half" and row.is_ok]
    if truncating and finding.best and not any(row.accuracy == "half" for row in finding.best.winners):
        yield _line(run, Finding(truncating, standing(run, truncating)))


def _line(run: Run, finding: Finding) -> Line:
    cells, row, best = finding_cells(run, finding), finding.rows[0], finding.best
    line = {"Experiment": study_name(row), "Device": row.place, "Cases": cells.get("Cases")}
    line |= {"Speed-up": "; ".join(filter(None, map(cells.get, ("Speed-up", "Also"))))}
    line |= {name: cells.get(name) for name in ("Median", "Best", "Worst", "Kernel", "Near our best")}
    line["Best"] = (line["Best"] or "").partition(" at ")[0]
    if best:
        if chosen := Counter(each.kernel for each in best.winners if each.is_auto):
            line["Kernel"] = f"auto: {', '.join(name for name, _ in chosen.most_common())}"
        line["Top speed"] = max(best.winners, key=lambda each: each.throughput).throughput_text
        shares = sorted(filter(None, (_share(run, each) for each in best.winners)))
        line["Of the ceiling"] = " to ".join(distinct(map(percent, shares[:1] + shares[-1:])))
    return line | {"Doubts": cells.get("Doubts")}


def _share(run: Run, row: Row) -> float | None:
    ceiling = row_ceiling(run, row)
    return row.throughput / ceiling.throughput if ceiling else None


def _share_text(run: Run, row: Row) -> str:
    return f" ({percent(share)})" if (share := _share(run, row)) else ""


def lacks_strong_integer_peer(run: Run) -> bool:
    engines = {
        row.engine for row in run.timed if row.role == "peer" and row.is_gpu and row.is_integer_product
    }
    return bool(engines) and "matrix" not in engines


def kernels_table(runs: Sequence[Run]) -> Table:
    """Each kernel at its fastest, in any run. What `auto` chose counts as that kernel's."""
    peers = {row.variant for run in runs for row in run.rows if row.role == "peer"}
    found = [
        (run, row)
        for run in runs
        for row in run.timed
        if row.role == "own" and not (row.is_software or row.is_one_thread or row.kernel in peers)
    ]

    def work(row: Row) -> str:
        return row.dtypes.partition(" mod ")[0] + " mod p" * bool(row.modulus) if row.k else row.op

    def line(same: list[tuple[Run, Row]]) -> Line:
        # A rung's number holds only within its run.
        in_order = sorted(same, key=lambda each: (each[1].is_auto, len(each[1].below), series_order(each[1])))
        kernels = groups(in_order, lambda each: each[1].kernel)
        tops = [max(rows, key=lambda each: each[1].throughput) for rows in kernels]
        row = max((row for _, row in tops), key=lambda each: each.throughput)
        prefix, factor = ("T", 1e12) if row.throughput >= 1e12 else ("G", 1e9)
        speeds = (f"{x.kernel} {digits(x.throughput / factor)}{_share_text(run, x)}" for run, x in tops)
        place = {"Device": f"{row.device_name}, {row.api}", "Work": work(row)}
        return place | {"Unit": prefix + row.rate_unit, "Kernels": "; ".join(speeds)}

    devices = groups(found, lambda each: (each[1].device_name, each[1].backend))
    return table_of("", (line(x) for same in devices for x in groups(same, lambda each: work(each[1]))))


def ceilings_table(runs: Sequence[Run]) -> Table:
    """Each unit's highest, under any API and in any run."""

    def line(probes: list[Row]) -> Line:
        units = groups(
            sorted(probes, key=lambda row: (row.ceiling, -row.throughput)), lambda row: row.ceiling
        )
        rates = (f"{unit_text(best.ceiling)} {quantities.throughput(best)}" for best, *_ in units)
        return {"Device": probes[0].device_name, "Ceilings": "; ".join(rates)}

    probes = (row for run in runs for row in run.ceilings if row.is_ok and not row.is_software)
    return table_of("", map(line, groups(probes, lambda row: row.device_name)))


def length_s(run: Run) -> int | None:
    """From the command to the tables. None unless that command measured every row."""
    started = run.manifest.get("started")
    if not started or any(row.measured_at < started for row in run.timed):
        return None
    return round(
        (datetime.fromisoformat(run.manifest["created"]) - datetime.fromisoformat(started)).total_seconds()
    )


def hardware_text(run: Run) -> str:
    gpus = {
        row.hardware_key: f"{row.device_name} (driver {run.device_facts(row).get('driver_version')})"
        for row in reversed(run.devices)
        if row.is_gpu
    }
    processors = (f"{node.get('threads')} threads of {node.get('processor')}" for node in run.nodes.values())
    return listing([*gpus.values(), *processors])
