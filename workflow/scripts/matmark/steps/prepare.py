"""Makes the inputs and references of a bundle of cases, as one job on a cluster's CPU nodes."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from matmark.cluster.sizing import bundles_of
from matmark.files import read_json, write_bytes
from matmark.pipeline.batching import is_prepared, reference_code
from matmark.pipeline.folder import RunFolder
from matmark.pipeline.records import Request
from matmark.problems.reference import compute_reference
from matmark.problems.storage import load_inputs, save_inputs, save_reference
from matmark.steps import run_step


def main(run_root: Path, done_file: Path) -> None:
    folder, code = RunFolder(run_root), reference_code()
    config = read_json(folder.request(done_file.parent.name), Request).config
    assert config.cluster is not None
    with threadpool_limits(config.cluster.cpu_nodes.threads):  # Snakemake has set them to one
        for data_id, case in bundles_of(config)[done_file.stem].cases.items():
            if is_prepared(data_id, code, folder):
                continue
            save_inputs(case, folder.inputs(data_id))
            reference = compute_reference(case.problem, load_inputs(case, folder.inputs(data_id)))
            save_reference(reference, folder.reference(data_id))
            write_bytes(folder.prepared(data_id, code), b"")
            print(f"Inputs and reference of {data_id}")
    done_file.touch()


if __name__ == "__main__":
    run_step(main)
