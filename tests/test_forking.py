"""A worker that is forked from a template is this process's child, and as isolated as a new process."""

import signal
import sys

import psutil
import pytest

from matmark.catalog.descriptors import load_variant
from matmark.measure.bench import Bench, Trial
from matmark.measure.forking import forking_workers
from runs import write_c_kernel
from support import device_of, make_case

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux alone")


def test_forks_share_no_state_report_their_crashes_and_leave_no_process(tmp_path):
    def outcome_of(name, before):
        variant = load_variant(write_c_kernel(tmp_path, name, before))
        with Bench(device) as bench:
            return bench.check(Trial(variant, make_case("gemm", "float32", 4, 4, 4)))

    device, before = device_of("cpu"), set(psutil.Process().children(recursive=True))
    with forking_workers():
        crashed = outcome_of("marks", 'setenv("MARK", "1", 1); fputs("last words", stderr); abort();')
        [template] = set(psutil.Process().children(recursive=True)) - before
        is_fresh_child = f'!getenv("MARK") && getppid() == {psutil.Process().pid}'
        assert outcome_of("looks", f"if (!({is_fresh_child})) abort();").status == "ok"
        template.kill()
        assert outcome_of("plain", "").status == "ok"
    assert (crashed.status, crashed.signal) == ("crashed", signal.SIGABRT)
    assert crashed.reason.endswith("last words")
    assert set(psutil.Process().children(recursive=True)) == before
