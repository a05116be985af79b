"""Headline figures as LaTeX macros, so that a paper's text follows its data."""

import re

from matmark.report.wording import study_name
from matmark.results.grouping import by_device, group_by
from matmark.results.ratios import digits, ratios_of, standing
from matmark.results.run import Run
from matmark.results.table import latex_text
from matmark.units import format_seconds

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def macros_text(run: Run) -> str:
    lines = [f"% The best kernel of each experiment and device in the run {latex_text(run.name)}."]
    stems: set[str] = set()
    for experiment, rows in group_by(run.rows, study_name).items():
        for best in filter(None, (standing(run, same) for same in by_device(rows))):
            row = best.row
            stem = f"mm{_letters(experiment)}{_letters(row.place)}"
            while stem in stems:
                stem += "X"
            stems.add(stem)
            values = {
                "Device": row.device_name,
                "Kernel": row.series,
                "Shape": row.shape_text,
                "Time": format_seconds(row.median_s),
                "Throughput": row.throughput_text,
            }
            if best.ratios:
                ratio, spread = best.ratios[0], best.spreads[0]
                values |= {"Peer": ratio.base_name, "Ratio": digits(ratio.value)}
                values |= {"Interval": ratio.interval_text}
                values |= {"Mean": digits(spread.value), "Lowest": digits(spread.worst.value)}
                values |= {"Highest": digits(spread.best.value)}
            for ratio in ratios_of(run, row):
                values.setdefault(f"Over{_letters(ratio.base_name)}", digits(ratio.value))
            lines += ["", f"% {latex_text(experiment)} on {latex_text(row.place)}"]
            lines += [
                f"\\newcommand{{\\{stem}{name}}}{{{latex_text(text)}}}" for name, text in values.items()
            ]
    return "\n".join(lines) + "\n"


def _letters(text: str) -> str:
    """A macro's name has letters alone: `u32_matmul` becomes UThreeTwoMatmul."""
    words = re.findall(r"[A-Za-z]+|[0-9]", text.replace("'s ", " "))
    return "".join(_DIGITS[int(word)] if word.isdigit() else word.capitalize() for word in words)
