"""What is particular to the fast CUDA kernels. References come from the CPU, through the harness."""

import numpy as np
import pytest

from cuda_cases import RANGES, both_main_loops, checker, uniform
from matmark.problems.case import LAYOUTS, Values
from support import case_of_matrices, make_case

pytestmark = pytest.mark.gpu

TENSOR_KERNELS = [("tensor", "uint32"), ("tensor_split", "float32"), ("tensor_half", "float16")]


@pytest.fixture
def check(bench_for):
    return checker(bench_for("cuda"))


@both_main_loops
@pytest.mark.parametrize("beta", [0, 0.5])
@pytest.mark.parametrize("spoil", RANGES)
def test_split_kernel_keeps_the_fp32_limit_on_any_range(check, tmp_path, spoil, beta, wgmma):
    matrices = {"a": uniform(1, 150, 100), "b": uniform(2, 100, 164)}
    spoil(**matrices)
    matrices |= {"c": uniform(3, 150, 164) * np.float32(1e-33)} if beta else {}
    case = case_of_matrices(tmp_path, "gemm", "float32", matrices, beta=beta)
    assert check("tensor_split", case, tmp_path, WGMMA=wgmma).accuracy == "fp32"


def lognormal(random, shape):
    return np.exp(3 * random.normal(size=shape)) * random.choice([-1, 1], shape)


def softmax_rows(random, shape):
    weights = np.exp(8 * random.normal(size=shape))
    return weights / weights.sum(axis=1, keepdims=True)


def gaussian_kernel(random, shape):
    return np.exp(-((np.subtract.outer(*map(np.arange, shape)) / 20) ** 2))


@both_main_loops
@pytest.mark.parametrize("shape", [(700, 600, 800), (701, 603, 799)], ids=["aligned", "odd"])
@pytest.mark.parametrize("draw", [lognormal, softmax_rows, gaussian_kernel])
def test_split_kernel_is_as_accurate_on_wide_data_as_on_mild(check, tmp_path, draw, shape, wgmma):
    (m, n, k), random = shape, np.random.default_rng(1)
    case = case_of_matrices(
        tmp_path, "gemm", "float32", {"a": draw(random, (m, k)), "b": draw(random, (k, n))}
    )
    assert check("tensor_split", case, tmp_path, WGMMA=wgmma).error < 2 * k**0.5


@both_main_loops
@pytest.mark.parametrize(("k", "a_high", "b_high"), [(1, 4095, 4095), (3, 2300, 2300), (32, 100_000, 5)])
def test_split_kernel_multiplies_small_integers_exactly(check, tmp_path, k, a_high, b_high, wgmma):
    random = np.random.default_rng(k)
    a, b = random.integers(a_high // 2, a_high, (70, k)), random.integers(-b_high, b_high, (k, 90))
    case = case_of_matrices(tmp_path, "gemm", "float32", {"a": a, "b": b})
    assert check("tensor_split", case, tmp_path, WGMMA=wgmma).accuracy == "exact"


def test_split_kernel_is_exact_where_rounded_high_parts_would_pass_2_to_the_24(check, tmp_path):
    a, b = np.full((640, 4097), 4095), np.ones((4097, 640))
    a[:, -1] = 1
    case = case_of_matrices(tmp_path, "gemm", "float32", {"a": a, "b": b})
    assert check("tensor_split", case, tmp_path).accuracy == "exact"


@pytest.mark.parametrize("k", [32, 64, 1000])
@pytest.mark.parametrize(
    "values", [Values("uniform", 0, 1), Values("uniform", 1, 2), Values("normal")], ids=str
)
def test_split_kernel_keeps_the_limit_for_generated_values(check, values, k):
    check("tensor_split", make_case("gemm", "float32", 512, 512, k, values=values))


@both_main_loops
def test_byte_products_wrap_in_the_accumulator(check, tmp_path, wgmma):
    k = 70_000  # 255 · 255 · k is past 2^32
    ones = {"a": np.full((9, k), 0xFFFFFFFF, np.uint32), "b": np.full((k, 12), 0xFFFFFFFF, np.uint32)}
    case = case_of_matrices(tmp_path, "gemm", "uint32", ones)
    check("tensor", case, tmp_path, tmp_path / "out.npy", WGMMA=wgmma, SPLITS=1)
    assert (np.load(tmp_path / "out.npy") == k).all()  # (−1)·(−1), k times


@pytest.mark.parametrize("layout", LAYOUTS[::2])
@pytest.mark.parametrize(("name", "dtype"), [*TENSOR_KERNELS, ("tensor_half", "bfloat16")])
def test_mma_sync_path_takes_any_layout(check, name, dtype, layout):
    check(name, make_case("gemm", dtype, 137, 200, 328, layout=layout, alpha=3, beta=-2), WGMMA=0)


@pytest.mark.parametrize("shape", [(2504, 2304, 200), (2501, 2303, 201)], ids=["aligned", "odd"])
@pytest.mark.parametrize("cluster", [1, 2])
@pytest.mark.parametrize(("name", "dtype"), TENSOR_KERNELS)
def test_persistent_blocks_take_tile_after_tile(check, name, dtype, cluster, shape):
    check(name, make_case("gemm", dtype, *shape), WGMMA=1, CLUSTER=cluster)


@pytest.mark.parametrize("width", [160, 208, 224])
def test_a_tile_may_end_within_a_box_of_b(check, width):
    check("tensor_half", make_case("gemm", "float16", 2504, 2304, 200), WGMMA=1, BN=width, CLUSTER=2)


@pytest.mark.parametrize("width", [64, 128, 208, 256])
@pytest.mark.parametrize(("name", "dtype"), [("tensor", "int32"), ("tensor_half", "bfloat16")])
def test_every_tile_width_is_right(check, name, dtype, width):
    check(name, make_case("gemm", dtype, 300, 500, 136, layout="ccr"), WGMMA=1, BN=width)


@pytest.mark.parametrize("k", [1, 58, 59, 60, 61, 62, 63, 129])
def test_interleaved_tiles_are_right_however_rows_miss_16_bytes(check, k):
    check("tensor_half", make_case("gemm", "float16", 8 + 17 * k, 67 + k, k), WGMMA=1, ROW_STEP=8, BN=128)


@pytest.mark.parametrize("splits", [1, 3])
@pytest.mark.parametrize("cluster", [1, 2])
def test_interleaved_tiles_take_clusters_shares_of_k_and_beta(check, cluster, splits):
    case = make_case("gemm", "bfloat16", 2051, 1301, 189, alpha=3, beta=-2)
    check("tensor_half", case, WGMMA=1, ROW_STEP=8, BN=256, CLUSTER=cluster, SPLITS=splits)


@pytest.mark.parametrize("row_step", [1, 8])
def test_nan_and_inf_stay_out_of_the_rows_beside_them_in_memory(check, tmp_path, row_step):
    a, b = uniform(1, 300, 75), uniform(2, 75, 131)
    a[::3, -7:], a[::3, :7], b[:, 0] = np.nan, np.inf, np.nan
    case = case_of_matrices(tmp_path, "gemm", "float16", {"a": a, "b": b})
    check("tensor_half", case, tmp_path, tmp_path / "out.npy", WGMMA=1, ROW_STEP=row_step)
    is_finite = np.outer(np.arange(300) % 3 > 0, np.arange(131) > 0)
    assert (np.isfinite(np.load(tmp_path / "out.npy")) == is_finite).all()


@pytest.mark.parametrize("cluster", [1, 2])
@pytest.mark.parametrize(
    ("shape", "layout"),
    [((2304, 2056, 136), "crr"), ((2301, 2041, 57), "rcr"), ((2047, 4097, 331), "rrr"), ((9, 65, 8), "rrr")],
    ids=str,
)
def test_narrow_tiles_finish_the_last_wave_and_the_right_edge(check, shape, layout, cluster):
    case = make_case("gemm", "float16", *shape, layout=layout)
    check("tensor_half", case, WGMMA=1, BN=256, TAIL_BN=64, SPLITS=1, CLUSTER=cluster)


@both_main_loops
@pytest.mark.parametrize(
    ("shape", "layout"), [((2, 2, 1), "rrr"), ((301, 203, 517), "ccr"), ((512, 520, 512), "rcc")], ids=str
)
def test_strassens_seven_products_are_exact(check, shape, layout, wgmma):
    case = make_case("gemm", "int32", *shape, layout=layout, alpha=3, beta=-2)
    check("tensor", case, WGMMA=wgmma, STRASSEN=1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_operands_that_are_turned_first_give_the_same_product(check, layout):
    check("warp_tiled", make_case("gemm", "float32", 132, 200, 76, layout=layout), TURN=1)


@pytest.mark.parametrize("layout", LAYOUTS[::2])
@pytest.mark.parametrize("shape", [(131, 201, 75), (132, 6, 1), (2, 3, 700)], ids=str)
def test_operands_that_are_aligned_first_give_the_same_product(check, shape, layout):
    check("warp_tiled", make_case("gemm", "int32", *shape, layout=layout, alpha=3, beta=-2), ALIGN=1, TURN=1)


@pytest.mark.parametrize(
    "tile", [(128, 128, 32), (128, 128, 16), (128, 64, 16), (64, 64, 16), (32, 32, 32)], ids=str
)
@pytest.mark.parametrize(("shape", "layout"), [((132, 200, 7), "crr"), ((131, 201, 203), "rrr")], ids=str)
def test_every_tiling_of_warp_tiled_is_right(check, tile, shape, layout):
    params = dict(zip(("BM", "BN", "BK"), tile, strict=True))
    check("warp_tiled", make_case("gemm", "float32", *shape, layout=layout), SPLITS=1, **params)


@pytest.mark.parametrize("splits", [3, 40])
@pytest.mark.parametrize(
    ("name", "dtype"), [("warp_tiled", "float32"), ("tensor", "int32"), ("tensor_half", "float16")]
)
def test_shares_of_k_add_up(check, name, dtype, splits):
    check(name, make_case("gemm", dtype, 65, 71, 6001, alpha=3, beta=-2), SPLITS=splits)


@pytest.mark.parametrize("layout", ["rrr", "ccr"])
@pytest.mark.parametrize(
    "shape", [(520, 1, 20_000), (1, 520, 20_000), (1, 1, 300_001), (301, 1, 31), (1, 9000, 3)], ids=str
)
@pytest.mark.parametrize(("name", "dtype"), TENSOR_KERNELS)
def test_a_matrix_times_a_vector_is_right(check, name, dtype, shape, layout):
    check(name, make_case("gemm", dtype, *shape, layout=layout, alpha=3, beta=-2))
