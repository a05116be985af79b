"""Dealing the rows that are still to be measured out to benchmark jobs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from matmark.cluster.sizing import batch_demand, bundles_of, job_seconds, pack, row_seconds
from matmark.config.load import Config
from matmark.files import code_fingerprint
from matmark.paths import PACKAGE
from matmark.pipeline.folder import RunFolder, file_name
from matmark.pipeline.records import Job, Node, PlannedRow
from matmark.problems.case import Case
from matmark.problems.storage import INPUTS_INDEX, REFERENCE_INDEX


def make_batches(
    rows: Sequence[PlannedRow], config: Config, node_class: str, node: Node, folder: RunFolder, stamp: str
) -> dict[str, Job]:
    """Here, one for each experiment and device. On a cluster, as few as fit the length of a job."""
    nodes = config.cluster.classes[node_class] if config.cluster else None
    groups: dict[str, list[PlannedRow]] = defaultdict(list)
    needs: dict[str, Path] = {}  # the file that a job waits for, by data_id
    if nodes is None:
        for row in rows:
            groups[f"{file_name(row.experiment)}.{row.device_id.replace(':', '')}"].append(row)
            if row.has_stored_inputs:
                needs[row.case.data_id] = folder.reference(row.case.data_id) / REFERENCE_INDEX
    else:
        packs = pack(rows, lambda row: row_seconds(row, config), job_seconds(nodes.max_minutes))
        groups |= {f"batch{number}": members for number, members in enumerate(packs, 1)}
        code = reference_code()
        for name, bundle in bundles_of(config).items():
            missing = [data_id for data_id in bundle.cases if not is_prepared(data_id, code, folder)]
            needs |= dict.fromkeys(missing, folder.bundles(stamp) / f"{name}.done")
    return {
        name: Job(
            node_class=node_class,
            nodes=nodes,
            processor=node.processor,
            devices=[node.device(each) for each in dict.fromkeys(row.device_id for row in members)],
            settings=config.settings,
            needs=sorted({str(needs[each]) for each in stored_cases(members) if each in needs}),
            demand=batch_demand(members, config),
            rows=members,
        )
        for name, members in groups.items()
    }


def stored_cases(rows: Sequence[PlannedRow]) -> dict[str, Case]:
    """Those whose inputs and references lie on disk, by data_id."""
    return {row.case.data_id: row.case for row in rows if row.has_stored_inputs}


def reference_code() -> str:
    return code_fingerprint(PACKAGE / "problems")


def is_prepared(data_id: str, code: str, folder: RunFolder) -> bool:
    """Whether a cluster's job has made the case's inputs and reference, with this version of the code."""
    files = [folder.inputs(data_id) / INPUTS_INDEX, folder.reference(data_id) / REFERENCE_INDEX]
    return all(file.is_file() for file in [*files, folder.prepared(data_id, code)])
