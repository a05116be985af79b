"""Makes the inputs and references of a bundle of cases, and lists their folders."""

import os
from pathlib import Path

from threadpoolctl import threadpool_limits

from matmark.files import read_json, write_bytes
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.jobs import bundles_of
from matmark.pipeline.preparing import is_prepared, prepare
from matmark.pipeline.records import Request
from matmark.steps import run_step

_NICENESS = 10  # the suites that run meanwhile make many short launches, and would wait for a core at each


def main(run_root: Path, listing: Path) -> None:
    folder = RunFolder(run_root)
    request = read_json(folder.request, Request)
    bundle = bundles_of(request.config, request.cores)[listing.stem]
    threads = bundle.threads
    if not request.config.cluster:
        threads = min(2 * threads, request.cores)  # for the cores of bundles that wait for the disk
        os.nice(_NICENESS)
    with threadpool_limits(threads):  # on a cluster, Snakemake has set them to one
        missing = {name: case for name, case in bundle.cases.items() if not is_prepared(name, case, folder)}
        made = {case.data_id: name for name, case in bundle.cases.items() if name not in missing}
        for name, case in missing.items():
            prepare(name, case, folder, twin=made.get(case.data_id))
            made[case.data_id] = name
    write_bytes(listing, "".join(f"{name}\n" for name in bundle.cases).encode())


if __name__ == "__main__":
    run_step(main)
