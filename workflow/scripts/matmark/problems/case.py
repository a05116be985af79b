"""A case is a problem, and where its numbers come from."""

from dataclasses import dataclass, field, replace

from matmark.files import fingerprint
from matmark.ops.base import Problem
from matmark.ops.operand import LAYOUTS, Operand
from matmark.ops.values import Values, default_values

__all__ = ["LAYOUTS", "Case", "MatrixFile", "Operand", "Problem", "Values", "default_values"]


@dataclass(frozen=True)
class MatrixFile:
    path: str
    sha256: str
    values_sha256: str  # of what was read, so that neither the format nor the reader counts
    options: dict[str, bool | str] = field(default_factory=dict)  # the keys on the input, such as `header`
    account: str = ""  # of a text file: what was read, and what was skipped


@dataclass(frozen=True)
class Case:
    """Either `values` and `seeds`, or `files`, give each input."""

    problem: Problem
    values: Values | None = None
    seeds: dict[str, int] = field(default_factory=dict)
    files: dict[str, MatrixFile] = field(default_factory=dict)
    name: str = ""  # the user's for its shape

    @property
    def data_id(self) -> str:
        """Shared by the cases that have the same inputs and reference: layouts do not change them."""
        problem = replace(self.problem, layout="rrr", op=self.problem.operation.data_of or self.problem.op)
        contents = {name: file.values_sha256 for name, file in self.files.items()}
        digest = fingerprint(problem, self.values, self.seeds, contents)[:10]
        words = f"{problem.op}-{problem.dtypes}-{problem.shape_text}"
        return f"{words.replace('×', 'x').replace(' ', '')}-{digest}"

    @property
    def values_text(self) -> str:
        return str(self.values) if self.values else "files"

    @property
    def seeds_text(self) -> str:
        if len(set(self.seeds.values())) == 1:
            return str(self.seeds["a"])
        return " ".join(f"{name}={seed}" for name, seed in self.seeds.items())
