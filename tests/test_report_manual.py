"""The figures in the README and the docs are those of the published runs."""

import re

import pytest
import yaml

from matmark import __version__
from matmark.errors import InputError
from matmark.paths import ROOT
from matmark.report.manual import COMMAND, stale_files, write_manual
from report_samples import row, write_run

README = "# Title\n\n<!-- results:begin -->\nold\n<!-- results:end -->\n\nThe rest.\n"


def gpu_rows(tiled_s):
    lost = [row("tiled", 4.0, experiment="lost"), row("cublas", 1.0, experiment="lost")]
    return [row("naive", 5.0), row("tiled", tiled_s), row("cublas", 2.0), *lost]


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "README.md").write_text(README)
    write_run(tmp_path / "results/published/a-cpu", [row("packed", 1.0, "cpu:0"), row("numpy", 3.0, "cpu:0")])
    write_run(tmp_path / "results/published/gpu", gpu_rows(1.0), command="snakemake --cores 7")
    write_manual(tmp_path)
    return tmp_path


def stale_names(root):
    return [path.name for path in stale_files(root)]


def test_readme_and_docs_match_the_published_runs():
    assert stale_files(ROOT) == [], f"Run {COMMAND}"


def test_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__


def test_readme_shows_the_gpu_runs_wins_and_losses_and_keeps_its_own_text(checkout):
    readme = (checkout / "README.md").read_text()
    assert readme.startswith("# Title\n\n<!-- results:begin -->\nOn Example GPU 100")
    assert readme.endswith("<!-- results:end -->\n\nThe rest.\n")
    assert "2.00× cuBLAS" in readme
    assert "0.25× cuBLAS" in readme


def test_results_page_has_every_run_with_hardware_command_and_kernels(checkout):
    page = (checkout / "docs/results.md").read_text()
    for fact in ("3.00× NumPy", "Example GPU 100", "snakemake --cores 7", "naive 0.40; tiled 2.00", "0.25×"):
        assert fact in page


def test_drift_is_seen_on_either_side(checkout):
    assert stale_names(checkout) == []
    readme = checkout / "README.md"
    readme.write_text(readme.read_text().replace("0.25×", "1.25×"))
    assert stale_names(checkout) == ["README.md"]
    write_run(checkout / "results/published/gpu", gpu_rows(0.5), command="snakemake --cores 7")
    assert stale_names(checkout) == ["README.md", "results.md", "headline.svg"]
    write_manual(checkout)
    assert stale_names(checkout) == []


def test_readme_without_markers_is_refused(checkout):
    (checkout / "README.md").write_text("# Title\n")
    with pytest.raises(InputError, match="Add the lines <!-- results:begin -->"):
        write_manual(checkout)


def choose(checkout, *lines):
    (checkout / "docs/headlines.yaml").write_text(yaml.safe_dump(list(lines)))
    write_manual(checkout)
    table = re.findall(r"^\| .*", (checkout / "README.md").read_text(), re.MULTILINE)
    return [re.sub(" +", " ", line) for line in table[1:]]


def test_readme_has_the_chosen_lines_of_several_runs_with_mean_worst_and_data(checkout):
    exact = {"experiment": "words", "dtype": "uint32", "accuracy": "exact", "values": "full"}
    limbs = row("cublas_limbs", 2.0, role="peer", engine="matrix", **exact)
    write_run(
        checkout / "results/published/exact", [row("tiled", 1.0, **exact), row("cupy", 8.0, **exact), limbs]
    )
    assert choose(
        checkout,
        {"title": "Both", "experiment": ["product", "lost"], "run": "gpu"},
        {"title": "Words", "experiment": "words"},
        {"title": "First", "experiment": "product", "backend": "cuda", "baseline": "naive", "data": "any"},
        {"title": "Host", "experiment": "product", "backend": "cpu"},
    ) == [
        "| Both | uniform(-1, 1) | 2 | 0.71× cuBLAS | 2.00× | 0.25× | 2 GFLOP/s |",
        "| Words | over the whole range | 1000³ | 2.00× cuBLAS on limbs; 8.00× CuPy | – | – | 2 GOP/s |",
        "| First | any | 1000³ | 5.00× naive | – | – | 2 GFLOP/s |",
        "| Host, on Example Processor 9 | uniform(-1, 1) | 1000³ | 3.00× NumPy | – | – | 2 GFLOP/s |",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"experiment": "product"}, "'It' fits the runs gpu and a-cpu"),
        ({"experiment": "lsot"}, "'It' fits no row"),
        ({"experiment": "lost", "baseline": "copy"}, "'It' has no ratio in gpu"),
        ({"experiment": "lost", "device": "cuda"}, "unknown field `device`"),
    ],
)
def test_line_that_is_not_one_figure_is_refused(checkout, keys, message):
    with pytest.raises(InputError, match=f"headlines.yaml: .*{message}"):
        choose(checkout, {"title": "It"} | keys)


@pytest.mark.parametrize("has_limbs", [False, True])
def test_results_say_when_integers_have_only_the_weak_peer(checkout, has_limbs):
    exact = {"experiment": "words", "dtype": "uint32", "accuracy": "exact"}
    limbs = [row("cublas_limbs", 2.0, role="peer", engine="matrix", **exact)] * has_limbs
    write_run(
        checkout / "results/published/exact", [row("tiled", 1.0, **exact), row("cupy", 8.0, **exact), *limbs]
    )
    write_manual(checkout)
    assert ("against CuPy alone" in (checkout / "docs/results.md").read_text()) != has_limbs


@pytest.mark.parametrize(("measured_at", "is_told"), [("03:03:00", True), ("03:01:00", False)])
def test_length_is_told_of_a_run_that_one_command_has_measured(checkout, measured_at, is_told):
    rows = [row(name, 1.0, measured_at=f"2026-01-02T{measured_at}+00:00") for name in ("tiled", "cublas")]
    write_run(checkout / "results/published/whole", rows, started="2026-01-02T03:02:00+00:00")
    write_manual(checkout)
    page = (checkout / "docs/results.md").read_text()
    assert re.findall(r"It took (\d+) s", page) == ["125"] * is_told
