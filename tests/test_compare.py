"""`matmark compare`."""

import random
import re

import pytest

from matmark.cli import main
from matmark.measure.statistics import estimate
from report_samples import row, write_run


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    """Takes the rows of two runs, and returns the exit status and what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(before, after, percent="5", **manifest_after):
        write_run(tmp_path / "results" / "007", before)
        write_run(tmp_path / "elsewhere", after, **manifest_after)
        status = main(["compare", "007", "elsewhere", *([f"--fail-slower={percent}"] if percent else [])])
        printed = capsys.readouterr()
        return status, re.sub(" +", " ", printed.out + printed.err)

    return run


@pytest.mark.parametrize(
    ("after_s", "line", "status"),
    [
        (1.2, "1.200 1.176 to 1.224 slower", 1),
        (1.06, "1.060 1.039 to 1.081 slower", 0),  # surely slower, but not surely by 5%
        (1.01, "1.010 0.990 to 1.030 not distinguishable", 0),
        (0.5, "0.500 0.490 to 0.510 faster", 0),
    ],
)
def test_verdict_and_exit_status_go_by_the_interval(compare, after_s, line, status):
    code, printed = compare([row("tiled", 1.0)], [row("tiled", after_s)])
    assert line in printed
    assert code == status


def test_pass_says_how_much_wide_intervals_could_hide(compare):
    rows = [row("steady", 1.0), row("noisy", 1.0, ci_low_s=0.8, ci_high_s=1.2)]
    status, printed = compare(rows, rows, percent="10")
    assert status == 0
    assert "Noise would hide a slowdown of about 65% in 1 of 2 pairs." in printed  # 1.1 · 1.2 / 0.8
    assert "Noise would hide" not in compare(rows[:1], rows[:1])[1]


def test_regression_fails_only_on_request(compare):
    assert compare([row("tiled", 1.0)], [row("tiled", 2.0)], percent=None)[0] == 0


def test_noise_raises_no_alarm_and_one_kernel_a_fifth_slower_does(compare):
    generator = random.Random(1)

    def noisy(name, seconds):
        levels = [seconds * generator.lognormvariate(0, 0.02) for _ in range(8)]
        found = estimate([[level * generator.lognormvariate(0, 0.05) for _ in range(20)] for level in levels])
        return row(name, found.median_s, ci_low_s=found.low_s, ci_high_s=found.high_s)

    before, after = ([noisy(f"v{number}", 1.0) for number in range(300)] for _ in range(2))
    assert compare(before, after)[0] == 0
    status, printed = compare(before, [noisy("v0", 1.2), *after[1:]])
    assert status == 1
    assert "1 regression beyond 5%:\n product: v0 on cuda:0" in printed


@pytest.mark.parametrize(
    ("device", "after_s", "status"),
    [("cuda:0", 1.3, 0), ("cuda:0", 1.8, 1), ("cpu:0", 1.8, 0), ("cpu:0", 3.0, 1)],
)
def test_single_samples_tell_only_large_changes_and_say_so(compare, device, after_s, status):
    code, printed = compare(*([row("naive", each, device, margin=None)] for each in (1.0, after_s)))
    assert code == status
    assert "Raise sample_s" in printed


@pytest.mark.parametrize(
    "other",
    [
        {"m": 2000, "n": 500},
        {"dtype": "float64"},
        {"layout": "rcr"},
        {"beta": 1},
        {"values": "normal"},
        {"device_id": "opencl:0"},
        {"hardware": "cpu"},
    ],
)
def test_different_work_is_never_paired_and_nothing_to_judge_does_not_pass(compare, other):
    status, printed = compare(
        [row("tiled", 1.0, "vulkan:0")], [row("tiled", 1.0, **{"device_id": "vulkan:0"} | other)]
    )
    assert "only in A:\n product on vulkan:0, 1 row: tiled at 1000×1000×1000" in printed
    assert "only in B" in printed
    assert "nothing to judge" in printed
    assert status == 2


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"params": '{"TILE": 8}'}, 'params {} -> {"TILE": 8}'),
        ({"experiment": "renamed"}, "experiment product -> renamed"),
        ({"device": "Newer GPU"}, "device Example GPU 100 -> Newer GPU"),
        ({"warnings": "the GPU throttled"}, "B has a warning"),
    ],
)
def test_same_work_still_pairs_and_the_change_is_noted(compare, change, note):
    status, printed = compare([row("tiled", 1.0)], [row("tiled", 2.0, **change)])
    assert (status, note in printed) == (1, True)


def test_change_in_a_peer_points_to_the_machine(compare):
    before = [row("tiled", 1.0), row("cublas", 1.0)]
    assert "Peers changed too (cublas)" in compare(before, [row("tiled", 2.0), row("cublas", 2.0)])[1]
    assert "Peers changed" not in compare(before, [row("tiled", 2.0), row("cublas", 1.0)])[1]


def test_swept_rows_pair_by_their_value(compare):
    def swept(*tiles):
        return [row("tiled", 1 / tile, params=f'{{"TILE": {tile}}}') for tile in tiles]

    status, printed = compare(swept(8, 16), swept(4, 8))
    assert status == 0
    assert "1 pair: 0 faster, 0 slower, 1 not distinguishable" in printed


def test_devices_pair_by_model_when_their_numbers_have_swapped(compare):
    def two(fast, slow):
        return [row("tiled", 1.0, fast, device="Fast"), row("tiled", 9.0, slow, device="Slow")]

    status, printed = compare(two("cuda:0", "cuda:1"), two("cuda:1", "cuda:0"))
    assert (status, "2 not distinguishable" in printed) == (0, True)


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ({"status": "wrong"}, 1),
        ({"status": "skipped", "predicted_s": 20}, 1),
        ({"status": "skipped", "predicted_s": 1.1}, 0),
    ],
)
def test_row_that_lost_its_time_is_listed_and_can_be_a_regression(compare, after, status):
    code, printed = compare([row("a", 1.0), row("b", 1.0)], [row("a", 1.0), row("b", None, **after)])
    assert f"ok -> {after['status']}" in printed
    assert code == status


def test_manifest_differences_are_listed_but_not_the_date(compare):
    rows = [row("tiled", 1.0)]
    _, printed = compare(rows, rows, commit="fedcba9", kernel_sources={"tiled.cu": "ab12"}, created="later")
    assert "differ:\n commit: 0123abc -> fedcba9\n kernel_sources.tiled.cu: absent -> ab12\n\n" in printed


@pytest.mark.parametrize("percent", ["-1", "nan", "inf"])
def test_bad_percentage_is_refused(compare, percent):
    status, printed = compare([row("tiled", 1.0)], [row("tiled", 9.0)], percent)
    assert (status, "is not a percentage" in printed) == (2, True)


def test_unknown_run_is_refused_with_the_known_ones(compare, capsys):
    compare([row("tiled", 1.0)], [row("tiled", 1.0)])
    assert main(["compare", "007", "008"]) == 2
    assert "'008' is not a finished run: it has no summary.csv. Choose from: 007" in capsys.readouterr().err
