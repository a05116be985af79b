"""The passes that prepare an operand, as lines.glsl sees it: A's rows, or B's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matmark.catalog.launch import Buffer, Call, Pass, ceil_div, round_up

_PATCH_LINES, _PATCH_DEPTH = 32, 64


@dataclass(frozen=True)
class Lines:
    call: Call
    name: str  # a or b
    panel: int  # how many lines one group of the product takes
    step: int  # and how much of their depth at a time
    spare_depth: int = 0  # past the last panel, for a product that fetches ahead

    @property
    def count(self) -> int:
        return self.call.problem.m if self.name == "a" else self.call.problem.n

    @property
    def panels(self) -> int:
        return ceil_div(self.count, self.panel)

    @property
    def packed(self) -> Buffer:
        """Room for the padded operand. However it is packed, an element keeps its size."""
        elements = self.panel * (self.panels * round_up(self.call.problem.k, self.step) + self.spare_depth)
        return self.call.scratch(self.name, elements * self.call.problem.operands[self.name].element.itemsize)

    def prepare(self, source: str, outputs: Sequence[Buffer], defines: Mapping[str, int | str]) -> Pass:
        call = self.call
        padded_lines, padded_k = self.panels * self.panel, round_up(call.problem.k, self.step)
        is_contiguous = call.problem.operands[self.name].column_major == (self.name == "b")
        patch = {"PATCH_LINES": _PATCH_LINES, "PATCH_DEPTH": _PATCH_DEPTH}
        return call.kernel(
            source,
            args=[self.count, "k", padded_lines, padded_k, self.name, *outputs],
            block=[256 if call.device.max_block_threads >= 256 else 128],
            grid=call.flat_grid(ceil_div(padded_lines, _PATCH_LINES) * ceil_div(padded_k, _PATCH_DEPTH)),
            defines={"PANEL": self.panel, "DEPTH_IS_CONTIGUOUS": is_contiguous, **patch, **defines},
        )
