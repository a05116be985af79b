"""The most that a row could reach, from the probes of its hardware. docs/ceilings.md has the reasons."""

from dataclasses import dataclass

from matmark.report.markup import NONE, Table, listing, shorten
from matmark.report.rows import API_NAMES, Probe, Row, group_by, margin_text
from matmark.report.run import Run
from matmark.units import with_prefix

_ELEMENT_BYTES = {"float16": 2, "bfloat16": 2, "float64": 8}
_ROUGH = 1.2  # an interval's upper end over its lower
_NEAREST_FIRST = {name: place for place, name in enumerate(API_NAMES)}


@dataclass(frozen=True)
class Ceiling:
    throughput: float
    limited_by: str


def unit_text(unit: str) -> str:
    return unit.replace("_", " ").replace("tf32", "TF32")


def roof_text(row: Row) -> str:
    return unit_text(row.bound_by) + ("" if row.products in (None, 1) else f" ÷ {row.products:g}")


def peak(run: Run, row: Row, unit: str) -> float | None:
    """The best of the hardware's APIs, unless all that probed it are further from the hardware than the row's."""
    if row.is_one_thread or (row.is_software and not _cpu_was_probed_whole(run, row)):
        return None
    probes = run.probes.get((row.hardware_key, unit), [])
    own = _NEAREST_FIRST.get(row.backend, 0)
    if row.is_gpu and all(_NEAREST_FIRST.get(each.backend, 0) > own for each in probes):
        return None
    return max((each.throughput for each in probes), default=None)


def _cpu_was_probed_whole(run: Run, row: Row) -> bool:
    """A software driver takes all cores, whatever the run was given."""
    node = run.nodes.get(row.node_class, {})
    cores = [
        each.get("compute_units", 0) for each in node.get("devices") or [] if each.get("backend") == "cpu"
    ]
    return all(count <= node.get("threads", 0) for count in cores)


def arithmetic_roof(run: Run, row: Row) -> float | None:
    rate = peak(run, row, row.bound_by)
    return rate and rate / (row.products or 1)


def memory_rate(run: Run, row: Row) -> float | None:
    """Bytes a second. None where the operands may have stayed in the cache."""
    cache_bytes = run.device_facts(row).get("cache_bytes", 0)
    if not run.config.get("flush_cache", True) and least_bytes(row) <= 2 * cache_bytes:
        return None
    return peak(run, row, "memory_read" if row.op == "gemm" else "memory_copy")


def least_bytes(row: Row) -> int:
    """Each input read once, and the output written once."""
    element_bytes = _ELEMENT_BYTES.get(row.dtype, 4)
    if not row.k:
        return 2 * row.m * row.n * element_bytes
    return (row.m + row.n) * row.k * element_bytes + row.m * row.n * max(4, element_bytes) * (
        1 + bool(row.beta)
    )


def intensity(row: Row) -> float:
    """A product's operations for each byte."""
    return 2 * row.size / least_bytes(row)


def ceiling_of(run: Run, row: Row) -> Ceiling | None:
    memory = memory_rate(run, row)
    if row.op != "gemm":
        return Ceiling(max([memory, *_copy_rates(run, row)]), unit_text("memory_copy")) if memory else None
    if (roof := arithmetic_roof(run, row)) is None:
        return None
    if memory and memory * intensity(row) < roof:
        return Ceiling(memory * intensity(row), unit_text("memory_read"))
    return Ceiling(roof, roof_text(row))


def _copy_rates(run: Run, row: Row) -> list[float]:
    """A processor's memory is noisy enough for the case's own `copy` to beat the probe."""
    return [
        each.throughput
        for each in run.experiments[row.experiment]
        if each.is_ok
        and each.role == "limit"
        and (each.hardware_key, each.case) == (row.hardware_key, row.case)
    ]


def share_text(run: Run, row: Row) -> str:
    if (ceiling := ceiling_of(run, row)) is None:
        return NONE
    share = row.throughput / ceiling.throughput
    return f"{share:.{0 if share >= 0.1 else 1}%}"


def ceiling_text(run: Run, row: Row) -> str:
    ceiling = ceiling_of(run, row)
    return f"{with_prefix(ceiling.throughput, row.unit)} ({ceiling.limited_by})" if ceiling else NONE


def ceilings_table(run: Run) -> Table:
    cells = []
    for (_, unit), probes in run.probes.items():
        best, *others = sorted(probes, key=lambda probe: -probe.throughput)
        also = "; ".join(f"{each.place} {each.throughput_text}" for each in others) or NONE
        measured = [best.throughput_text, margin_text(best), also, shorten(best.warnings, 160) or NONE]
        cells.append([best.place, unit_text(unit), *measured])
    columns = ["Device", "Unit", "Peak", "95%", "Under its other APIs", "Warnings"]
    note = (
        "Each peak is measured by a verified probe, on random data. A kernel's ceiling is its unit's peak over "
        "the products that it needs for one, or what memory can feed, if that is less."
    )
    return Table("The hardware's ceilings", columns, cells, "llrrll", note)


def failed_probes(run: Run) -> list[str]:
    """A sentence for each way in which probes have failed."""

    def sentence(same: list[Probe]) -> str:
        first, units = same[0], listing(unit_text(each.ceiling) for each in same)
        return f"The probe of {units} on {first.place} gave no ceiling ({first.status}): {shorten(first.reason, 200)}"

    failed = (probe for probe in run.ceilings if probe.has_failed)
    return list(map(sentence, group_by(failed, lambda probe: (probe.place, probe.status)).values()))


def doubtful_probes(run: Run) -> list[str]:
    """A sentence for each device whose ceilings are known too roughly for the shares to be taken as they stand."""
    peaks = (max(probes, key=lambda probe: probe.throughput) for probes in run.probes.values())
    rough = (each for each in peaks if not each.ci_low_s or (each.ci_high_s or 0) > _ROUGH * each.ci_low_s)

    def described(probe: Probe) -> str:
        return f"{unit_text(probe.ceiling)} ({margin_text(probe) if probe.ci_low_s else 'too few samples'})"

    return [
        f"On {place}, shares of a ceiling are rough, since these peaks are: {listing(map(described, same))}."
        for place, same in group_by(rough, lambda probe: probe.place).items()
    ]
