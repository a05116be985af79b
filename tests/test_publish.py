"""`matmark publish`."""

import csv
import gzip
import json
from pathlib import Path

import pytest

from matmark.cli import main
from matmark.results.csv_files import read_samples
from matmark.results.privacy import Scrubber
from matmark.results.run import load_run
from report_samples import default_rows, row, write_run

PUBLISHED = Path("results/published/paper")


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGNAME", "grace")


def test_published_run_has_the_same_rows_and_no_matrices():
    source = write_run(Path("results/mine"), [*default_rows(), row("=x", 1.0, alpha=-1.5, beta=-2)], {})
    (source / "inputs").mkdir()
    assert main(["publish", "mine", "paper"]) == 0
    names = sorted(path.name for path in PUBLISHED.iterdir())
    assert names == ["error_maps.json", "manifest.json", "summary.csv", "timings.csv.gz"]
    before, after = (
        list(csv.reader((x / "summary.csv").read_text().splitlines())) for x in (source, PUBLISHED)
    )
    assert before == after
    assert (
        gzip.decompress((PUBLISHED / "timings.csv.gz").read_bytes()) == (source / "timings.csv").read_bytes()
    )
    assert load_run(PUBLISHED).name == "paper"


def test_compressed_samples_are_the_same_bytes_whenever_and_from_whichever_form(monkeypatch):
    write_run(Path("results/mine"), [row("naive", 1.0)])
    assert main(["publish", "mine", "paper"]) == 0
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert main(["publish", "paper", "again"]) == 0
    assert (PUBLISHED / "timings.csv.gz").read_bytes() == (
        PUBLISHED.parent / "again/timings.csv.gz"
    ).read_bytes()


def test_compressed_samples_that_are_cut_short_are_refused(capsys):
    write_run(Path("results/mine"), [row("naive", 1.0)])
    assert main(["publish", "mine", "paper"]) == 0
    packed = PUBLISHED / "timings.csv.gz"
    packed.write_bytes(packed.read_bytes()[:-9])
    assert main(["publish", "paper", "again"]) == 2
    assert "timings.csv.gz: it is damaged" in capsys.readouterr().err


def test_hosts_users_and_absolute_paths_are_gone(tmp_path):
    reason = "cc -I/opt/secret/include: /home/ada/secret stuff/k.cl:3: error on bench7 for ada and grace"
    write_run(
        Path("results/mine"),
        [row("mine", None, status="build_error", reason=reason, node_class="bench7")],
        command=f"snakemake --configfile {tmp_path}/config/a.yaml --config 'kernel_dirs=[/srv/secret/ours]'",
        config={"kernel_dirs": ["/home/ada/secret stuff/deep"], "run": "grace-3"},
        kernel_sources={"/srv/secret/a/k.cl": "1", "/srv/secret/b/k.cl": "2", "kernels/cuda/x.cu": "3"},
    )
    assert main(["publish", "mine", "paper"]) == 0
    everything = "".join(path.read_text() for path in PUBLISHED.iterdir() if path.suffix != ".gz")
    everything += read_samples(PUBLISHED).decode()
    for private in (
        "bench7",
        "example.org",
        "ada",
        "grace",
        "/home",
        "/opt",
        "/srv",
        "secret",
        str(tmp_path),
    ):
        assert private not in everything
    run = load_run(PUBLISHED)
    assert run.command == "snakemake --configfile config/a.yaml --config 'kernel_dirs=[ours]'"
    assert run.manifest["kernel_sources"] == {"k.cl": "1", "k.cl'": "2", "kernels/cuda/x.cu": "3"}
    assert "k.cl:3: error" in run.rows[0].reason
    assert list(run.nodes) == [run.rows[0].node_class]


@pytest.mark.parametrize(
    "text", ["51 op/s", "n / TILE", "a/b/c.cl", "x /* y */ // z", "https://a.org/b", "(n)/2"]
)
def test_text_that_is_no_absolute_path_stays(text):
    assert Scrubber({}).text(text) == text


def test_machine_named_like_a_back_end_does_not_rename_the_back_end():
    source = write_run(Path("results/mine"), [row("naive", 1.0)])
    manifest = json.loads((source / "manifest.json").read_text())
    manifest["nodes"]["local"]["host"] = "cuda"
    manifest["nodes"]["local"]["devices"][0]["uuid"] = "f00d"
    (source / "manifest.json").write_text(json.dumps(manifest))
    assert main(["publish", "mine", "paper"]) == 0
    run = load_run(PUBLISHED)
    assert run.device_facts(run.rows[0])["name"] == "Example GPU 100"
    assert run.device_facts(run.rows[0])["uuid"] == ""


def test_published_run_is_replaced_only_by_force_and_only_by_a_whole_one(capsys):
    for name, seconds in (("first", 1.0), ("second", 2.0), ("cut", 3.0)):
        write_run(Path("results") / name, [row("naive", seconds)])
    Path("results/cut/timings.csv").unlink()
    assert main(["publish", "first", "paper"]) == 0
    assert main(["publish", "second", "paper"]) == 2
    assert "give --force" in capsys.readouterr().err
    assert main(["publish", "cut", "paper", "--force"]) == 2
    assert "timings.csv: No such file" in capsys.readouterr().err
    assert load_run(PUBLISHED).rows[0].median_s == 1.0
    assert main(["publish", "second", "paper", "--force"]) == 0
    assert load_run(PUBLISHED).rows[0].median_s == 2.0
    assert sorted(path.name for path in Path("results").iterdir()) == ["cut", "first", "published", "second"]


@pytest.mark.parametrize("name", ["..", "../mine", "a/b", ""])
def test_name_that_is_no_plain_folder_is_refused(name, capsys):
    write_run(Path("results/mine"), [row("naive", 1.0)])
    assert main(["publish", "mine", name, "--force"]) == 2
    assert "is not a name" in capsys.readouterr().err
    assert Path("results/mine/summary.csv").exists()
