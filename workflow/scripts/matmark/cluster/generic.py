"""`submit JOBSCRIPT` and `status JOB` for Snakemake's cluster-generic plugin, on PBS Pro, LSF and SGE.

A job leaves its exit status in a file, so the scheduler is only asked whether it still has the job.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matmark.config.nodes import ANY_GPU, NodeClass

_JOBS = Path(".snakemake/generic")
_FILE_LATENCY_S = 60  # an exit status may show here this much later than it was written


@dataclass(frozen=True)
class Scheduler:
    options: Callable[[NodeClass, int, int, str], list[str]]  # for the class, minutes, MiB and log file
    submit: str
    job_id: str  # a pattern, in what `submit` prints
    query: tuple[str, ...]
    gone: str  # a pattern, in what `query` prints


def _option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def _pbs_options(nodes: NodeClass, minutes: int, memory_mb: int, log: str) -> list[str]:
    chunk = [
        f"select=1:ncpus={nodes.threads}:mem={memory_mb}mb",
        nodes.gpu and f"ngpus={nodes.gpus}",
        nodes.constraint,
    ]
    return [
        *("-N", "matmark", "-V", "-r", "n", "-j", "oe", "-o", log),
        *("-l", ":".join(filter(None, chunk)), "-l", f"walltime={minutes // 60}:{minutes % 60:02}:00"),
        *_option("-l", "place=excl" * nodes.exclusive),
        *_option("-q", nodes.partition),
        *_option("-A", nodes.account),
    ]


def _lsf_options(nodes: NodeClass, minutes: int, memory_mb: int, log: str) -> list[str]:
    model = "" if nodes.gpu == ANY_GPU else f":gmodel={nodes.gpu}"
    selection = f"select[{nodes.constraint}] " if nodes.constraint else ""
    return [
        *("-J", "matmark", "-rn", "-o", log, "-n", str(nodes.threads), "-W", str(minutes)),
        *("-R", f"{selection}span[hosts=1] rusage[mem={memory_mb}MB/host]"),
        *["-x"] * nodes.exclusive,
        *_option("-gpu", nodes.gpu and f"num={nodes.gpus}{model}"),
        *_option("-q", nodes.partition),
        *_option("-P", nodes.account),
    ]


def _sge_options(nodes: NodeClass, minutes: int, memory_mb: int, log: str) -> list[str]:
    limits = [f"h_rt={minutes * 60}", f"mem_free={memory_mb}M", "exclusive=true" * nodes.exclusive]
    limits += [f"gpu={nodes.gpus}" if nodes.gpu else "", nodes.constraint or ""]
    return [
        *("-N", "matmark", "-terse", "-V", "-r", "n", "-S", "/bin/sh", "-j", "y", "-o", log),
        *("-l", ",".join(filter(None, limits))),
        *(["-pe", "smp", str(nodes.threads)] if nodes.threads > 1 else []),
        *_option("-q", nodes.partition),
        *_option("-A", nodes.account),
    ]


SCHEDULERS = {
    "pbs": Scheduler(_pbs_options, "qsub", r"^(\d\S*)$", ("qstat",), r"Unknown Job Id|Job has finished"),
    "lsf": Scheduler(
        _lsf_options,
        "bsub",
        r"Job <(\d+)>",
        ("bjobs", "-noheader", "-o", "stat"),
        r"not found|^(DONE|EXIT|ZOMBI)",
    ),
    "sge": Scheduler(_sge_options, "qsub", r"^(\d+)$", ("qstat", "-j"), r"do not exist|^error reason"),
}


def find_scheduler() -> Scheduler:
    telltales = {"bsub": "lsf", "qconf": "sge", "qsub": "pbs"}
    found = next((name for program, name in telltales.items() if shutil.which(program)), "")
    name = os.environ.get("MATMARK_SCHEDULER", found)
    if not name:
        sys.exit("matmark: there is no qsub or bsub on PATH. Start the run on the cluster's login node")
    if name not in SCHEDULERS:
        sys.exit(f"matmark: MATMARK_SCHEDULER: '{name}' is not one of {', '.join(SCHEDULERS)}")
    return SCHEDULERS[name]


def submit(scheduler: Scheduler, jobscript: Path) -> str:
    marker = "# properties = "
    job = json.loads(jobscript.read_text().partition(marker)[2].partition("\n")[0])
    nodes = NodeClass(**job["params"].get("nodes", {}))  # a rule of the user's own names none
    folder = _JOBS.absolute() / f"{job['rule']}-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    script, exit_file = folder / "job.sh", shlex.quote(str(folder / "exit"))
    script.write_text(f"#!/bin/sh\n/bin/sh {shlex.quote(str(jobscript.absolute()))}\necho $? > {exit_file}\n")
    options = scheduler.options(
        nodes, job["resources"]["runtime"], job["resources"]["mem_mb"], str(folder / "log")
    )
    with script.open() as text:
        command = [scheduler.submit, *options, *shlex.split(nodes.extra)]
        done = subprocess.run(command, stdin=text, stdout=subprocess.PIPE, text=True)
    if done.returncode or not (found := re.search(scheduler.job_id, done.stdout, re.MULTILINE)):
        sys.exit(f"matmark: the job was not accepted: {shlex.join(command)}\n{done.stdout}")
    (_JOBS / found[1]).unlink(missing_ok=True)
    (_JOBS / found[1]).symlink_to(folder.name)
    return found[1]


def status(scheduler: Scheduler, job_id: str) -> str:
    exit_file, missed = _JOBS / job_id / "exit", _JOBS / job_id / "missed"
    if not exit_file.parent.is_dir():
        return "failed"
    if exit_file.is_file() and (code := exit_file.read_text().strip()):
        return "success" if code == "0" else "failed"
    if missed.exists():
        return "failed" if time.time() - missed.stat().st_mtime > _FILE_LATENCY_S else "running"
    # A scheduler that does not answer has not lost the job.
    answer = subprocess.run([*scheduler.query, job_id], capture_output=True, text=True)
    if re.search(scheduler.gone, f"{answer.stdout}\n{answer.stderr}", re.MULTILINE):
        missed.touch()
    return "running"


if __name__ == "__main__":
    (action, argument), scheduler = sys.argv[1:], find_scheduler()
    print(submit(scheduler, Path(argument)) if action == "submit" else status(scheduler, argument))
