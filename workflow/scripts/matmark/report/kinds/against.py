"""Figures that set a device's kernels against something else: the peers, other APIs, the CPU."""

from collections.abc import Hashable

from matmark.report.charts import SIDE, WHISKERS, Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.results.against_cpu import offloads
from matmark.results.grouping import by_case, by_device, by_hardware, fastest, fullest, groups, one_layout
from matmark.results.ratios import Ratio, standings_by_kind, times
from matmark.results.row import Row


def ratios(chosen: Selection) -> Chart:
    def mark(ratio: Ratio) -> Mark:
        label = f"{chosen.label(ratio.row.experiment)}: {chosen.series(ratio.row)}"
        is_tie = ratio.verdict == "tie" and ratio.base.role == "peer"
        text = "≈" * (ratio.interval is None) + ratio.text + ", tie" * is_tie
        return Mark(ratio.row, label, ratio.value, ratio.interval, text=text)

    panels = []
    for on_device in by_device(chosen.timed):
        experiments = groups(on_device, lambda row: row.experiment)
        found = (each for same in experiments for each in standings_by_kind(chosen.run, same))
        panels.append(Panel(chosen.title(on_device[0]), [mark(x.ratios[0]) for x in found if x.ratios]))
    caption = f"Each experiment's best kernels, in its largest case. A bar to the right is a win. {WHISKERS}"
    if any(mark.interval is None for panel in panels for mark in panel.marks):
        caption += " A ratio marked ≈ had too few samples for one."
    return Chart("ratios", "Against the peers", caption, panels, "Speed over the peer", "×", parity=1)


def apis(chosen: Selection) -> Chart:
    def algorithm(row: Row) -> Hashable:
        """Each API has its own names for its matrix units, and so for their kernels."""
        return (row.case, row.role, row.accuracy, row.variant if row.engine != "matrix" else "")

    panels = []
    for same in by_hardware(row for row in chosen.timed if row.is_contender and not row.is_host):
        alike = (list(map(fastest, by_device(each))) for each in groups(same, algorithm))
        if shared := [row for each in alike if len({row.backend for row in each}) > 1 for row in each]:
            case = fullest(by_case(shared))
            marks = [chosen.speed(row, series=f"{chosen.series(row)}, {row.api}") for row in case]
            name = same[0].device_name if same[0].is_gpu else "Software drivers on the CPU"
            name += "" if same[0].node_class == "local" else f" ({same[0].node_class})"
            panels.append(Panel(f"{name}: {case[0].case_text}", marks))
    return Chart("bars", "One algorithm under each API", WHISKERS, panels)


def gpu_cpu(chosen: Selection) -> Chart:
    gpus = [
        offloads(chosen.run, one_layout(same)) for same in by_hardware(x for x in chosen.timed if x.is_gpu)
    ]
    as_lines = all(each.alone.row.is_square for found in gpus for each in found)
    as_lines = as_lines and any(len(found) > 1 for found in gpus)
    panels = []
    for found in filter(None, gpus):
        marks = []
        for each in found:
            for name, ratio in (("kernel alone", each.alone), ("with copies", each.with_copies)):
                if ratio:
                    row, value = ratio.row, ratio.value
                    label = name if as_lines or len(found) == 1 else f"{row.shape_text}, {name}"
                    marks.append(Mark(row, label, value, ratio.interval, row.m, times(value), ink=name))
        first, on_cpu = found[0].alone.row, [each.alone.base for each in found]
        node = "" if first.node_class == "local" else f" ({first.node_class})"
        panels.append(Panel(f"{first.device_name}{node} over {on_cpu[0].device_name}", marks, beside=on_cpu))
    caption = "The fastest full-accuracy code on each side, libraries included. Above 1 the GPU pays."
    return Chart(
        "lines" if as_lines else "ratios", "GPU against CPU", caption, panels, "Speed-up", "×", SIDE, 1
    )
