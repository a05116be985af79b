"""The passes of `tensor_promoted`: those of `tensor_half`, with sums that leave the tensor cores in runs."""

import math
from dataclasses import replace

from matmark.catalog.launch import Call, Pass

from . import tensor_half
from .tensor_launch import promoting_short_sums, uses_wgmma

_RUNS = (1, 2, 4, 8)  # in slabs; a longer one gains no speed


def passes(call: Call) -> list[Pass]:
    # Positive terms lose about 7 units of roundoff for each slab of a run on Hopper, and twice as many on the
    # units before it, which keep a bit less. That may use up half of the error limit, 2·√k.
    longest = math.sqrt(call.problem.k) / (8 if uses_wgmma(call) else 16)
    run = max(each for each in _RUNS if each <= max(1, longest))
    return tensor_half.passes(promoting_short_sums(replace(call, params={**call.params, "PACE": 1})), run)
