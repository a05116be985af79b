"""The report's files, built by the step as the pipeline runs it."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pytest

from matmark.report.page import build_report
from matmark.results.run import load_run
from matmark.results.table import latex_text, markdown_text
from report_samples import row, write_run

pytestmark = pytest.mark.xdist_group("report_page")

MARKUP = '=<img src=x id="injected">$_{%&#\\input|[漢é]'
COMPILER = "k.cl:3:1: error: expected <expression>\n    x = ;\n        ^"
ROWS = [
    row("naive", 0.5),
    row("cublas", 0.25),
    row(MARKUP, 0.125, role="user"),
    row("edge", None, status="wrong", reason="C[9, 0]: expected 1, got 0", row_id="w"),
    row(
        "broken",
        None,
        "opencl:0",
        experiment=f"../{MARKUP}",
        device=MARKUP,
        status="build_error",
        reason=COMPILER,
    ),
]
ERROR_MAPS = {"w": {"rows": 10, "columns": 2, "shares": [[0, 0], [0.2, 0.2]]}}


def run_step(results, report, *options, **environment):
    command = [sys.executable, "-m", "matmark.steps.report", results, report, *options]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    done = run_step(write_run(root / "results", ROWS, ERROR_MAPS), root / "report", PYTHONHASHSEED="1")
    assert (done.returncode, done.stderr) == (0, "")
    return root / "report"


@pytest.mark.slow
def test_same_tables_give_the_same_bytes_and_stale_figures_go(report, tmp_path):
    results = write_run(tmp_path / "results", ROWS[::-1], ERROR_MAPS)
    shutil.copy(report.parent / "results" / "manifest.json", results)
    (tmp_path / "report" / "figures").mkdir(parents=True)
    (tmp_path / "report" / "figures" / "gone-ladder.pdf").write_text("stale")
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: red\nsavefig.bbox: tight\n")
    environment = {"PYTHONHASHSEED": "2", "MATPLOTLIBRC": str(tmp_path)}
    assert run_step(results, tmp_path / "report", "--processes=2", **environment).returncode == 0
    assert contents(tmp_path / "report") == contents(report)


def test_page_opens_with_failures_in_the_compilers_words(report):
    page = unescape((report / "index.html").read_text())
    assert page.index(COMPILER) < page.index('id="overview"')
    assert page.index("C[9, 0]: expected 1, got 0") < page.index('id="overview"')
    assert "snakemake --cores 4" in page


def test_every_experiment_has_a_figure_and_a_table_even_if_nothing_was_timed(report):
    sections = re.findall(
        r'class="experiment">(.*?)</section>', (report / "index.html").read_text(), re.DOTALL
    )
    assert [("<figure" in each, "<table" in each) for each in sections] == [(True, True)] * 2


def test_every_link_leads_to_a_file_in_the_report_or_a_place_on_the_page(report):
    page = (report / "index.html").read_text()
    links = [link for link in re.findall(r'(?:href|src)="([^"]*)"', page) if not link.startswith("data:")]
    assert len(links) > 20
    for link in links:
        assert f'id="{link[1:]}"' in page if link.startswith("#") else (report / link).is_file()
    assert sorted(path.name for path in report.parent.iterdir()) == ["report", "results"]


def test_figure_comes_at_column_width_with_its_fonts_and_its_data(report):
    pdf = (report / "figures" / "product-ladder.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(3.33 * 72)
    svg = ElementTree.parse(report / "figures" / "product-ladder.svg")
    assert svg.find(".//{*}text") is None  # outlines need no font
    with (report / "figures" / "product-ladder.csv").open() as file:
        values = {line["series"]: float(line["value"]) for line in csv.DictReader(file)}
    assert values == {"naive": 4e9, "cublas": 8e9, f"'{MARKUP}": 16e9}


def test_no_cell_of_any_csv_is_a_formula(report):
    cells = [
        cell
        for path in report.rglob("*.csv")
        for line in csv.reader(path.read_text().splitlines())
        for cell in line
    ]
    assert f"'{MARKUP}" in cells
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


def test_macros_hold_the_headline(report):
    macros = (report / "tables" / "macros.tex").read_text()
    assert r"\newcommand{\mmProductCudaZeroRatio}{2.00}" in macros
    assert r"\newcommand{\mmProductCudaZeroThroughput}{16 GFLOP/s}" in macros


def test_names_stay_text_in_latex_and_markdown():
    assert latex_text(r"\input{a_b}%é漢") == r"\textbackslash{}input\{a\_b\}\%\'{e}(U+6F22)"
    assert markdown_text("<b>|[a](b) _c_ warp_tiled\n# d") == r"&lt;b&gt;\|\[a\](b) \_c\_ warp_tiled \# d"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_latex_compiles_every_table_macro_and_figure(report, tmp_path):
    tables = "".join(f"\\input{{{path}}}\n\n" for path in sorted(report.glob("tables/*.tex")))
    figures = "".join(f"\\includegraphics{{{path}}}\n\n" for path in sorted(report.glob("figures/*.pdf")))
    macros = " ".join(re.findall(r"newcommand\{(\\\w+)\}", (report / "tables" / "macros.tex").read_text()))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{tables}{figures}{macros}\n\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
@pytest.mark.parametrize(("packages", "fits"), [("booktabs,graphicx", True), ("booktabs", False)])
def test_wide_table_needs_only_booktabs_and_fits_the_line_with_graphicx(report, tmp_path, packages, fits):
    body = f"\\noindent\\input{{{report / 'tables' / 'product-rows.tex'}}}"
    preamble = f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert (done.returncode, "Overfull" not in done.stdout) == (0, fits)


def test_run_without_rows_still_has_a_page(tmp_path):
    build_report(load_run(write_run(tmp_path / "results", [])), [], tmp_path / "report")
    assert "Nothing was timed" in (tmp_path / "report" / "index.html").read_text()


def test_step_refuses_a_newer_run_in_one_line_and_writes_nothing(tmp_path):
    done = run_step(write_run(tmp_path / "results", ROWS, format_version=9), tmp_path / "report")
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "report").exists()


# The page allows no script, so a frame around it takes the measurements.
PROBE = """<iframe src="index.html" style="width: WIDTHpx; height: 900px"></iframe><pre id="facts"></pre><script>
onload = () => {
  const page = frames[0].document;
  facts.textContent = JSON.stringify({
    images: [...page.images].map(image => image.naturalWidth > 0 && image.width > 200),
    injected: page.getElementById("injected") !== null,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    text: page.body.innerText,
  });
};
</script>"""


@pytest.mark.parametrize("width_px", [380, 1300])
def test_page_alone_shows_in_a_browser(report, tmp_path, width_px):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser is None:
        pytest.skip("no Chromium or Chrome on PATH")
    shutil.copy(report / "index.html", tmp_path)
    (tmp_path / "probe.html").write_text(PROBE.replace("WIDTH", str(width_px)))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        "--allow-file-access-from-files",
    ]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = [browser, *flags, (tmp_path / "probe.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    facts = json.loads(unescape(re.search(r'<pre id="facts">(.*?)</pre>', shown, re.DOTALL)[1]))
    assert facts["images"] == [True] * len(list(report.glob("figures/*.svg")))
    assert not facts["injected"]
    assert facts["overflow"] == 0
    assert f"2.00× cuBLAS\twin\t1000³\tnone\t{MARKUP}" in facts["text"]
