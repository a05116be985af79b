"""What the rules need to know of a job. Every job on a cluster loads this, so it imports no NumPy."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from matmark.config.nodes import Cluster
from matmark.files import read_json
from matmark.pipeline.folder import RunFolder


@dataclass(frozen=True)
class Demand:
    """An estimate of what a job takes."""

    seconds: float
    memory_bytes: int
    node_memory_bytes: int | None = None  # where it is known


# These two pick single fields out of a Plan and a Batch, whose rows can be many.
class _PlanHead(msgspec.Struct):
    batches: list[str]


class BatchHead(msgspec.Struct):
    needs: list[str]
    demand: Demand


def folder_of(run: str) -> RunFolder:
    return RunFolder(Path("results") / run)


def finished_batches(plan_file: str) -> list[str]:
    plan = Path(plan_file)
    return [str(plan.parent / f"{name}.done") for name in read_json(plan, _PlanHead).batches]


def batch_head(run: str, node: str, stamp: str, batch: str) -> BatchHead:
    return read_json(folder_of(run).plans(node) / stamp / f"{batch}.json", BatchHead)


def cluster_of(run: str) -> Cluster:
    """As it was when the run was started."""
    return read_json(folder_of(run).cluster, Cluster)
