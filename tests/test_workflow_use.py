"""The workflow inside a user's own, and the ways to start it."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from matmark.commands.run import snakemake_arguments
from matmark.errors import InputError
from matmark.pipeline.command_line import as_written, read_config_file
from runs import ROOT, Project, experiment

MANUAL = (ROOT / "docs/workflow.md").read_text()
SNAKEFILE, CONFIG = (
    re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1] for language in ("python", "yaml")
)


def snakemake(folder, *options, code=0, **keys):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **keys
    )
    assert done.returncode == code, done.stdout
    return done.stdout


@pytest.fixture
def study(tmp_path):
    (tmp_path / "matmark").symlink_to(ROOT)
    (folder := tmp_path / "study").mkdir()
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "study.yaml").write_text(CONFIG + "  - {name: other, op: gemm, dtype: float32, shapes: [20]}\n")
    return folder


def test_manuals_module_makes_just_the_files_that_its_rules_need(study):
    printed = snakemake(study, "--configfile", "study.yaml", "--force-use-threads")
    samples = pd.read_csv(study / "results/study/timings/small/cpu0.csv")
    assert set(zip(samples.variant, samples.m, strict=True)) == {("numpy", 64)}
    assert float((study / "fastest.txt").read_text()) == pytest.approx(samples.seconds.min())
    assert 0 < np.loadtxt(study / "residual.txt") < 1e-4
    assert printed.count("(Rule: matmark_benchmark)") == 1
    assert not (study / "results/study/summary.csv").exists()


@pytest.mark.slow
def test_module_with_a_prefix_runs_to_the_report_and_an_edit_reaches_the_users_rules(study):
    text = SNAKEFILE.replace("    config:\n", '    prefix: "bench"\n    config:\n').replace(
        '"results/', '"bench/results/'
    )
    (study / "Snakefile").write_text(text)
    (study / "study.yaml").write_text(CONFIG + "ceilings: false\n")
    snakemake(study, "mine", "matmark_all", "--configfile", "study.yaml")
    assert (study / "bench/report/study/index.html").is_file()
    assert not (study / "results").exists()
    assert "Nothing to be done" in snakemake(study, "--configfile", "study.yaml")

    before = [(study / name).read_text() for name in ("fastest.txt", "residual.txt")]
    (study / "study.yaml").write_text(CONFIG.replace("shapes:", "seeds: 5, shapes:"))
    snakemake(study, "--configfile", "study.yaml")
    assert (study / "residual.txt").read_text() != before[1]
    samples = pd.read_csv(study / "bench/results/study/timings/small/cpu0.csv")
    assert float((study / "fastest.txt").read_text()) == pytest.approx(samples.seconds.min())
    assert not set(samples.row_id) & set(pd.read_csv(study / "bench/results/study/summary.csv").row_id)


@pytest.mark.slow
def test_included_workflow_leaves_the_users_target_hooks_and_wildcards_alone(study):
    (study / "Snakefile").write_text(
        f"""
rule all:
    input: "a/b.txt"
onsuccess: print("my own hook")
include: "{ROOT}/workflow/Snakefile"
rule mine:
    input: "results/study/timings/small/cpu0.csv"
    output: "{{run}}.txt"
    shell: "cp {{input}} {{output}}"
"""
    )
    assert "my own hook" in snakemake(study, "--configfile", "study.yaml", "--directory", "elsewhere")
    assert set(pd.read_csv(study / "elsewhere/a/b.txt").variant) == {"numpy"}


@pytest.mark.slow
def test_catalogues_snakefile_has_the_same_default_target_and_a_dry_run_counts_the_rows(tmp_path):
    project = Project(tmp_path, experiments=[experiment("x", ["tiled", "numpy"], [8, 9, 10])], sample_s=20)
    printed = project.run("--snakefile", str(ROOT / "workflow/Snakefile"), "--dry-run").printed
    assert "report/test/index.html" in printed
    assert printed.endswith("local: 6 rows, 6 to measure, which will take about 3 min\n")
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_with_conda_the_steps_take_the_environments_python(tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    info = {"conda_prefix": str(tmp_path), "platform": "linux-64", "get": {"channel_priority": "strict"}}
    (programs / "conda").write_text(
        f"#!/bin/sh\ncase $1 in --version) echo conda 25.1.0;; *) echo '{json.dumps(info)}';; esac\n"
    )
    (programs / "conda").chmod(0o755)
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    project = Project(tmp_path, experiments=[experiment("x", ["numpy"])])
    printed = project.run("--sdm", "conda", "--dry-run", "--printshellcmds", env=environment).printed
    assert "environment.yml will be created" in printed
    assert " python -P -u -m matmark.steps.plan" in printed
    assert "MATMARK_PYTHON" not in printed


@pytest.mark.parametrize(
    ("words", "files", "rest"),
    [
        ("a.yaml measure", "a", "-- measure"),
        ("a.yaml --configfile b.yaml", "a b", ""),
        ("--configfile=b.yaml -n a.yaml", "a b", "-n"),
        ("--configfile a.yaml --configfile b.yaml measure", "a b", "-- measure"),
        ("a.yaml b.yaml --config run=x only=y measure -n", "a b", "--config run=x only=y -n -- measure"),
        (
            "results/x/timings/y/cpu0.csv a.yaml --until tables",
            "a",
            "--until tables -- results/x/timings/y/cpu0.csv",
        ),
        ("a.yaml --forcerun benchmark -- measure", "a", "--forcerun benchmark -- measure"),
    ],
)
def test_run_takes_config_files_targets_and_options_in_any_order(tmp_path, monkeypatch, words, files, rest):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text("run: x")
    expected = ["--configfile", *(f"{name}.yaml" for name in files.split()), "--cores", "4", *rest.split()]
    assert snakemake_arguments(words.split())[2:] == expected


@pytest.mark.parametrize("name", ["1.10", "2026_01", "007", "1e3", "12"])
def test_name_on_the_command_line_that_looks_like_a_number_stays_as_written(name):
    from snakemake.cli import parse_config

    words = [f"run={name}", f"only={name}", "sample_s=0.50"]
    config, _ = as_written(parse_config(words), ["--config", *words], [])
    assert config == {"run": name, "only": name, "sample_s": 0.5}


def test_name_in_a_file_that_yaml_would_change_is_refused(tmp_path):
    (file := tmp_path / "a.yaml").write_text("run: 1.5\nextra: {name: 1.10}\nexperiments:\n  - name: 1.10\n")
    with pytest.raises(InputError, match=r"a.yaml:4: name: YAML reads 1.10 as 1.1. Put it in quotes"):
        read_config_file(file)


@pytest.mark.parametrize("shapes", ["[1,024]", "[{m: 024, n: 8, k: 8}]"])
def test_size_that_yaml_would_take_for_octal_is_refused(tmp_path, shapes):
    (file := tmp_path / "a.yaml").write_text(f"experiments:\n  - shapes: [007]\n  - shapes: {shapes}\n")
    with pytest.raises(InputError, match=r"a.yaml:3: shapes: YAML reads 024 as 20. .* without commas"):
        read_config_file(file)


def test_options_that_are_given_twice_both_count(tmp_path):
    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    first.write_text("{run: first, budget_s: 1}")
    second.write_text("{run: second, sample_s: 2}")
    words = f"--configfile {first} --config sample_s=3 --configfile {second} --config only=x".split()
    config, files = as_written(yaml.safe_load(second.read_text()) | {"only": "x"}, words, [second])
    assert (config, files) == ({"run": "second", "budget_s": 1, "sample_s": 3, "only": "x"}, [first, second])
