"""What a worker and its supervisor say to each other. No message holds a reference result."""

from dataclasses import dataclass
from pathlib import Path

from matmark.catalog.device import Device
from matmark.catalog.recipe import Recipe
from matmark.measure.loop import Timing
from matmark.measure.stopping import StoppingRule
from matmark.problems.case import Case

# A worker sends one of these as it enters each phase, and LAUNCHING again as long as launches go on.
PREPARING, LAUNCHING = "preparing", "launching"
PULSE_INTERVAL_S = 0.25


class HardwareChanged(Exception):
    """The device that was planned for is not on this machine."""


@dataclass(frozen=True)
class ListDevices:
    backend: str


@dataclass(frozen=True)
class Launches:
    device: Device
    recipe: Recipe
    case: Case
    input_folder: Path | None = None  # without one, the worker generates the inputs
    rule: StoppingRule | None = None  # without one, two launches are made and not sampled
    repeat_s: float = 0.0  # for further launches after those two, or after the samples
    flush_cache: bool = False
    expected_slow: bool = False
    workers_on_gpu: int = 1  # of the same supervisor, this one included
    joules: bool = False
    end_to_end: bool = True  # whether to time it with its copies too


@dataclass(frozen=True)
class Launched:
    outputs: int  # how many lie end to end in the shared file: the first launch's, then the bounds of all
    damage: str
    last_launch_s: float
    timing: Timing | None
    checked_launches: int
    stale_inputs: list[str]  # those that no disguise changes
