"""Running the real pipeline in a scratch folder."""

import csv
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]

RIGHT_KERNEL = """
#include "common.h"
void gemm(int m, int n, int k, const T* a, const T* b, T* c) {
    BEFORE
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            T sum = ZERO;
            for (int p = 0; p < k; p++) sum += a[i * k + p] * b[p * n + j];
            c[i * n + j] = sum;
        }
    AFTER
}
"""


def write_c_kernel(folder, name, before="", after="", **keys):
    """A user's right kernel, with statements of the test's choice around its loops."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "common.h").exists():
        headers = "".join(f"#include <{each}.h>\n" for each in ("stdio", "stdlib", "string", "unistd"))
        (folder / "common.h").write_text(headers + "#define ZERO 0\n")
    (folder / f"{name}.c").write_text(RIGHT_KERNEL.replace("BEFORE", before).replace("AFTER", after))
    descriptor = {"source": f"{name}.c", "entry": "gemm", "op": "gemm", "dtypes": ["float32", "uint32"]}
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(descriptor | {"args": ["m", "n", "k", "a", "b", "c"]} | keys))
    return path


def experiment(name, variants, shapes=(48,), **keys):
    return {
        "name": name,
        "op": "gemm",
        "dtype": "float32",
        "shapes": list(shapes),
        "variants": variants,
    } | keys


@dataclass
class Finished:
    code: int
    printed: str

    def jobs(self, rule):
        return len(re.findall(rf"Finished jobid: \d+ \(Rule: {rule}\)", self.printed))


class Project:
    """A working folder with a config. By default it measures on the CPU alone, and briefly."""

    def __init__(self, folder, **config):
        self.folder = folder
        brief = {"sample_s": 0.02, "sittings": 1, "flush_cache": False, "ceilings": False}
        self.config = {"run": "test", "devices": ["cpu"]} | brief | config
        self.results = folder / "results" / self.config["run"]

    def command(self, *options):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
        return [*snakemake, "--cores", "2", "--configfile", "config.yaml", *options]

    def run(self, *options, code=0, **popen):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(self.command(*options), cwd=self.folder, timeout=600, **output, **popen)
        assert code is None or done.returncode == code, done.stdout
        return Finished(done.returncode, done.stdout)

    def measure(self, *options, **keys):
        """Stops at the tables: drawing the report takes longer than all else."""
        return self.run(*options, "--", "measure", **keys)

    def rows(self, table="summary.csv", **cells):
        with (self.results / table).open(newline="", encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if all(row[key] == cells[key] for key in cells)]

    def row(self, **cells):
        [row] = self.rows(**cells)
        return row

    def manifest(self):
        return json.loads((self.results / "manifest.json").read_text())
