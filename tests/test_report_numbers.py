"""What the report reads, and the ratios, tables and sentences that it makes of it."""

import subprocess
import sys

import pytest

from matmark.errors import InputError
from matmark.report import overview, tables
from matmark.report.macros import macros_text
from matmark.report.terminal import summary_text
from matmark.results.ratios import digits, main_ratios, standing
from matmark.results.run import load_run
from report_samples import cluster_rows, default_rows, row, write_run


def ratio_texts(run, variant, device_id="cuda:0"):
    (chosen,) = (each for each in run.rows if (each.series, each.device_id) == (variant, device_id))
    return [ratio.text for ratio in main_ratios(run, chosen)]


def lines_of(table):
    return [dict(zip(table.columns, cells, strict=True)) for cells in table.rows]


def overview_of(run, every_api=False):
    found = list(overview.findings(run, run.rows)) if every_api else overview.leading_findings(run, run.rows)
    return lines_of(overview.overview_table(run, "", found))


def cube(side):
    return {"m": side, "n": side, "k": side}


@pytest.mark.parametrize(("lacking", "interval"), [(0, (3, 3)), (2, (2.8, 3.215)), (3, None)])
def test_few_cases_without_an_interval_widen_that_of_a_large_studys_mean(run_of, lacking, interval):
    ours = [row("tiled", 1.0, margin=1e-9, m=m) for m in range(1, 21)]
    peers = [row("cublas", 3.0, margin=None if m <= lacking else 1e-9, m=m) for m in range(1, 21)]
    run = run_of(*ours, *peers)
    assert standing(run, run.rows).spreads[0].interval == pytest.approx(interval, rel=1e-3)


@pytest.mark.parametrize("name", ["NA", "007", "null", "1e3", "=1+1", "'-x"])
def test_names_are_read_as_the_text_that_was_written(run_of, name):
    (read,) = run_of(row(name, 1.0, experiment=name, seeds=name)).rows
    assert (read.experiment, read.variant, read.seeds) == (name, name, name)


def test_newer_format_is_refused(run_of):
    with pytest.raises(InputError, match=r"format_version 2 is newer .* Update matmark"):
        run_of(row("naive", 1.0), format_version=2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-60], "row 1 does not have a cell for each column"),
        (lambda text: text.replace(",1000,", ",many,", 1), r"row 1: .*\$\.m"),
        (lambda text: text.replace(",0.125,", ",0,"), "row 1 is ok, but has no positive median_s"),
        (lambda text: text.replace("status", "state"), "missing required field `status`"),
        (
            lambda text: text.replace(",", ";").replace(".", ","),
            "separated by semicolons, not commas. A spreadsheet",
        ),
        (lambda text: text.replace(",", "\t"), "separated by tabs"),
    ],
)
def test_damaged_summary_is_refused_with_the_place(tmp_path, damage, message):
    summary = write_run(tmp_path, [row("naive", 0.125)]) / "summary.csv"
    summary.write_text(damage(summary.read_text()))
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)


def test_variant_is_split_only_by_params_that_vary_within_a_case(run_of):
    run = run_of(
        row("preset", 1.0, params='{"TILE": 8}', **cube(64)),
        row("preset", 1.0, params='{"TILE": 32}'),
        row("swept", 1.0, params='{"PAD": 1, "TILE": 16}'),
        row("swept", 1.0, params='{"PAD": 1, "TILE": 4}'),
    )
    assert [each.series for each in run.rows] == ["preset", "preset", "swept, TILE=4", "swept, TILE=16"]


def test_headline_is_the_fastest_peer_of_the_own_class_and_tf32_stands_apart(run_of):
    run = run_of(row("split", 1.0), row("cupy", 4.0), row("cublas", 3.0), row("cublas_tf32", 0.5))
    assert ratio_texts(run, "split") == ["3.00× cuBLAS", "0.50× cuBLAS TF32 (less accurate)"]


def test_less_accurate_kernel_is_never_set_against_a_more_accurate_peer(run_of):
    run = run_of(row("rough", 1.0, accuracy="tf32"), row("honest", 6.0), row("cublas", 3.0))
    assert ratio_texts(run, "rough") == []
    assert standing(run, run.rows).row.variant == "honest"


def test_half_precision_kernel_leads_where_the_inputs_are_half_precision(run_of):
    half = {"dtype": "float16", "accuracy": "half"}
    run = run_of(
        row("naive", 9.0, dtype="float16"), row("tensor_half", 2.0, **half), row("cublas", 1.0, **half)
    )
    assert standing(run, run.rows).ratios[0].text == "0.50× cuBLAS"


@pytest.mark.parametrize(
    "elsewhere",
    [
        {"m": 999},
        {"layout": "rcr"},
        {"beta": 1},
        {"values": "normal"},
        {"experiment": "other"},
        {"node_class": "other"},
        {"device_id": "cuda:1", "hardware": "gpu1"},
    ],
)
def test_no_ratio_crosses_cases_or_hardware(run_of, elsewhere):
    assert ratio_texts(run_of(row("tiled", 1.0), row("cublas", 2.0, **elsewhere)), "tiled") == []


def test_other_apis_are_also_set_against_cuda_on_the_same_gpu(run_of):
    moved = {"op": "transpose", "k": "", "accuracy": "exact"}
    run = run_of(
        row("tiled", 4.0, "vulkan:0", **moved),
        row("copy", 3.0, "vulkan:0", **moved),
        row("copy", 2.0, **moved),
        row("cublas", 5.0, **moved),
    )
    assert ratio_texts(run, "tiled", "vulkan:0") == ["0.75× copy", "1.25× cuBLAS", "0.50× CUDA's copy"]


def test_one_thread_is_not_set_against_a_peer_on_all_cores(run_of):
    run = run_of(row("naive", 8.0, "cpu:0", params='{"threads": 1}'), row("numpy", 1.0, "cpu:0"))
    assert ratio_texts(run, "naive, 1 thread", "cpu:0") == []


def test_textbook_table_has_the_three_speedups_and_the_fair_one(run_of):
    run = run_of(
        row("naive", 0.5, "vulkan:0"),
        row("naive", 10.0, "cpu:0"),
        row("naive", 30.0, "cpu:0", params='{"threads": 1}'),
        row("packed", 2.0, "cpu:0"),
        row("numpy", 1.0, "cpu:0"),
    )
    table = tables.textbook_table(run, run.rows)
    cells = dict(zip(table.columns, table.rows[0], strict=True))
    assert [cells[name] for name in ("Device", "b/a", "c/a", "c/b")] == [
        "vulkan:0",
        "20.0×",
        "60.0×",
        "3.00×",
    ]
    assert cells["Fair: over the best CPU code"] == "2.00× NumPy"


def test_each_rung_is_set_against_the_one_before_in_a_case_that_both_ran(run_of):
    run = run_of(
        row("naive", 8.0, **cube(64)),
        row("tiled", 2.0, **cube(64)),
        row("tiled", 3.0),
        row("tiled_managed", 6.0),
        row("register_tiled", 1.0),
    )
    assert {(x["Variant"], x["Case"], x["Gain"]) for x in lines_of(tables.ladder_table(run, run.rows))} == {
        ("naive", "64×64×64", "–"),
        ("tiled", "64×64×64", "4.00× naive"),
        ("tiled_managed", "1000×1000×1000", "0.50× tiled"),
        ("register_tiled", "1000×1000×1000", "3.00× tiled"),
    }


def test_ladder_follows_the_manifest_and_so_has_the_users_rungs(run_of):
    def record(name, *below):
        return {"backend": "cuda", "op": "gemm", "name": name, "below": below, "is_first_rung": not below}

    variants = [
        record("zeroth"),
        record("mine", "absent", "zeroth"),
        record("also", "mine", "absent", "zeroth"),
    ]
    users = [row("also", 1.0, role="user"), row("mine", 2.0, role="user")]
    run = run_of(*users, row("zeroth", 8.0), variants=variants)
    gains = [(line["Variant"], line["Gain"]) for line in lines_of(tables.ladder_table(run, run.rows))]
    assert gains == [("zeroth", "–"), ("mine", "4.00× zeroth"), ("also", "2.00× mine")]


@pytest.mark.parametrize(
    ("peer_s", "margin", "speedup", "verdict"),
    [
        (2.0, 0.01, "2.00× cuBLAS", "win"),
        (0.5, 0.01, "0.50× cuBLAS", "loss"),
        (1.01, 0.01, "1.01× cuBLAS", "tie"),
        (2.0, None, "2.00× cuBLAS", "too few samples"),
    ],
)
def test_overview_calls_a_win_only_where_the_interval_does(run_of, peer_s, margin, speedup, verdict):
    (line,) = overview_of(run_of(row("tiled", 1.0), row("cublas", peer_s, margin=margin)))
    assert (line["Speed-up"], line["Verdict"], line["Cases"]) == (speedup, verdict, "1000³")


def test_overview_has_the_geometric_mean_the_best_the_worst_and_the_peers_warning(run_of):
    small = [row("tiled", 2.0, **cube(64)), row("cublas", 1.0, **cube(64))]
    (line,) = overview_of(run_of(*small, row("tiled", 1.0), row("cublas", 8.0, warnings="the GPU throttled")))
    assert line["Speed-up"] == "2.00× cuBLAS"
    assert (line["Best"], line["Worst"]) == ("8.00× at 1000³", "0.50× at 64³")
    assert line["Doubts"] == "1 warned"


def test_case_whose_peer_was_skipped_is_not_averaged_in_against_the_copy(run_of):
    small = [row("tiled", 1.0, **cube(64)), row("copy", 0.01, **cube(64))]
    (line,) = overview_of(run_of(*small, row("tiled", 1.0), row("copy", 0.01), row("cublas", 2.0)))
    assert (line["Speed-up"], line["Also"]) == ("2.00× cuBLAS", "0.010× copy")
    assert line["Cases"] == "1 of 2"


@pytest.mark.parametrize(
    ("copied_s", "sentence"),
    [
        ((0.5, 2.0, 0.5), "it pays from 400×400×400 up"),
        ((0.5, 0.5, 0.5), "it pays at every size, down to 100×100×100"),
        ((0.5, 0.5, 2.0), "it does not pay at the largest size"),
    ],
)
def test_gpu_pays_from_the_size_after_its_last_loss(run_of, copied_s, sentence):
    rows = []
    for side, seconds in zip((100, 200, 400), copied_s, strict=True):
        rows += [
            row("tiled", 0.1, end_to_end_s=seconds, **cube(side)),
            row("numpy", 1.0, "cpu:0", **cube(side)),
        ]
        rows.append(row("cublas_tf32", 0.01, **cube(side)))
    run = run_of(*rows)
    table = tables.offload_table(run, run.rows)
    assert sentence in table.note
    assert {(line["Variant"], line["Alone"]) for line in lines_of(table)} == {("tiled", "10.0×")}


def test_speedup_with_copies_is_credited_to_the_kernel_that_had_it(run_of):
    on_gpu = [row("tiled", 0.1, end_to_end_s=0.5), row("naive", 0.2, "opencl:0", end_to_end_s=0.25)]
    run = run_of(*on_gpu, row("numpy", 1.0, "cpu:0"))
    (line,) = lines_of(tables.offload_table(run, run.rows))
    assert (line["With copies"], line["By"]) == ("4.00×", "naive on opencl:0")


def test_overview_leads_with_each_hardwares_native_api_and_keeps_the_users_kernel(run_of):
    on_gpu = [
        row("tiled", 1.0),
        row("mine", 8.0, role="user"),
        row("cublas", 4.0),
        row("tiled", 8.0, "vulkan:0"),
    ]
    on_cpu = [
        row("tiled", 1.0, "opencl:1", hardware="cpu"),
        row("packed", 2.0, "cpu:0"),
        row("numpy", 1.0, "cpu:0"),
    ]
    run = run_of(*on_gpu, *on_cpu)
    assert [(line["Device"], line["Kernel"], line["Speed-up"]) for line in overview_of(run)] == [
        ("cuda:0", "tiled", "4.00× cuBLAS"),
        ("cuda:0", "mine", "0.50× cuBLAS"),
        ("cpu:0", "packed", "0.50× NumPy"),
    ]
    assert [line["Device"] for line in overview_of(run, every_api=True)][2:] == [
        "vulkan:0",
        "cpu:0",
        "opencl:1",
    ]


def test_each_peer_has_its_macro_whichever_was_the_faster(run_of):
    macros = macros_text(run_of(row("tiled", 1.0), row("cublas", 3.0), row("cupy", 2.0)))
    assert r"\newcommand{\mmProductCudaZeroOverCublas}{3.00}" in macros
    assert r"\newcommand{\mmProductCudaZeroOverCupy}{2.00}" in macros


def test_terminal_summary_drops_further_apis_before_whole_experiments(run_of):
    apis = ("cuda:0", "opencl:0", "vulkan:0")
    rows = [row("tiled", 1.0, api, experiment=f"e{number}") for number in range(16) for api in apis]
    lines = summary_text(run_of(*rows)).splitlines()
    assert len(lines) <= 35
    assert sum(" cuda:0 " in line for line in lines) == 16
    assert "The report has 32 more lines, of further APIs." in lines


@pytest.mark.parametrize(
    ("value", "text"),
    [(38051.2, "38,051"), (99.96, "100"), (9.996, "10.0"), (0.954, "0.95"), (0.00123, "0.0012")],
)
def test_ratios_are_rounded_without_exponents(value, text):
    assert digits(value) == text


@pytest.mark.parametrize("make_rows", [default_rows, cluster_rows])
def test_terminal_summary_fits_a_screen_and_keeps_the_bad_news(run_of, make_rows):
    broken = [row(f"v{number}", None, status="crashed", reason="\x1b[2Jlong\n" * 99) for number in range(9)]
    text = summary_text(run_of(*make_rows(), *broken, row("naive", 1.0, "vulkan:7", hardware="cpu")))
    lines = text.splitlines()
    assert len(lines) <= 35
    assert max(map(len, lines)) <= 110
    assert "vulkan:7 is a software driver" in text
    assert "FAILED: v0 on cuda:0 crashed" in text
    assert "6 more failures" in text
    assert "\x1b" not in text


def test_report_imports_no_back_end_and_nothing_that_measures():
    names = "matmark.report.manual, matmark.report.page, matmark.results.publishing, matmark.steps.report"
    code = f"import sys, {names}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "matmark.report.page" in modules
    assert [
        name for name in modules.split() if name.startswith(("matmark.backends", "matmark.measure"))
    ] == []
