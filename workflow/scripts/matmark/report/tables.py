"""The tables beside each experiment, and those of the machine."""

from collections.abc import Iterator

from matmark.report import overview
from matmark.report.wording import margin_text, percent
from matmark.results.against_cpu import Offload, break_even_text, offloads, textbook_races
from matmark.results.ceilings import row_ceiling, unit_text
from matmark.results.grouping import best_settings, by_case, by_device, by_hardware, groups, series_order
from matmark.results.ratios import (
    Ratio,
    main_ratios,
    standing,
    standings_by_kind,
    times,
)
from matmark.results.row import Row
from matmark.results.run import Run
from matmark.results.table import NONE, Line, Quantity, Table, table_of
from matmark.text import shorten
from matmark.units import format_seconds, with_prefix


def _where(row: Row) -> Line:
    return {"Device": row.place, "Case": row.case_text, "Variant": row.series}


def _speed(run: Run, row: Row) -> Line:
    ceiling = row_ceiling(run, row)
    share = Quantity(percent(row.throughput / ceiling.throughput)) if ceiling else None
    return {"Throughput": Quantity(row.throughput_text), "Of its ceiling": share}


def _seconds(row: Row | None) -> Quantity | None:
    return Quantity(format_seconds(row.median_s)) if row else None


def _speedup(row: Row | None, base: Row | None) -> Quantity | None:
    return Quantity(times(Ratio(row, base).value)) if row and base else None


def _error(row: Row) -> Quantity:
    is_exact = row.accuracy == "exact" or row.error is None
    return Quantity(row.accuracy if is_exact else f"{row.error:.3g} ({row.accuracy})")


def _headline(run: Run, row: Row) -> str | None:
    return next((ratio.text for ratio in main_ratios(run, row)), None)


def kernels_table(run: Run, rows: list[Row]) -> Table:
    kernels = sorted((row for row in rows if row.is_contender and not row.is_one_thread), key=series_order)
    found = filter(None, (standing(run, same) for same in by_device(kernels, lambda x: (x.dtype, x.series))))
    lines = ({"Device": best.row.place, **overview.standing_cells(run, best)} for best in found)
    return table_of("Each kernel over all cases", lines if len(by_case(rows)) > 1 else [], overview.NOTE)


def best_table(run: Run, rows: list[Row]) -> Table:
    def line(row: Row, ratios: list[Ratio]) -> Line:
        cells = {**_where(row), **_speed(run, row), "Error": _error(row)}
        if not ratios:
            return cells
        first, others = ratios[0], "; ".join(each.text for each in ratios[1:])
        cells |= {"Peer's error": None if first.base.accuracy == "exact" else _error(first.base)}
        cells |= {"Ratio": first.text, "Interval": first.interval_text}
        return cells | {"Verdict": first.interval and first.verdict, "Also": others}

    found = (x for same in by_device(rows) for case in by_case(same) for x in standings_by_kind(run, case))
    note = "Below a case's best kernel is the best of each other kind, such as that without matrix units."
    return table_of("The best kernels in each case", (line(each.row, each.ratios) for each in found), note)


def full_table(run: Run, rows: list[Row]) -> Table:
    def line(row: Row) -> Line:
        cells = {**_where(row), "Status": row.status}
        if row.is_ok:
            cells |= {"Median": _seconds(row), "95%": Quantity(margin_text(row))}
            cells |= {"Samples": Quantity(row.samples or NONE), "Throughput": Quantity(row.throughput_text)}
            cells |= {"Error": _error(row), "Ratio": _headline(run, row)}
        return cells | {"Note": shorten(row.reason or "; ".join(run.warnings(row)), 160)}

    return table_of("Every row", (line(row) for same in by_device(rows) for row in same))


def textbook_table(run: Run, rows: list[Row]) -> Table:
    races = list(textbook_races(run, rows))
    counts = {race.all_cores.threads for race in races if race.all_cores}
    threads = counts.pop() if len(counts) == 1 else "all"
    lines = []
    for race in races:
        a, b, c = race.row, race.all_cores, race.one_core
        cells = {**_where(a), "(a) device": _seconds(a), f"(b) {threads} threads": _seconds(b)}
        cells |= {
            "(c) one core": _seconds(c),
            "b/a": _speedup(a, b),
            "c/a": _speedup(a, c),
            "c/b": _speedup(b, c),
        }
        lines.append(cells | {"Fair: over the best CPU code": Ratio(a, race.best_cpu).text})
    note = (
        "(b) and (c) are the textbook loop on the CPU, which flatters any device. "
        "The speed-up over the best CPU code is the fair one."
    )
    return table_of("Against the CPU", lines, note)


def offload_table(run: Run, rows: list[Row]) -> Table:
    def line(each: Offload) -> Line:
        row, base, home = each.alone.row, each.alone.base, each.with_copies
        cells = {**_where(row), "Best on the CPU": base.series, "Alone": _speedup(row, base)}
        if home is None:
            return cells
        return cells | {
            "With copies": Quantity(times(home.value)),
            "By": f"{home.row.series} on {home.row.place}",
        }

    gpus = [offloads(run, same) for same in by_hardware(rows)]
    lines = (line(each) for found in gpus for each in found)
    return table_of("Whether the GPU pays", lines, " ".join(filter(None, map(break_even_text, gpus))))


def ladder_table(run: Run, rows: list[Row]) -> Table:
    rungs = (x for x in rows if x.is_ok and not x.is_one_thread and (x.below or x.is_first_rung))
    lines = [line for same in by_device(rungs, lambda row: row.dtype) for line in _ladder_lines(run, same)]
    note = "A gain is over the nearest rung below that ran, in the largest case that both ran."
    return table_of("The ladder", lines if len(lines) > 1 else [], note)


def _ladder_lines(run: Run, rows: list[Row]) -> Iterator[Line]:
    rungs = {
        same[0].variant: {row.case: row for row in same}
        for same in groups(sorted(best_settings(rows), key=series_order), lambda row: row.variant)
    }
    for cases in rungs.values():
        below = next((rungs[name] for name in next(iter(cases.values())).below if name in rungs), {})
        row = max(cases.values(), key=lambda row: (row.case in below, row.size))
        gain = Ratio(row, below[row.case]).text if row.case in below and not row.is_reduced else None
        ceiling = row_ceiling(run, row)
        limit = f"{with_prefix(ceiling.throughput, row.unit)} ({ceiling.set_by})" if ceiling else None
        ratios = {"Gain": gain, "Ratio": _headline(run, row)}
        yield {**_where(row), **ratios, **_speed(run, row), "Ceiling": limit}


def ceilings_table(run: Run) -> Table:
    def line(probes: list[Row]) -> Line:
        best, *others = sorted(probes, key=lambda row: -row.throughput)
        return {
            "Device": best.place,
            "Unit": unit_text(best.ceiling),
            "Ceiling": Quantity(best.throughput_text),
            "95%": Quantity(margin_text(best)),
            "Under its other APIs": "; ".join(f"{each.place} {each.throughput_text}" for each in others),
            "Warnings": shorten(best.warnings, 160),
        }

    note = (
        "Each is measured by a verified probe, on random data. A kernel's ceiling is its unit's, divided by "
        "the products that it needs for one. If memory can feed less than that, memory's counts."
    )
    return table_of("The hardware's ceilings", map(line, run.probes.values()), note)


def devices_table(run: Run) -> Table:
    def line(row: Row) -> Line:
        facts = run.device_facts(row)
        libraries = (f"{name} {version}" for name, version in facts.get("libraries", {}).items())
        return {
            "Device": row.place,
            "Name": row.device,
            "Kind": "software driver" if row.is_software else row.device_kind,
            "API": facts.get("api_version"),
            "Driver": facts.get("driver_version"),
            "Libraries": ", ".join(libraries),
        }

    return table_of("Devices", map(line, run.devices))
