"""Where everything of one run lies. The rules in workflow/rules/ use the same names."""

import fcntl
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from matmark.files import fingerprint

LOCAL_NODE = "local"


@dataclass(frozen=True)
class RunFolder:
    root: Path  # results/<run>

    @property
    def request(self) -> Path:
        return self.root / "state" / "request.json"

    @property
    def cluster(self) -> Path:
        return self.root / "state" / "cluster.json"

    @property
    def tables_receipt(self) -> Path:
        return self.root / "state" / "tables.json"

    def inputs(self, name: str) -> Path:
        return self.root / "inputs" / name

    def reference(self, name: str) -> Path:
        return self.root / "reference" / name

    def prepared(self, name: str) -> Path:
        return self.root / "state" / "prepared" / f"{name}.json"

    def bundle(self, name: str) -> Path:
        return self.root / "state" / "bundles" / f"{name}.txt"

    def plan(self, node: str) -> Path:
        return self.root / "state" / "plans" / node / "plan.json"

    def latest_plan(self, node: str) -> Path:
        """A copy, since Snakemake deletes the plan before it makes the next."""
        return self.plan(node).with_name("latest.json")

    def jobs(self, node: str) -> Path:
        return self.root / "state" / "jobs" / node

    def job(self, node: str, name: str) -> Path:
        return self.jobs(node) / f"{name}.csv"

    def verdicts(self, node: str) -> Path:
        return self.jobs(node) / "verdicts.json"

    def timings(self, experiment: str, node: str, device_id: str) -> Path:
        device = device_id.replace(":", "") if node == LOCAL_NODE else f"{node}.{device_id.replace(':', '')}"
        return self.root / "timings" / readable_name(experiment) / f"{device}.csv"

    def killed(self, row_id: str) -> Path:
        return self.root / "state" / "killed" / row_id

    def prediction(self, key: str) -> Path:
        return self.root / "state" / "predictions" / f"{key}.json"

    def result(self, row_id: str) -> Path:
        return self.root / "state" / "rows" / f"{row_id}.json"

    def sittings(self, row_id: str) -> Path:
        return self.root / "state" / "sittings" / f"{row_id}.json"

    def lock(self, name: str, wait: bool) -> IO[str]:
        """Held until the file is closed or the process ends. Raises BlockingIOError if it is taken."""
        path = self.root / "state" / f"{name}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            file.close()
            raise
        except OSError:
            pass  # some cluster file systems have no locks
        return file


def report_receipt(report: Path) -> Path:
    return report / ".receipt.json"


def node_of_timings(device: str) -> str:
    """From the stem of a file of RunFolder.timings."""
    return device.rpartition(".")[0] or LOCAL_NODE


def readable_name(text: str) -> str:
    """The text itself, where it is safe as a file's name."""
    return text if re.fullmatch(r"\w[\w.+-]{0,49}", text) else file_name(text)


def file_name(text: str) -> str:
    """A safe name for any text, and a different one for each."""
    safe = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:40]
    return safe if safe == text else f"{safe}-{fingerprint(text)[:6]}".lstrip("-")
