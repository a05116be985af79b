"""Times whole runs from a clean folder and an empty cache, in this checkout and in others, by turns.

    python tools/time_runs.py ../other-checkout --runs shapes100 quick --repeats 3

All checkouts get the same config, which is the last one's, so that they measure the same rows.
The figures mean something only on an idle machine.
"""

import argparse
import csv
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml
from tabulate import tabulate

RUNS = ("shapes100", "shapes1000", "quick", "config", "paper")
_CACHES = ("MATMARK_CACHE", "XDG_CACHE_HOME", "HOME")  # drivers and CuPy keep theirs under the last two


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_bytes: int  # of all its processes together
    timed_rows: int | None  # None if it was stopped at the limit


def config_of(run: str, checkout: Path) -> dict[str, Any]:
    if not run.startswith("shapes"):
        return dict(yaml.safe_load((checkout / "config" / f"{run}.yaml").read_text()))
    # The three strides have no common period below a million, so no shape comes twice.
    count = int(run.removeprefix("shapes"))
    shapes = [
        {"m": 128 - at * 37 % 113, "n": 128 - at * 53 % 109, "k": 128 - at * 71 % 107} for at in range(count)
    ]
    entry = {"name": "study", "op": "gemm", "dtype": "float32", "shapes": shapes, "variants": ["tiled"]}
    return {"devices": ["cpu"], "sample_s": 0.01, "experiments": [entry]}


def cost_of(checkout: Path, config: dict[str, Any], cores: int, limit_s: float) -> Cost:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "config.yaml").write_text(yaml.safe_dump(config | {"run": "timed"}))
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(checkout / "Snakefile")]
        command += ["--configfile", "config.yaml", "--cores", str(cores)]
        search_path = filter(None, [str(checkout / "workflow" / "scripts"), os.environ.get("PYTHONPATH")])
        own = {"PYTHONPATH": os.pathsep.join(search_path)} | dict.fromkeys(_CACHES, str(folder / "cache"))
        (folder / "cache").mkdir()
        peak_bytes, start = 0, time.monotonic()
        with (folder / "printed").open("w") as printed:
            process = psutil.Popen(command, cwd=folder, env=os.environ | own, stdout=printed, stderr=printed)
        while process.poll() is None:
            if time.monotonic() - start > limit_s:
                _kill_with_children(process)
                return Cost(limit_s, peak_bytes, None)
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
                process.wait(0.5)
        wall_s = time.monotonic() - start
        if not (folder / "report" / "timed" / "index.html").is_file():
            sys.exit(f"{checkout} made no report:\n{(folder / 'printed').read_text()[-3000:]}")
        with (folder / "results" / "timed" / "summary.csv").open(newline="", encoding="utf-8") as summary:
            timed_rows = sum(row["status"] == "ok" for row in csv.DictReader(summary))
    print(f"{checkout.name}: {timed_rows} timed rows in {wall_s:.1f} s", file=sys.stderr)
    return Cost(wall_s, peak_bytes, timed_rows)


def _kill_with_children(process: psutil.Process) -> None:
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            each.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("others", nargs="*", type=Path, help="further checkouts")
    parser.add_argument(
        "--runs", nargs="+", choices=RUNS, default=["shapes100", "quick"], help="`config` is the default run"
    )
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--cores", type=int, default=min(4, os.cpu_count() or 1))
    parser.add_argument(
        "--limit", type=float, default=math.inf, help="the seconds after which a run is stopped"
    )
    arguments = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1], *(each.resolve() for each in arguments.others)]
    for run in arguments.runs:
        config = config_of(run, checkouts[-1])
        turns = [
            [cost_of(each, config, arguments.cores, arguments.limit) for each in checkouts]
            for _ in range(arguments.repeats)
        ]
        own_s, lines = statistics.median(turn[0].wall_s for turn in turns), []
        for checkout, costs in zip(checkouts, zip(*turns, strict=True), strict=True):
            wall_s = statistics.median(cost.wall_s for cost in costs)
            peak_mb = max(cost.peak_bytes for cost in costs) / 1e6
            is_whole = all(cost.timed_rows is not None for cost in costs)
            lines.append(
                (
                    checkout.name,
                    costs[0].timed_rows if is_whole else "stopped",
                    wall_s,
                    wall_s / own_s,
                    peak_mb,
                )
            )
        columns = (run, "timed rows", "median s", "× this one", "peak MB")
        print(
            tabulate(lines, columns, "pipe", floatfmt=("", "", ".1f", ".2f", ".0f")), end="\n\n", flush=True
        )


if __name__ == "__main__":
    main()
