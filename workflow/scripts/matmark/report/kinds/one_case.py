"""Figures that set variants side by side in one case: the largest that the most of them ran."""

from dataclasses import replace

from matmark.report.charts import WHISKERS, Chart, Mark, Panel
from matmark.report.selection import Selection
from matmark.report.wording import percent
from matmark.results.ceilings import row_ceiling
from matmark.results.grouping import best_settings, by_case, fullest, natural
from matmark.results.ratios import Ratio, peers_of
from matmark.results.row import Row


def _panel(chosen: Selection, row: Row, marks: list[Mark]) -> Panel:
    untimed = [x for x in chosen.rows if not x.is_ok and (x.case, x.device_key) == (row.case, row.device_key)]
    return Panel(chosen.case_title(row), marks, missing=untimed)


def ladder(chosen: Selection) -> Chart:
    def mark(row: Row, suffix: str = "") -> Mark:
        plain = chosen.speed(row, series=chosen.variant(row) + suffix)
        if (ceiling := row_ceiling(chosen.run, row)) is None:
            return plain
        text = f"{plain.text}, {percent(row.throughput / ceiling.throughput)}"
        return replace(plain, ceiling=ceiling.throughput, text=text)

    panels = []
    for same in chosen.by_study(chosen.timed):
        case = fullest(by_case(best_settings(same)))
        marks = [*map(mark, case), *(mark(row, f" ({row.api})") for row in chosen.native_peers(case[0]))]
        panels.append(_panel(chosen, case[0], marks))
    caption = WHISKERS
    if len({row.case for row in chosen.timed}) > 1:
        caption = f"Each device is shown in the largest case that the most variants ran. {caption}"
    if any(mark.ceiling for panel in panels for mark in panel.marks):
        caption += " A pale bar ends at the variant's ceiling, and the percentage is its share of that."
    return Chart("bars", "The ladder, beside the peers", caption, panels)


def copy_share(chosen: Selection) -> Chart:
    def copy_beside(row: Row) -> Row | None:
        return next((each for each in peers_of(chosen.run, row) if each.role == "limit"), None)

    def mark(row: Row) -> Mark:
        share = Ratio(row, copy_beside(row) or row)
        ends = share.interval if share.base is not row else None
        text = f"{percent(share.value)}, {row.throughput_text}"
        return Mark(
            row, chosen.variant(row), 100 * share.value, ends and (100 * ends[0], 100 * ends[1]), text=text
        )

    cases = [
        fullest(by_case(best_settings(same))) for same in chosen.by_study(filter(copy_beside, chosen.timed))
    ]
    panels = [_panel(chosen, case[0], list(map(mark, case))) for case in cases]
    caption = f"A copy moves the same bytes without reordering them. {WHISKERS}"
    return Chart(
        "bars", "Speed as a share of a copy's", caption, panels, "Share of copy speed", "%", parity=100
    )


def sweep(chosen: Selection) -> Chart:
    def setting(row: Row) -> str:
        return row.series.removeprefix(row.variant).removeprefix(", ")

    panels, has_levels = [], False
    for same in chosen.by_study(row for row in chosen.timed if not row.is_one_thread):
        if swept := list(filter(setting, same)):
            case = fullest(by_case(swept))
            settings = sorted(set(map(setting, case)), key=natural)
            level = [row for row in same if row.case == case[0].case and not setting(row)]
            has_levels = has_levels or bool(level)
            points = [(row, at) for at in settings for row in case if setting(row) == at]
            points += [(row, at) for row in level for at in settings]
            marks = [chosen.speed(row, at, chosen.label(row.variant)) for row, at in points]
            panels.append(Panel(chosen.case_title(case[0]), marks))
    caption = "A level line is a variant that has no such parameter. " * has_levels + WHISKERS
    return Chart("profile", "The parameter sweep", caption, panels, across="Parameters")


def error(chosen: Selection) -> Chart:
    panels = []
    rounding = (x for x in chosen.timed if x.error and x.accuracy != "exact" and not x.is_one_thread)
    for same in chosen.by_study(rounding):
        case = fullest(by_case(same))
        shown = [*case, *chosen.native_peers(case[0], with_reduced=True)]
        marks = [chosen.speed(row, row.error) for row in shown if row.error]
        if len({mark.at for mark in marks}) > 1:
            panels.append(Panel(chosen.case_title(case[0]), marks))
    caption = "Up and to the left is better. The error is relative to |A|·|B|, against float64 on the CPU."
    return Chart(
        "scatter", "Speed against error", caption, panels, across="Largest error (units of roundoff)"
    )
