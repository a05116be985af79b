"""Formats that matmark does not read, each with the command that converts it."""

import re
import shlex
import zipfile
from contextlib import suppress
from pathlib import Path

from matmark.errors import InputError

# What the file is; what Python must import; and the matrix, from {file} and {name}.
_NPZ = ("a zip archive of NumPy arrays", "", "np.load({file})[{name}]")
_WORKBOOK = ("a workbook", ", pandas as pd", "pd.read_excel({file}, header=None).to_numpy()")
_TORCH = ("a PyTorch file", ", torch", "torch.load({file}, weights_only=True)[{name}].float().numpy()")
_BY_SIGNATURE = {
    rb"\xd0\xcf\x11\xe0": _WORKBOOK,
    rb"MATLAB 5": ("a MATLAB file", ", scipy.io", "scipy.io.loadmat({file})[{name}]"),
    rb"MATLAB 7": ("a MATLAB 7.3 file", ", h5py", "h5py.File({file})[{name}][:].T"),
    rb"\x89HDF": ("an HDF5 file", ", h5py", "h5py.File({file})[{name}][:]"),
    rb"PAR1[\x00-\x1f]": ("a Parquet file", ", pandas as pd", "pd.read_parquet({file}).to_numpy()"),
    rb"ARROW1\0": ("a Feather file", ", pandas as pd", "pd.read_feather({file}).to_numpy()"),
    rb"(?s).{4}\0{4}\{\s*\"": (
        "a safetensors file",
        ", ml_dtypes, safetensors.numpy",
        "safetensors.numpy.load_file({file})[{name}]",
    ),
}
_BY_MEMBER = {
    "format.npy": ("a sparse matrix of SciPy's", ", scipy.sparse", "scipy.sparse.load_npz({file}).toarray()"),
    "workbook.xml": _WORKBOOK,
    "content.xml": _WORKBOOK,
    "data.pkl": _TORCH,
}
_UNPACKER_OF_SIGNATURE = {b"BZh9": "bunzip2", b"\xfd7zXZ": "unxz", b"\x28\xb5\x2f\xfd": "unzstd"}


def refuse_other_formats(path: Path, start: bytes) -> None:
    """Raises InputError if the file's first bytes are those of such a format."""
    if re.match(rb"\x80[\x02-\x05]", start) and b"\0\0\0\0{" not in start[:9]:
        raise InputError("this is a pickle, which is never loaded. Save the matrix with numpy.save")
    for signature, program in _UNPACKER_OF_SIGNATURE.items():
        if start.startswith(signature):
            raise InputError(f"of compressed files, only gzip is read. Unpack it: {program} {_word(path)}")
    for pattern, form in _BY_SIGNATURE.items():
        if re.match(pattern, start):
            raise _conversion(path, form)
    if start.startswith(b"PK\x03\x04"):
        raise _zip_refusal(path)


def is_other_format(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(128)
    return any(re.match(pattern, start) for pattern in (*_BY_SIGNATURE, rb"PK\x03\x04", rb"\x93NUMPY"))


def _zip_refusal(path: Path) -> InputError:
    members: list[str] = []
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
    for member in members:
        if form := _BY_MEMBER.get(member.rpartition("/")[2]):
            return _conversion(path, form)
    if arrays := [member.removesuffix(".npy") for member in members if member.endswith(".npy")]:
        what = f"{_NPZ[0]} ({', '.join(map(repr, arrays[:8]))}{', …' * (len(arrays) > 8)})"
        return _conversion(path, (what, *_NPZ[1:]), arrays[0])
    if path.suffix.lower() in (".xlsx", ".xlsm", ".ods"):
        return _conversion(path, _WORKBOOK)
    return InputError(f"this is a zip archive. Unpack it: unzip {_word(path)}")


def _conversion(path: Path, form: tuple[str, ...], name: str = "NAME") -> InputError:
    what, imports, expression = form
    matrix = expression.format(file=repr(str(path)), name=repr(name))
    code = f"import numpy as np{imports}; np.save({str(_free_name(path))!r}, {matrix})"
    # Double quotes read better around Python's single ones, where a shell finds nothing else in them.
    quoted = shlex.quote(code) if re.search(r'["$`\\!]', code) else f'"{code}"'
    naming = ", with the array's name for NAME" if "'NAME'" in matrix else ""
    return InputError(f"this is {what}, which matmark does not read. Convert it{naming}: python -c {quoted}")


def _free_name(path: Path) -> Path:
    """The advice must overwrite nothing."""
    while (target := path.with_suffix(".npy")).exists():
        path = target.with_stem(f"{target.stem}-converted")
    return target


def _word(path: Path) -> str:
    return shlex.quote(str(path.absolute()))
