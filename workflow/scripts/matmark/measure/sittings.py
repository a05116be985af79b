"""One row's samples, taken in several sittings that lie apart in time.

A processor shares its cores, caches and memory with the rest of the machine, whose state changes from one
second to the next. Samples in a row all see one state, and so agree far better than two runs do.
"""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from matmark.catalog.device import Device
from matmark.measure.conditions import STALLED
from matmark.measure.loop import Timing
from matmark.measure.outcome import Outcome
from matmark.measure.stopping import LEAST_FOR_AN_INTERVAL, StoppingRule, is_settled

_ACROSS_SITTINGS = StoppingRule(least_rounds=4)
_LONGEST_CPU_WARM_UP_S = 0.1  # its clock settles in milliseconds, and what changes later is noise


def sittings_on(device: Device, wanted: int | None) -> int:
    """None leaves it to the device. A GPU's runs agree well, and each sitting would start its driver anew."""
    return wanted or (LEAST_FOR_AN_INTERVAL if device.kind == "cpu" else 1)


@dataclass(frozen=True)
class Schedule:
    sample_s: float
    sittings: int  # at most

    def for_launch(self, predicted_s: float) -> "Schedule":
        """A launch that is too slow to get an interval has nothing to gain."""
        return replace(self, sittings=1) if predicted_s * LEAST_FOR_AN_INTERVAL > self.sample_s else self

    def rule(self, device: Device) -> StoppingRule:
        if self.sittings == 1:
            return StoppingRule(self.sample_s)
        # Each uses up its share, since the one with the fewest samples sets their number.
        # A GPU needs its whole warm-up every time.
        warm_up_s = self.sample_s / 2
        if device.kind == "cpu":
            warm_up_s = min(warm_up_s / self.sittings, _LONGEST_CPU_WARM_UP_S)
        least = math.ceil(LEAST_FOR_AN_INTERVAL / self.sittings)
        return StoppingRule(
            self.sample_s / self.sittings,
            margin=0,
            warm_up_s=warm_up_s,
            least_samples=least,
            sittings=self.sittings,
        )

    def conclude(self, outcomes: Sequence[Outcome]) -> Outcome | None:
        """The row's outcome from its sittings so far, or None if it needs another."""
        if not outcomes or outcomes[-1].status != "ok" or self.sittings == 1:
            return outcomes[-1] if outcomes else None
        timings = [outcome.timing for outcome in outcomes if outcome.timing]
        timing = _joined(timings)
        settled = is_settled(timing.rounds, _ACROSS_SITTINGS, timing.resolution_s)
        spent_s = sum(sum(_samples_s(each)) for each in timings)
        is_out_of_time = spent_s + min(timing.rounds[-1]) > self.sample_s
        is_owed_samples = len(_samples_s(timing)) < LEAST_FOR_AN_INTERVAL and self._may_be_short(timings)
        if not (settled or (is_out_of_time and not is_owed_samples) or len(outcomes) >= self.sittings):
            return None
        return replace(
            outcomes[0],
            error=max(outcome.error or 0.0 for outcome in outcomes),
            timing=replace(timing, stopped_by="interval" if settled else "time_limit"),
        )

    def _may_be_short(self, timings: Sequence[Timing]) -> bool:
        """Whether six launches may fit sample_s. Otherwise one stall could end a row, and become its median."""
        fastest_s = min(min(each.first_launch_s, *_samples_s(each)) for each in timings)
        is_stalled = all(any(text.startswith(STALLED) for text in each.warnings) for each in timings)
        return is_stalled or LEAST_FOR_AN_INTERVAL * fastest_s <= self.sample_s


def _joined(timings: Sequence[Timing]) -> Timing:
    """Each sitting becomes one round, so that the interval covers what differs between them.

    All are thinned to one length, or a fast sitting would outvote the others by its many samples.
    """
    sittings = [_samples_s(timing) for timing in timings]
    length = min(map(len, sittings))
    clocks_mhz = [timing.clock_mhz for timing in timings if timing.clock_mhz]
    return replace(
        timings[0],
        rounds=[
            [each[(2 * at + 1) * len(each) // (2 * length)] for at in range(length)] for each in sittings
        ],
        wall_s=statistics.median(timing.wall_s for timing in timings),
        end_to_end_s=statistics.median(timing.end_to_end_s for timing in timings),
        end_to_end_samples_s=[sample for timing in timings for sample in timing.end_to_end_samples_s],
        clock_mhz=statistics.median_low(clocks_mhz) if clocks_mhz else None,
        warnings=_common_warnings(timings),
    )


def _samples_s(timing: Timing) -> list[float]:
    return [sample for each in timing.rounds for sample in each]


def _common_warnings(timings: Sequence[Timing]) -> list[str]:
    """What clouds fewer than half of the sittings hardly moves the median, and shows in its interval."""
    by_kind = [{re.sub(r"[\d.]+", "", text): text for text in timing.warnings} for timing in timings]
    counts = Counter(kind for each in by_kind for kind in each)
    latest = {kind: text for each in by_kind for kind, text in each.items()}
    return [text for kind, text in latest.items() if 2 * counts[kind] >= len(timings)]
