"""A real Slurm of one node, on loopback, that belongs to whoever starts it."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

from matmark.paths import find_program

CLIENTS = ("sbatch", "srun", "squeue", "scancel", "sinfo", "scontrol", "sacct", "sacctmgr", "sshare")
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
MISSING = [name for name in ("slurmctld", "slurmd", *CLIENTS) if not shutil.which(name, path=SEARCH_PATH)]

# Slurm listens on the address of the host's name. With no authentication, that must be loopback.
HOST_NAME = """
#include <string.h>
int gethostname(char* name, size_t size) { strncpy(name, "localhost", size); return 0; }
"""

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000 Gres=gpu:a100:1,gpu:h100-80gb:1 Features=wide
PartitionName=first Nodes=localhost Default=YES
PartitionName=second Nodes=localhost
PartitionName=urgent Nodes=localhost PriorityTier=2
"""

# Slurm takes any device file for a GPU.
GPUS = "Name=gpu Type=a100 File=/dev/null\nName=gpu Type=h100-80gb File=/dev/zero\n"


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return answer


class Slurm:
    def __init__(self, folder):
        self.folder, self.daemons = folder, []
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")}
        self.environment["PATH"] = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])

    def call(self, program, *arguments, check=True):
        command = [self.folder / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def jobs(self):
        """All that were ever submitted, oldest first, each with the fields of `scontrol show job`."""
        lines = self.call("scontrol", "--oneliner", "show", "job").splitlines()
        jobs = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
        return sorted(filter(None, jobs), key=lambda job: int(job["JobId"]))

    def processes(self):
        """The daemons and all that descends from them, even by way of a detached slurmstepd."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                # slurmstepd writes its title over its environment, but stays in the daemons' folder.
                is_ours = process.environ().get("SLURM_CONF") == str(self.folder / "slurm.conf")
                if is_ours or (process.name().startswith("slurm") and process.cwd() == str(self.folder)):
                    found += [process, *process.children(recursive=True)]
        return list(set(found))

    def kill_processes(self):
        """Whether there were any. One may have started another meanwhile."""
        found = self.processes()
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return bool(found)

    def listening_addresses(self):
        addresses = set()
        for process in self.processes():
            with suppress(psutil.Error):
                addresses |= {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"}
        return addresses


@contextmanager
def running_slurm(folder):
    slurm = Slurm(folder)
    _write_files(folder)
    try:
        for daemon in ("slurmctld", "slurmd"):
            with (folder / f"{daemon}.log").open("w") as log:
                command = [folder / "bin" / daemon, "-D"]
                slurm.daemons.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))

        def is_up():
            logs = "".join(log.read_text() for log in folder.glob("*.log"))
            assert all(daemon.poll() is None for daemon in slurm.daemons), logs
            return "idle" in slurm.call("sinfo", "--noheader", "--format=%T", check=False).split()

        wait_until(is_up, 60)
        yield slurm
    finally:
        for daemon in slurm.daemons:
            daemon.kill()
            daemon.wait()
        wait_until(lambda: not slurm.kill_processes(), 20)


def _write_files(folder):
    for name in ("bin", "state", "spool"):
        (folder / name).mkdir()
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        ports = [each.getsockname()[1] for each in free]
    (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, ports=ports, user=getpass.getuser()))
    (folder / "gres.conf").write_text(GPUS)
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    library = folder / "host_name.so"
    compiler = find_program("cc") or find_program("gcc")
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-xc", "-", "-o", library], input=HOST_NAME.encode(), check=True
    )
    # The executor plugin drops SLURM_CONF from the environment, so each program gets it from a wrapper.
    for name in ("slurmctld", "slurmd", *CLIENTS):
        command = [
            "env",
            f"SLURM_CONF={folder}/slurm.conf",
            f"LD_PRELOAD={library}",
            shutil.which(name, path=SEARCH_PATH),
        ]
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
