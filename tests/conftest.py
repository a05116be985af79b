import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from matmark.measure.bench import Bench, Settings
from matmark.results.run import load_run
from report_samples import write_run
from support import device_of

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Tests neither fill the user's cache nor lean on it.
os.environ.setdefault("MATMARK_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "matmark"))


@pytest.fixture(scope="session")
def bench_for():
    """bench_for(backend) is a Bench that all tests share, since a worker takes a second to start."""
    with ExitStack() as stack:
        yield cache(
            lambda backend: stack.enter_context(Bench(device_of(backend), Settings(0.05), 2, diagnoses=False))
        )


@pytest.fixture
def run_of(tmp_path):
    return lambda *rows, **manifest: load_run(write_run(tmp_path / "run", rows, **manifest))
