"""The package as pip installs it. Dependencies are borrowed from this environment, to spare the download."""

import ast
import csv
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest

import matmark

pytestmark = pytest.mark.xdist_group("install")

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
CONFIG = """\ufeffrun: mine
devices: [cpu]
sample_s: 0.02
flush_cache: false
keep_outputs: true
experiments:
  - {name: product, op: gemm, dtype: uint32, inputs: {a: données/a.csv, b: données/b b.bin}, variants: [naive]}
  - {name: turned, op: transpose, dtype: uint32, inputs: {a: données/b b.bin}, variants: [naive]}
""".replace("\n", "\r\n")


def call(*command, **options):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, env=ENVIRONMENT, timeout=600, **output, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def generated(folder, names):
    at_top = ("results", "dist") if Path(folder) == ROOT else ()  # the package has a results/ too
    return shutil.ignore_patterns(".*", "__pycache__", *at_top)(folder, names)


def install(prefix, requirement):
    """The `bin` of a new environment, to which the checkout is unknown."""
    venv.create(prefix, symlinks=True)
    # A folder that a .pth file names is not searched for further ones, such as the editable install's.
    [site] = prefix.glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [prefix / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    call(*pip, "--no-deps", "--no-compile", "--ignore-installed", requirement)
    return prefix / "bin"


@pytest.fixture(scope="module")
def installs(tmp_path_factory):
    """From a wheel and from a git URL, both of a copy of the checkout that is then deleted."""
    base = tmp_path_factory.mktemp("install") / "dépôt à part"
    source = shutil.copytree(ROOT, base / "source", ignore=generated)
    shutil.copy(ROOT / ".gitignore", source)
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
        call(*git, *words)
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", base, cwd=source)
    [wheel] = base.glob("*.whl")
    bins = {"wheel": install(base / "wheel", wheel), "git": install(base / "git", f"git+{source.as_uri()}")}
    shutil.rmtree(source)
    return bins


def package_files(bin_folder):
    [package] = bin_folder.parent.glob("lib/python*/site-packages/matmark")
    files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(package)): path.read_bytes() for path in files}


def test_both_installs_hold_the_same_files_and_every_kernel(installs):
    files = package_files(installs["wheel"])
    assert files == package_files(installs["git"])
    wanted = [path for folder in ("kernels", "shaders", "config") for path in (ROOT / folder).rglob("*.*")]
    assert {f"bundled/{path.relative_to(ROOT)}" for path in wanted if path.suffix != ".pyc"} <= set(files)
    assert "py.typed" in files


def test_help_and_version_import_nothing_heavy(installs):
    assert call(installs["git"] / "matmark", "--version") == f"matmark {matmark.__version__}\n"
    printed = call(installs["git"] / "python", "-X", "importtime", "-m", "matmark", "--help")
    assert all(
        re.search(rf"^ +{name} ", printed, re.MULTILINE) for name in ("run", "devices", "new", "bench")
    )
    assert not re.findall(r"\| +(numpy|yaml|pandas|snakemake|jsonschema)$", printed, re.MULTILINE)


def test_git_install_has_the_starters_the_functions_and_the_shipped_configs(installs, tmp_path):
    call(installs["git"] / "matmark", "new", "mine", "--backend", "cpu", cwd=tmp_path)
    script = "import matmark; print(matmark.__file__, matmark.gemm([[2.0]], [[3.0]], device='cpu'))"
    printed = call(installs["git"] / "python", "-c", script, cwd=tmp_path)
    assert printed.startswith(str(installs["git"].parent)) and printed.endswith("[[6.]]\n")
    assert "results/quick/" in call(installs["git"] / "matmark", "run", "quick", "--dry-run", cwd=tmp_path)


@pytest.mark.slow
def test_wheel_runs_the_users_files_resumes_after_ctrl_c_and_reruns_what_changed(installs, tmp_path):
    folder = tmp_path / "mes matrices é"
    (folder / "données").mkdir(parents=True)
    a, b = [[4294967295, 7, 16777217], [5, 3, 9]], [[4294967294, 2], [11, 13], [17, 2147483649]]
    (folder / "données" / "a.csv").write_text("\n".join(";".join(map(str, row)) for row in a))
    (folder / "données" / "b b.bin").write_bytes(struct.pack("<8I", 3, 2, *(x for row in b for x in row)))
    (folder / "ma config.yaml").write_bytes(CONFIG.encode())
    command, results = [installs["wheel"] / "matmark", "run", "ma config.yaml"], folder / "results" / "mine"

    def kept(experiment):
        return [np.load(path).tolist() for path in (results / "outputs" / experiment).glob("*.npy")]

    def product():
        return (np.array(a, object) @ np.array(b, object) % 2**32).tolist()

    def measured():
        with (results / "summary.csv").open(encoding="utf-8") as summary:
            return {
                row["experiment"]: (row["status"], row["median_s"], row["wall_s"])
                for row in csv.DictReader(summary)
            }

    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, start_new_session=True, **output) as first:
        progress = next(line for line in first.stdout if re.match(r"cpu:0 naive .*/s", line))
        os.killpg(first.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in first.stdout.read()
    assert first.returncode != 0 and not (folder / "report" / "mine" / "index.html").exists()

    assert progress not in call(*command, cwd=folder)
    assert (folder / "report" / "mine" / "index.html").is_file()
    assert kept("product") == [product()] * 2  # on all threads, and on one
    assert kept("turned") == [np.transpose(b).tolist()]

    before = measured()
    a[1][1] = 4
    (folder / "données" / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in a))
    call(*command, "--until", "tables", cwd=folder)
    assert kept("product") == [product()] * 2
    assert measured()["turned"] == before["turned"] and measured()["product"] != before["product"]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_import_is_a_declared_dependency():
    imported = set()
    for path in (
        path for folder in ("workflow", "kernels", "shaders") for path in (ROOT / folder).rglob("*.py")
    ):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    optional = {"cupy", "cupy_backends", "cuda", "torch"}
    owners = packages_distributions() | {"pynvml": ["nvidia-ml-py"]}  # macOS's environment lacks it
    declared = set(map(normalised, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["slurm"]))
    foreign = imported - sys.stdlib_module_names - optional - {"matmark"}
    assert "numpy" in foreign
    assert [name for name in foreign if not declared & set(map(normalised, owners.get(name, [name])))] == []


def test_pip_and_conda_pin_the_same_tools():
    conda = (ROOT / "environment.yml").read_text().lower()
    for requirement in PROJECT["optional-dependencies"]["dev"]:
        version = re.search(r"==([\d.]*\d)", requirement)
        assert re.search(rf"- {normalised(requirement)}==?{version[1] if version else ''}", conda), (
            requirement
        )
