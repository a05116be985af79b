"""The Snakefile's view of a run inside a cluster's job. Every such job loads this, so it imports no NumPy."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matmark.config.nodes import Cluster, NodeClass
from matmark.files import read_json
from matmark.pipeline.folder import RunFolder


class RemoteJob:
    """Stands in for the Invocation where a job reads the Snakefile again: on a cluster, or for a user's `run:`.

    The config may have been edited since, and the node is another machine. So nothing is worked out anew.
    """

    run_pattern, nodes, is_on_cluster = "(?!published/)[^/]+", (), True

    def __init__(self, results: Path, run: str) -> None:
        self._results, self.run = results, run

    def node_class(self, wildcards: Any) -> NodeClass:
        file = RunFolder(self._results / wildcards.run).cluster
        return read_json(file, Cluster).node_class(wildcards.get("node")) if file.is_file() else NodeClass()

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        """The allocation is made. srun still has to be told how many of its CPUs to use."""
        return {"cpus_per_task": lambda wildcards: self.node_class(wildcards).threads}

    def threads(self, wildcards: Any) -> int:
        return 1

    def priority(self, wildcards: Any) -> float:
        return 0
