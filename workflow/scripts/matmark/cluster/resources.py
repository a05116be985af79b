"""What a job asks of the scheduler, as the resources that snakemake-executor-plugin-slurm reads."""

import math
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from matmark.config.nodes import ANY_GPU, Cluster, NodeClass

_START_S = 300  # Snakemake, the set-up line and the drivers, from a busy file system
_TIME_MARGIN = 2
_NODE_MEMORY_SHARE = 0.9  # a scheduler keeps some for the system, and refuses a job that asks for all
_GRES_TYPE = re.compile(r"[\w.]+")  # the plugin refuses others, such as a100-80gb


@dataclass(frozen=True)
class Demand:
    """An estimate of what a job takes."""

    seconds: float
    memory_bytes: int
    node_memory_bytes: int | None = None  # where it is known


def resources_of(nodes: NodeClass, demand: Demand, attempt: int) -> dict[str, int | str | None]:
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


def resource_names(cluster: Cluster) -> set[str]:
    """One that no class sets is left to the profile's default-resources."""
    classes = (cluster.cpu_nodes, *cluster.classes.values())
    return {
        name for nodes in classes for name, value in resources_of(nodes, Demand(0, 1), 1).items() if value
    }


def set_up_prefix(nodes: NodeClass) -> str:
    """What stands before a job's command, so that the class's set-up line runs first."""
    words = ["bash", "--login", str(Path(__file__).with_name("set_up.sh")), nodes.setup]
    return f'MATMARK_WORKDIR="$PWD" {shlex.join(words)}' if nodes.setup else ""
