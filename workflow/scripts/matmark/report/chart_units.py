"""The unit in which a chart shows its values."""

from dataclasses import replace

from matmark.report.charts import WHISKERS, Chart, Mark
from matmark.results.ratios import digits

_FACTORS = {"n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_UNASKED = ("", "k", "M", "G", "T")


def shown_unit(chart: Chart, marks: list[Mark]) -> tuple[float, str]:
    """What to divide the values by, and the name of the result."""
    names = {chart.unit or mark.row.rate_unit for mark in marks if mark.row} or {chart.unit}
    prefix = chart.prefix
    if prefix is None:
        top = 0 if chart.unit else max(mark.value for mark in marks)
        prefix = max((each for each in _UNASKED if _FACTORS[each] <= top), key=_UNASKED.index, default="")
    return _FACTORS[prefix], prefix + (names.pop() if len(names) == 1 else "OP/s")


def in_unit(chart: Chart, unit: str) -> Chart | None:
    """A chart of throughput in a unit such as GFLOP/s, or as times in one such as ms. None if it can take neither."""
    is_time = "/" not in unit
    if chart.unit or (is_time and chart.form in ("roofline", "grid")):
        return None
    if not is_time:
        chart = replace(chart, prefix=unit[0])
    else:
        title, prefix = chart.title.replace("Throughput", "Time"), unit.removesuffix("s").replace("u", "µ")
        chart = replace(chart, title=title, caption=WHISKERS, quantity="Time", unit="s", prefix=prefix)

    def converted(mark: Mark) -> Mark:
        if (row := mark.row) is None:
            return mark
        if is_time:
            interval = (row.ci_low_s, row.ci_high_s) if row.ci_low_s and row.ci_high_s else None
            mark = replace(
                mark, value=row.median_s, interval=interval, ceiling=None, text=row.throughput_text
            )
        factor, name = shown_unit(chart, [mark])
        return replace(
            mark, text=mark.text.replace(row.throughput_text, f"{digits(mark.value / factor)} {name}")
        )

    return replace(chart, panels=[replace(x, marks=list(map(converted, x.marks))) for x in chart.panels])
