import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import matmark
from array_samples import bits, exact_product
from matmark.backends.cuda.binding import load_cupy
from support import device_of

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error:a kernel does not build")]

SPIN = """
extern "C" __global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@pytest.fixture(scope="module")
def cupy():
    device_of("cuda")
    return load_cupy()


def words(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(2**32, size=shape, dtype=np.uint32)


def views_of(cupy, x):
    yield cupy.asarray(x)
    yield cupy.asarray(x.T.copy()).T
    yield cupy.asarray(np.repeat(x, 2, 1))[:, ::2]
    yield cupy.asarray(x[::-1].copy())[::-1]
    yield cupy.asarray(np.append(x.dtype.type(0), x))[1:].reshape(x.shape)  # dense, and not aligned


@pytest.mark.parametrize(("m", "n", "k"), [(132, 260, 72), (131, 1, 67), (3, 5, 0), (0, 5, 3)])
def test_cupy_views_give_numpys_product_and_stay_on_the_gpu(cupy, m, n, k):
    a, b, c = words(m, k), words(k, n, seed=1), words(m, n, seed=2)
    for on_a, on_b, on_c in zip(*(views_of(cupy, x) for x in (a, b, c)), strict=True):
        product = matmark.gemm(on_a, on_b)
        assert isinstance(product, cupy.ndarray)
        np.testing.assert_array_equal(product.get(), a @ b, strict=True)
        assert matmark.gemm(on_a, on_b, 3, 5, on_c) is on_c
        np.testing.assert_array_equal(on_c.get(), 3 * (a @ b) + 5 * c)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_float_products_have_their_full_accuracy(cupy, dtype):
    random = np.random.default_rng(0)
    a, b = (random.uniform(-1, 1, shape).astype(dtype) for shape in [(200, 40), (40, 136)])
    product = matmark.gemm(cupy.asarray(a), cupy.asarray(b)).get()
    assert product.dtype == ("float32" if dtype == "float16" else dtype)
    a, b = a.astype(np.longdouble), b.astype(np.longdouble)
    assert (abs(product - a @ b) <= 8 * np.finfo(product.dtype).eps * (abs(a) @ abs(b))).all()


@pytest.mark.parametrize("dtypes", ["u1 u4", "u4 u1", "i1 i1", "i2 u1", "u8 u8", "f2 f2", "f4 f4", "i4 f8"])
def test_matmul_of_cupy_stacks_is_numpys(cupy, dtypes):
    left, right = dtypes.split()
    for shapes in [((3, 130, 40), (3, 40, 136)), ((2, 1, 70, 40), (3, 40, 68))]:
        a, b = bits(left, *shapes[0]), bits(right, *shapes[1], seed=1)
        np.testing.assert_array_equal(
            matmark.matmul(cupy.asarray(a), cupy.asarray(b)).get(), a @ b, strict=True
        )


@pytest.mark.parametrize(("dtype", "modulus"), [("uint32", 2**32 - 5), ("int64", 2**61 - 1)])
def test_modulus_and_an_alpha_of_zero_hold_on_the_gpu(cupy, dtype, modulus):
    a, c = bits(dtype, 40, 40), bits(dtype, 40, 40, seed=1)
    for alpha in (-3, 0):
        result = matmark.gemm(*[cupy.asarray(a)] * 2, alpha, 5, cupy.asarray(c), modulus=modulus)
        assert result.tolist() == ((alpha * exact_product(a, a) + 5 * c.astype(object)) % modulus).tolist()


def test_c_may_be_a_and_vectors_are_taken(cupy):
    a, v = words(260, 260), words(260)
    on_a = cupy.asarray(a)
    np.testing.assert_array_equal(matmark.gemm(on_a, cupy.asarray(v)).get(), a @ v, strict=True)
    np.testing.assert_array_equal(matmark.gemm(on_a, on_a, beta=1, c=on_a).get(), a @ a + a)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
def test_transposes_of_cupy_views_are_exact(cupy, dtype):
    for shape in [(67, 130), (131, 131), (0, 4)]:
        a = words(*shape).astype(dtype)
        for view in views_of(cupy, a):
            np.testing.assert_array_equal(matmark.transpose(view).get(), a.T, strict=True)
            if shape[0] == shape[1]:
                assert matmark.transpose(view, inplace=True) is view
                np.testing.assert_array_equal(view.get(), a.T)


def test_work_is_queued_on_the_current_stream_and_not_waited_for(cupy):
    a = words(260, 260)
    source, on_a = cupy.asarray(a), cupy.zeros(a.shape, "uint32")
    spin, stream = cupy.RawKernel(SPIN, "spin"), cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.runtime.deviceSynchronize()
    with stream:
        # The first round builds, loads and fills the pool, all of which may wait.
        for cycles, operand in [(1, cupy.zeros_like(on_a)), (10**9, source)]:
            result = None
            spin((1,), (1,), (np.int64(cycles),))
            on_a[...] = operand  # work on any other stream would still find zeros
            result = matmark.transpose(matmark.gemm(on_a, on_a))
            was_waited_for = stream.done
            stream.synchronize()
        np.testing.assert_array_equal(result.get(), (a @ a).T)
    assert not was_waited_for


@pytest.mark.parametrize("dtype", ["uint32", "float32"])
def test_a_captured_graph_touches_no_array_that_is_allocated_later(cupy, dtype):
    a = (words(512, 512) % 8).astype(dtype)
    stream, pool = cupy.cuda.Stream(non_blocking=True), cupy.cuda.MemoryPool()
    with stream, cupy.cuda.using_allocator(pool.malloc):
        dense, strided, c, turned = (cupy.zeros((512, 512 * step), dtype)[:, ::step] for step in (1, 2, 2, 2))

        def work():
            matmark.gemm(strided, dense, c=c)  # on copies of A and of C
            turned[...] = strided
            matmark.transpose(turned, inplace=True)
            return matmark.gemm(dense, dense), matmark.transpose(strided)

        work()
        stream.begin_capture()
        product, transposed = work()
        graph = stream.end_capture()
        bystanders = []
        while pool.free_bytes():
            bystanders.append(cupy.full(min(pool.free_bytes(), 2**16), 7, "uint8"))
        for scale in (1, 2):
            dense[...] = strided[...] = cupy.asarray(scale * a)
            graph.launch(stream)
            for result, expected in [
                (product, a @ a * scale),
                (c, a @ a * scale),
                (transposed, a.T),
                (turned, a.T),
            ]:
                np.testing.assert_array_equal(result.get(), scale * expected)
        assert bystanders and all(bool((each == 7).all()) for each in bystanders)


def test_a_new_thread_may_begin_with_a_launch_that_is_already_bound(cupy):
    a = words(260, 260)
    on_a, c = cupy.asarray(a), cupy.zeros(a.shape, "uint32")
    matmark.gemm(on_a, on_a, c=c).fill(0)
    with ThreadPoolExecutor(1) as pool:
        np.testing.assert_array_equal(pool.submit(matmark.gemm, on_a, on_a, c=c).result().get(), a @ a)


def test_arrays_in_different_memories_are_refused(cupy):
    on_gpu = cupy.asarray(words(2, 2))
    with pytest.raises(TypeError, match="cannot be mixed"):
        matmark.gemm(on_gpu, words(2, 2))
    with pytest.raises(ValueError, match="stay there"):
        matmark.gemm(on_gpu, on_gpu, device="cpu")


def test_uint32_product_is_five_times_as_fast_as_cupys_by_the_wall_clock(cupy, capsys):
    if device_of("cuda").compute_capability != 90:
        pytest.skip("the figure is for Hopper")
    a, b = cupy.asarray(words(4096, 4096)), cupy.asarray(words(4096, 4096, seed=1))
    np.testing.assert_array_equal(matmark.gemm(a, b).get(), (a @ b).get())

    def wall_s(multiply):
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        multiply(a, b)
        cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    ours_s, cupys_s = (statistics.median(wall_s(x) for _ in range(31)) for x in (matmark.gemm, cupy.matmul))
    with capsys.disabled():
        print(
            f"\n4096³: matmark.gemm {ours_s * 1e3:.3f} ms, a @ b {cupys_s * 1e3:.3f} ms: {cupys_s / ours_s:.2f}×"
        )
    assert cupys_s / ours_s >= 5
