"""The report's tables, as cells of text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from matmark.report.ceilings import ceiling_text, share_text
from matmark.report.markup import NONE, Table, listing, shorten
from matmark.report.ratios import Ratio, main_ratios, runners_up, standing, times
from matmark.report.rows import LADDER, Row, by_case, by_device, distinct, fastest, group_by, margin_text
from matmark.report.run import Run, devices_of
from matmark.report.speedups import textbook_races
from matmark.units import format_seconds

RATIO_NOTE = (
    "A ratio above 1 is a win and one below 1 a loss. The peer is the fastest library of the kernel's own "
    "accuracy class on its device or, where the device has none, under the same hardware's native API."
)
_VALUES_IN_WORDS = {"full": "over the whole range", "files": "from files"}
_SHARE, _PEER_ERROR = "Of its ceiling", "Peer's error"
_SIDE_BRANCHES = ("tiled_managed",)  # no later rung builds on these


def values_text(rows: Iterable[Row]) -> str:
    return listing(_VALUES_IN_WORDS.get(row.values, row.values) for row in rows)


def shapes_text(rows: Sequence[Row]) -> str:
    shapes = distinct(row.shape_text for row in sorted(rows, key=lambda row: row.size))
    return listing(shapes) if len(shapes) <= 4 else f"{len(shapes)} shapes from {shapes[0]} to {shapes[-1]}"


def describe(rows: Sequence[Row], with_shapes: bool = True) -> str:
    """What was computed: op, dtype, shapes and values."""
    first = rows[0]
    words = [
        f"{listing(row.dtype for row in rows)} {listing(row.op for row in rows)}",
        *[shapes_text(rows)] * with_shapes,
        f"values {values_text(rows)}",
    ]
    if first.op == "gemm":
        if len(layouts := distinct(row.layout for row in rows)) > 1 or first.layout != "rrr":
            words.append(f"layout {first.layout}" if len(layouts) == 1 else f"{len(layouts)} layouts")
        if first.alpha not in (None, 1) or first.beta:
            words.append(f"alpha {first.alpha or 0:g}, beta {first.beta or 0:g}")
    return ", ".join(words)


def error_text(row: Row) -> str:
    if row.accuracy == "exact" or row.error is None:
        return row.accuracy or NONE
    return f"{row.error:.3g} ({row.accuracy})"


def ratio_text(ratio: Ratio) -> str:
    return ratio.text + (" (less accurate)" if ratio.base.is_reduced and not ratio.row.is_reduced else "")


def _ratio_cells(ratios: list[Ratio]) -> list[str]:
    if not ratios:
        return [NONE] * 4
    first, others = ratios[0], "; ".join(map(ratio_text, ratios[1:])) or NONE
    return [ratio_text(first), first.interval_text, first.verdict if first.interval else NONE, others]


def best_table(run: Run, rows: Sequence[Row], leaders_only: bool = False) -> Table:
    """Each device's best kernel in each case, and the best of each kind that it hides."""
    cells = []
    for on_device in by_device(rows):
        for case in by_case(on_device):
            if leader := standing(run, case):
                for each in [leader] if leaders_only else [leader, *runners_up(run, case, leader)]:
                    row = each.row
                    measured = [row.series, row.throughput_text, share_text(run, row), error_text(row)]
                    measured.append(_peer_error_text(each.headline))
                    cells.append([row.place, row.case_text, *measured, *_ratio_cells(each.ratios)])
    columns = ["Device", "Case", "Kernel", "Throughput", _SHARE, "Error", _PEER_ERROR]
    columns += ["Ratio", "Interval", "Verdict", "Also"]
    note = RATIO_NOTE
    if len({(place, case) for place, case, *_ in cells}) < len(cells):
        note += (
            " Below a case's best kernel is the best of each other kind, such as that without matrix units."
        )
    table = Table("The best kernels", columns, cells, "lllrrrrllll", note)
    return without_empty(table, _SHARE, _PEER_ERROR)


def _peer_error_text(ratio: Ratio | None) -> str:
    has_one = ratio and ratio.base.error is not None and ratio.base.accuracy != "exact"
    return f"{ratio.base.error:.3g}" if ratio and has_one else NONE


def without_empty(table: Table, *optional: str) -> Table:
    """Leaves out those of the optional columns that hold nothing."""
    kept = [
        index
        for index, name in enumerate(table.columns)
        if name not in optional or any(row[index] != NONE for row in table.rows)
    ]
    columns, align, *rows = ([each[at] for at in kept] for each in (table.columns, table.align, *table.rows))
    return replace(table, columns=columns, rows=rows, align="".join(align))


def full_table(run: Run, rows: Sequence[Row]) -> Table:
    cells = []
    for row in (row for on_device in by_device(rows) for row in on_device):
        measured = [NONE] * 6
        if row.is_ok:
            ratios = main_ratios(run, row)
            measured = [format_seconds(row.median_s), margin_text(row), str(row.samples or NONE)]
            measured += [row.throughput_text, error_text(row), ratio_text(ratios[0]) if ratios else NONE]
        note = shorten(row.reason or "; ".join(clouds(run, row)), 160)
        cells.append([row.place, row.case_text, row.series, row.status, *measured, note])
    columns = ["Device", "Case", "Variant", "Status", "Median", "95%", "Samples", "Throughput", "Error"]
    return Table("Every row", [*columns, "Ratio", "Note"], cells, "llllrrrrrll")


def caveat(run: Run, row: Row) -> str:
    """What the manifest holds against the row's driver."""
    return str(run.device_facts(row).get("caveat") or "")


def clouds(run: Run, row: Row) -> list[str]:
    """A row's warnings but for its driver's caveat, which is said once for all its rows."""
    return [part for part in row.warnings.replace(caveat(run, row), "").split("; ") if part]


def textbook_table(run: Run, rows: Sequence[Row]) -> Table:
    def seconds(row: Row | None) -> str:
        return format_seconds(row.median_s) if row else NONE

    def speedup(row: Row | None, base: Row | None) -> str:
        return times(Ratio(row, base).value) if row and base else NONE

    cells, races = [], list(textbook_races(run, rows))
    for race in races:
        a, b, c, best = race.row, race.all_cores, race.one_core, race.best_cpu
        fair = f"{speedup(a, best)} {best.series}" if best else NONE
        speedups = [speedup(a, b), speedup(a, c), speedup(b, c), fair]
        cells.append([a.case_text, a.place, a.series, seconds(a), seconds(b), seconds(c), *speedups])
    counts = {race.all_cores.threads for race in races if race.all_cores}
    threads = counts.pop() if len(counts) == 1 else "all"
    columns = [
        "Case",
        "Device",
        "Kernel",
        "(a) device",
        f"(b) {threads} threads",
        "(c) one core",
        "b/a",
        "c/a",
        "c/b",
    ]
    note = (
        "(b) and (c) are the textbook loop on the CPU, which flatters any device. "
        "The speed-up over the best CPU code is the fair one."
    )
    return Table("Against the CPU", [*columns, "Fair: over the best CPU code"], cells, "lllrrrrrrl", note)


def ladder_table(run: Run, rows: Iterable[Row]) -> Table:
    """Each kernel's gain over the rung before it, in the largest case that both ran, and its share of its ceiling."""
    cells = []
    for on_device in by_device(row for row in rows if row.is_ok and not row.is_one_thread):
        variants = group_by((row for row in on_device if row.role == "own"), lambda row: row.variant)
        below: list[Row] = []
        for variant in (name for name in LADDER if name in variants):
            before = {same[0].case: fastest(same) for same in by_case(below)}
            best = [fastest(same) for same in by_case(variants[variant])]
            row = max(best, key=lambda row: (row.case in before, row.size))
            base = before.get(row.case)
            gain = Ratio(row, base).text if base and not row.is_reduced else NONE
            ratios = main_ratios(run, row)
            against = ratio_text(ratios[0]) if ratios else NONE
            reached = [against, share_text(run, row), ceiling_text(run, row)]
            cells.append([row.place, row.series, row.case_text, row.throughput_text, gain, *reached])
            if variant not in _SIDE_BRANCHES:
                below = variants[variant]
    columns = [
        "Device",
        "Rung",
        "Case",
        "Throughput",
        "Gain over the rung before",
        "Ratio",
        _SHARE,
        "Ceiling",
    ]
    note = "Each gain is taken in the largest case that both rungs ran."
    table = Table("The ladder", columns, cells if len(cells) > 1 else [], "lllrllrl", note)
    return without_empty(table, _SHARE, "Ceiling")


def machine_table(run: Run) -> Table:
    cells = []
    for row in devices_of(run):
        device = run.device_facts(row)
        libraries = ", ".join(f"{name} {version}" for name, version in device.get("libraries", {}).items())
        versions = [device.get("api_version"), device.get("driver_version"), libraries]
        kind = "software driver" if row.is_software else row.device_kind
        cells.append([row.place, row.device, kind, *(str(text or NONE) for text in versions)])
    return Table("Devices", ["Device", "Name", "Kind", "API", "Driver", "Libraries"], cells, "llllll")


def provenance(run: Run) -> list[tuple[str, str]]:
    manifest = run.manifest
    commit = str(manifest.get("commit") or "none")
    if manifest.get("uncommitted_changes"):
        commit += ", with uncommitted changes"
    facts = [("Measured", str(manifest.get("created", NONE))), ("Commit", commit)]
    facts.append(("matmark", str(manifest.get("matmark_version", NONE))))
    for name, node in run.nodes.items():
        machine = f"{node.get('processor')}, {node.get('threads')} threads; {node.get('system')}"
        facts.append(("Machine" if name == "local" else f"Nodes {name}", machine))
    return facts
