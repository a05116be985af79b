"""What `make env` asks for on machines other than this one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]


def packages(system, machine, cuda):
    printed = subprocess.check_output([ROOT / "tools" / "select-packages.sh", system, machine, cuda])
    *conda, pip = yaml.safe_load(printed)["dependencies"]
    return {each.partition("=")[0]: each.rpartition("=")[2] for each in conda + pip["pip"]}


@pytest.mark.parametrize(
    ("system", "machine", "has_it"),
    [
        ("Linux", "x86_64", True),
        ("Linux", "aarch64", False),
        ("Darwin", "x86_64", True),
        ("Darwin", "arm64", False),
    ],
)
def test_clblast_is_asked_for_only_where_conda_forge_has_it(system, machine, has_it):
    assert ("clblast" in packages(system, machine, "none")) == has_it


@pytest.mark.parametrize(("cuda", "version"), [("12", "12.9"), ("13", "13.0"), ("none", "13.0")])
def test_the_bindings_are_those_of_the_toolkit(cuda, version):
    found = packages("Linux", "x86_64", cuda)
    assert (found["cuda-version"], found["cuda-bindings"]) == (version, f"{version}.*")
    assert not any("cuda" in name for name in packages("Darwin", "arm64", cuda))


@pytest.mark.parametrize(
    ("driver", "capabilities", "chosen"),
    [("13.0", "9.0 12.0", "13"), ("13.0", "8.6 7.0", "12"), ("12.4", "8.0", "12"), ("11.8", "7.0", "none")],
)
def test_make_picks_a_cuda_for_the_cards_and_hides_the_driver_from_the_solver(
    tmp_path, driver, capabilities, chosen
):
    programs = {
        "nvidia-smi": f'if [ $# = 0 ]; then echo "| CUDA Version: {driver} |"; else printf "%s\\n" {capabilities}; fi',
        "solver": 'echo "solving beside <${CONDA_OVERRIDE_CUDA-the driver}>"; exit 1',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("Makefile", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["make", "env", "CONDA=solver"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert f" {chosen} > .environment.yml" in done.stdout
    assert "solving beside <>" in done.stdout
