"""Making a case's inputs and reference, and knowing whether they are made."""

from matmark.files import fingerprint, read_json, write_json
from matmark.pipeline.code import preparing_fingerprint
from matmark.pipeline.folder import RunFolder
from matmark.problems.case import Case
from matmark.problems.reference import compute_reference
from matmark.problems.storage import INPUTS_INDEX, REFERENCE_INDEX, load_inputs, save_inputs, save_reference


def prepare(name: str, case: Case, folder: RunFolder) -> None:
    save_inputs(case, folder.inputs(name))
    save_reference(
        compute_reference(case.problem, load_inputs(case, folder.inputs(name))), folder.reference(name)
    )
    write_json(folder.prepared(name), fingerprint(case.data_id, preparing_fingerprint(case.problem.op)))


def is_prepared(name: str, case: Case, folder: RunFolder) -> bool:
    files = [
        folder.inputs(name) / INPUTS_INDEX,
        folder.reference(name) / REFERENCE_INDEX,
        folder.prepared(name),
    ]
    return all(file.is_file() for file in files) and read_json(files[-1], str) == fingerprint(
        case.data_id, preparing_fingerprint(case.problem.op)
    )
