"""What a job asks of the scheduler, as the resources that snakemake-executor-plugin-slurm reads."""

import math
import re
from collections.abc import Callable
from typing import Any

from matmark.config.nodes import ANY_GPU, Cluster, NodeClass
from matmark.pipeline.jobs import Demand, cluster_of

Resources = dict[str, int | str | None]

_START_S = 300  # Snakemake, the set-up line and the drivers, from a busy file system
_TIME_MARGIN = 2
_NODE_MEMORY_SHARE = 0.9  # a scheduler keeps some for the system, and refuses a job that asks for all
_GRES_TYPE = re.compile(r"[\w.]+")  # the plugin refuses others, such as a100-80gb


def resources_of(nodes: NodeClass, demand: Demand, attempt: int) -> Resources:
    """Each further attempt doubles time and memory, up to what the nodes have."""
    growth = 2 ** (attempt - 1)
    minutes = math.ceil(growth * (_START_S + _TIME_MARGIN * demand.seconds) / 60)
    memory_limits = [
        growth * demand.memory_bytes,
        nodes.max_memory_gb and nodes.max_memory_gb * 1e9,
        demand.node_memory_bytes and demand.node_memory_bytes * _NODE_MEMORY_SHARE,
    ]
    gres, options = None, ["--exclusive"] * nodes.exclusive
    if nodes.gpu == ANY_GPU:
        gres = f"gpu:{nodes.gpus}"
    elif nodes.gpu and _GRES_TYPE.fullmatch(nodes.gpu):
        gres = f"gpu:{nodes.gpu}:{nodes.gpus}"
    elif nodes.gpu:
        options.append(f"--gpus-per-node={nodes.gpu}:{nodes.gpus}")
    return {
        "runtime": min(minutes, nodes.max_minutes or minutes),
        "mem_mb": math.ceil(min(filter(None, memory_limits)) / 2**20),
        "cpus_per_task": nodes.threads,
        "slurm_partition": nodes.partition,
        "slurm_account": nodes.account,
        "constraint": nodes.constraint,
        "qos": nodes.qos,
        "gres": gres,
        "slurm_extra": " ".join([*options, nodes.extra]).strip() or None,
    }


def rule_resources(cluster: Cluster, demand_of: Callable[[Any], Demand]) -> dict[str, Callable[..., Any]]:
    """One function for each resource. One that no class sets is left to the profile's default-resources."""

    def resource(name: str) -> Callable[..., Any]:
        def value(wildcards: Any, attempt: int) -> int | str | None:
            return resources_of(cluster.node_class(wildcards.get("node")), demand_of(wildcards), attempt)[
                name
            ]

        return value

    samples = [
        resources_of(nodes, Demand(0, 1), 1) for nodes in (cluster.cpu_nodes, *cluster.classes.values())
    ]
    return {name: resource(name) for sample in samples for name, value in sample.items() if value}


class RemoteJob:
    """Stands in for the Invocation where a job reads the Snakefile again, on its node.

    The config may have been edited since, and the node is another machine. So nothing is worked out anew:
    the stamp is in the job's wildcards, and all else in files.
    """

    run, stamp, cores, is_on_cluster = "-", "-", 1, True
    nodes = ()  # so that the report's job does not trace its tables back to every batch

    def resources(self, rule: str) -> dict[str, Callable[..., Any]]:
        """The allocation is made. srun still has to be told how many of its CPUs to use."""
        return {"cpus_per_task": lambda wildcards: self.node_class(wildcards).threads}

    def node_class(self, wildcards: Any) -> NodeClass:
        return cluster_of(wildcards.run).node_class(wildcards.get("node"))
