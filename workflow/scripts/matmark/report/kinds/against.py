"""Figures that set a device's kernels against something else: other APIs, and the CPU."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from matmark.report.charts import SIDE, WHISKERS, Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.report.wording import brief_case, work_name
from matmark.results.against_cpu import offloads
from matmark.results.grouping import by_case, by_device, by_hardware, fastest, fullest, groups, one_per_shape
from matmark.results.ratios import times
from matmark.results.row import Row

_MOST_CASES_AS_BARS = 8


def _by_hardware_and_study(rows: Iterable[Row]) -> list[list[Row]]:
    return [x for same in by_hardware(rows) for x in groups(same, lambda row: (row.experiment, row.dtypes))]


def _on_its_node(name: str, row: Row) -> str:
    return name if row.node_class == "local" else f"{name} ({row.node_class})"


def apis(chosen: Selection) -> Chart:
    def algorithm(row: Row) -> Hashable:
        """Each API has its own names for its matrix units, and so for their kernels."""
        return (row.case, row.role, row.accuracy, row.variant if row.engine != "matrix" else "")

    panels = []
    for same in _by_hardware_and_study(row for row in chosen.timed if row.is_contender and not row.is_host):
        alike = (list(map(fastest, by_device(each))) for each in groups(same, algorithm))
        if shared := [row for each in alike if len({row.backend for row in each}) > 1 for row in each]:
            case = fullest(by_case(shared))
            marks = [chosen.speed(row, series=f"{chosen.variant(row)}, {row.api}") for row in case]
            name = same[0].device_name if same[0].is_gpu else "Software drivers on the CPU"
            panels.append(Panel(f"{_on_its_node(name, case[0])}: {case[0].case_text}", marks))
    return Chart("bars", "One algorithm under each API", WHISKERS, panels)


def gpu_cpu(chosen: Selection) -> Chart:
    studies = _by_hardware_and_study(row for row in chosen.timed if row.is_gpu)
    gpus = list(filter(None, (offloads(chosen.run, one_per_shape(same)) for same in studies)))
    rows, most = [each.alone.row for found in gpus for each in found], max(map(len, gpus), default=0)
    as_lines = most > 1 and all(row.is_square and row.batch == 1 for row in rows)
    as_bars = not as_lines and most <= _MOST_CASES_AS_BARS
    panels = []
    for found in gpus:
        marks = []
        for each in found:
            for name, ratio in (("kernel alone", each.alone), ("with copies", each.with_copies)):
                if ratio:
                    row, value = ratio.row, ratio.value
                    label = f"{brief_case(row)}, {name}" if as_bars and len(found) > 1 else name
                    at = row.m if as_lines else row.work
                    marks.append(Mark(row, label, value, ratio.interval, at, times(value), ink=name))
        first, on_cpu = found[0].alone.row, [each.alone.base for each in found]
        title = f"{_on_its_node(first.device_name, first)} over {on_cpu[0].device_name}"
        panels.append(
            Panel(": ".join(filter(None, [title, chosen.which_study(first)])), marks, beside=on_cpu)
        )
    caption = "The fastest full-accuracy code on each side, libraries included. Above 1 the GPU pays."
    chart = Chart("ratios", "GPU against CPU", caption, panels, "Speed-up", "×", parity=1)
    if as_bars:
        return chart
    return (
        replace(chart, form="lines", across=SIDE)
        if as_lines
        else replace(chart, form="scatter", across=work_name(rows))
    )
