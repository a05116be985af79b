"""The figures in the README and the docs are those of the published runs."""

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


def test_results_page_has_every_run_with_hardware_command_and_gains(checkout):
    page = (checkout / "docs/results.md").read_text()
    for fact in ("3.00× NumPy", "Example GPU 100", "snakemake --cores 7", "5.00× naive", "loss"):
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
