"""Made-up runs for testing the report. No figure here was measured."""

import csv
import itertools
import json
import random
import zlib

from matmark.report.figures import choose_figures
from matmark.report.selection import read_requests
from matmark.results.csv_files import protect

COLUMNS = """experiment op dtype m n k layout alpha beta values seeds backend device_id device device_kind
threads variant params role accuracy engine status reason samples median_s ci_low_s ci_high_s first_launch_s
wall_s end_to_end_s throughput unit error stopped_by warnings row_id node_class hardware rounds clock_mhz
predicted_s bound_by products batch shape_name dtype_b dtype_c modulus end_to_end_low_s end_to_end_high_s
joules measured_at""".split()  # noqa: SIM905
PEERS = ("cublas", "cublas_tf32", "cupy", "clblast", "numpy", "numpy_limbs")
SOFTWARE_CAVEAT = "a software driver: it runs on the CPU"


def row(variant, median_s, device_id="cuda:0", margin=0.01, **changes):
    """A line of summary.csv. With `median_s` None, give a status."""
    backend = device_id.partition(":")[0]
    on_cpu = backend == "cpu" or changes.get("hardware") == "cpu"
    cells = dict.fromkeys(COLUMNS, "") | {
        "experiment": "product",
        "op": "gemm",
        "dtype": "float32",
        "m": 1000,
        "n": 1000,
        "k": 1000,
        "layout": "rrr",
        "alpha": 1,
        "beta": 0,
        "values": "uniform(-1, 1)",
        "seeds": "7",
        "backend": backend,
        "device_id": device_id,
        "node_class": "local",
        "device": "Example Processor 9" if on_cpu else "Example GPU 100",
        "device_kind": "cpu" if on_cpu else "discrete",
        "hardware": "cpu" if on_cpu else "gpu0",
        "threads": 4 if backend == "cpu" else "",
        "variant": variant,
        "params": "{}",
        "engine": "vector",
        "status": "ok",
        "role": "peer" if variant in PEERS else "limit" if variant == "copy" else "own",
        "accuracy": "tf32" if variant == "cublas_tf32" else "fp32",
        "warnings": SOFTWARE_CAVEAT if on_cpu and backend != "cpu" else "",
    }
    cells |= changes
    is_product = cells["op"] == "gemm"
    if median_s is not None:
        work = 2 * (cells["batch"] or 1) * cells["m"] * cells["n"] * (cells["k"] if is_product else 4)
        timed = {"median_s": median_s, "throughput": work / median_s, "unit": "op/s" if is_product else "B/s"}
        timed |= {"samples": 1, "stopped_by": "time_limit", "end_to_end_s": 2 * median_s, "error": 3.0}
        if margin is not None:
            timed |= {"ci_low_s": median_s * (1 - margin), "ci_high_s": median_s * (1 + margin)}
            timed |= {"samples": 50, "stopped_by": "interval"}
        cells |= timed | changes
    identity = [
        cells[name] for name in (*COLUMNS[:13], "variant", "params", "node_class", "batch", "modulus")
    ]
    return cells | {"row_id": cells["row_id"] or f"{zlib.crc32(repr(identity).encode()):08x}"}


def pair(ratio, **case):
    return [row("tiled", 1.0, **case), row("cublas", ratio, **case)]


def ceiling(unit, rate, device_id="cuda:0", **changes):
    """A line of ceilings.csv."""
    rate_unit = "B/s" if unit.startswith("memory") else "op/s"
    return row("", 1.0, device_id, throughput=rate, unit=rate_unit, **changes) | {"ceiling": unit}


def _write_table(path, columns, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        for each in rows:
            writer.writerow(
                {key: protect(cell) if isinstance(cell, str) else cell for key, cell in each.items()}
            )


def write_run(folder, rows, error_maps=None, ceilings=None, **manifest):
    folder.mkdir(parents=True, exist_ok=True)
    _write_table(folder / "summary.csv", COLUMNS, rows)
    if ceilings is not None:
        _write_table(folder / "ceilings.csv", ["ceiling", *COLUMNS], ceilings)
    samples = "".join(f"{each['row_id']},0,0,{each['median_s']}\n" for each in rows if each["median_s"])
    (folder / "timings.csv").write_text("row_id,round,sample,seconds\n" + samples)
    if error_maps is not None:
        (folder / "error_maps.json").write_text(json.dumps(error_maps))
    nodes = {}
    for each in {(each["node_class"], each["device_id"]): each for each in rows}.values():
        machine = {
            "host": "bench7.example.org",
            "processor": "Example Processor 9",
            "system": "Linux",
            "threads": 4,
        }
        node = nodes.setdefault(each["node_class"], machine | {"packages": {"numpy": "2.0"}, "devices": []})
        is_software = each["device_kind"] == "cpu" and each["backend"] != "cpu"
        node["devices"].append(
            {"backend": each["backend"], "index": int(each["device_id"].partition(":")[2])}
            | {
                "name": each["device"],
                "kind": each["device_kind"],
                "api_version": "1.3",
                "driver_version": "1.0",
            }
            | {"libraries": {}, "caveat": SOFTWARE_CAVEAT * is_software}
        )
    experiments = [{"name": name} for name in dict.fromkeys(each["experiment"] for each in rows)]
    usual = {
        "format_version": 1,
        "matmark_version": "0.1.0",
        "run": folder.name,
        "created": "2026-01-02T03:04:05Z",
        "command": "snakemake --cores 4",
        "commit": "0123abc",
        "uncommitted_changes": False,
        "config": {"experiments": experiments, "figures": [], "sample_s": 1, "flush_cache": True},
        "nodes": nodes,
        "inputs": {},
        "kernel_sources": {},
    }
    (folder / "manifest.json").write_text(json.dumps(usual | manifest))
    return folder


# Rates in thousands of millions per second.
_RUNGS = {"naive": 500, "coalesced": 5000, "tiled": 9000, "register_tiled": 35000}
_FLOAT_RATES = {
    "cuda:0": _RUNGS | {"warp_tiled": 48000, "tensor_split": 170000, "cublas": 50000, "cublas_tf32": 400000},
    "opencl:0": _RUNGS | {"clblast": 30000},
    "vulkan:0": _RUNGS | {"cooperative_split": 80000},
    "cpu:0": {"naive": 2, "reordered": 30, "packed": 350, "numpy": 400},
}
_INTEGER_RATES = {
    "cuda:0": _RUNGS | {"tensor": 80000, "cupy": 12000},
    "opencl:0": _RUNGS,
    "vulkan:0": _RUNGS | {"cooperative": 50000},
    "cpu:0": {"naive": 2, "reordered": 30, "packed": 150, "numpy_limbs": 60},
}
_MOVE_RATES = {
    "cuda:0": {"naive": 140, "tiled": 3000, "vectorized": 3700, "cublas": 3200, "cupy": 1100, "copy": 4000},
    "opencl:0": {"naive": 140, "tiled": 2900, "copy": 3900},
    "vulkan:0": {"naive": 130, "tiled": 2800, "copy": 3800},
    "cpu:0": {"naive": 2, "tiled": 20, "numpy": 3, "copy": 30},
}


def figure_of(run, **request):
    figures, unmet = choose_figures(run, read_requests([{"name": "it", "experiment": "product"} | request]))
    assert unmet == []
    return figures[0]


def _case(rates, tiles=(), **case):
    work = 2 * case.get("batch", 1) * case["m"] * case["n"] * (case["k"] or 4)
    for device_id, variants in rates.items():
        for variant, rate in variants.items():
            settings = [({"TILE": tile}, 32 / tile) for tile in tiles if variant == "tiled"] or [({}, 1)]
            settings += [({"threads": 1}, 3.5)] * ((device_id, variant) == ("cpu:0", "naive"))
            for params, slowdown in settings:
                noise = 1 + zlib.crc32(repr((device_id, variant, case)).encode()) % 30 / 100
                seconds = (work / rate / 1e9 * slowdown + 4e-6) * noise
                is_matrix = variant.startswith(("tensor", "cooperative", "cublas_tf32"))
                cells = {"params": json.dumps(params), "engine": "matrix" if is_matrix else "vector"} | case
                if seconds > 5:
                    yield row(
                        variant, None, device_id, status="skipped", reason="predicted to be slow", **cells
                    )
                    continue
                error = 385 if variant == "cublas_tf32" else 0.7 if "split" in variant else 4 * noise
                copies_s = 0 if device_id == "cpu:0" else 1e-4 + case["m"] * case["n"] * 1e-9
                yield row(variant, seconds, device_id, error=error, end_to_end_s=seconds + copies_s, **cells)


def default_rows():
    """Shaped like the default config's run on one GPU."""
    exact = {"accuracy": "exact", "values": "full"}
    square = {"m": 1024, "n": 1024}
    rows = list(_case(_INTEGER_RATES, experiment="words", dtype="uint32", m=1774, n=1024, k=2048, **exact))
    for name, op in (("flip", "transpose_inplace"), ("flip_copy", "transpose")):
        rows += _case(_MOVE_RATES, experiment=name, op=op, dtype="int32", k="", layout="", **square, **exact)
    for side in (256, 512, 1024, 2048, 4096, 8192):
        rows += _case(_FLOAT_RATES, experiment="squares", m=side, n=side, k=side)
    for letters in itertools.product("rc", repeat=3):
        rows += _case(_FLOAT_RATES, experiment="orders", m=1024, n=512, k=256, layout="".join(letters))
    tiled = {device_id: {"tiled": 9000} for device_id in ("cuda:0", "opencl:0", "vulkan:0")}
    tiled["cuda:0"] |= {"cublas": 30000}
    return rows + list(_case(tiled, (4, 8, 16, 32), experiment="tiles", k=1024, **square, **exact))


def study_rows(count=300):
    """Hundreds of scattered shapes, a grid in two dtypes with names and batches, and three kinds of data."""
    rates = {"cuda:0": {"warp_tiled": 48000, "tensor_split": 70000, "cublas": 50000}}
    generator, rows = random.Random(3), []
    for _ in range(count):
        m, n, k = (round(2 ** generator.uniform(3, 13)) for _ in range(3))
        rows += _case(rates | {"cpu:0": {"packed": 350, "numpy": 400}}, experiment="scattered", m=m, n=n, k=k)
    for dtype, batch, m in itertools.product(("float32", "uint32"), (1, 8, 96), (64, 256, 1024, 4096)):
        shape = {"batch": batch, "m": m, "n": 512, "k": 64, "shape_name": "qkv"}
        rows += _case(rates, experiment="layers", dtype=dtype, **shape)
    for values in ("normal", "lognormal(3)", "sparse(0.01)"):
        rows += _case(rates, experiment=values.partition("(")[0], values=values, m=4096, n=4096, k=4096)
    return rows


def cluster_rows():
    """Twenty devices with long names, and shapes that are not square."""
    rows = []
    for node, (m, n, k) in itertools.product(range(5), ((256,) * 3, (8192, 64, 8192), (16384, 1, 16384))):
        for each in _case(_FLOAT_RATES, m=m, n=n, k=k, node_class=f"partition-number-{node}"):
            rows.append(
                each | {"device": f"{each['device']} with a very long name (LLVM 21.1.0, 256 bits) #{node}"}
            )
    return rows
