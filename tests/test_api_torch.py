"""PyTorch's tensors, on the CPU and on a GPU. `make test-torch` has the environment for them."""

import time

import numpy as np
import pytest

import matmark
from array_samples import bits, exact_product, python

torch = pytest.importorskip("torch", reason="PyTorch is not installed: run `make test-torch`")

pytestmark = pytest.mark.filterwarnings("error:a kernel does not build")
needs_gpu = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU"),
]
on_gpu = pytest.mark.parametrize("device", [pytest.param("cuda", marks=needs_gpu)])
anywhere = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])

STACKS = [((5, 7), (7, 3)), ((7,), (7,)), ((7,), (2, 7, 3)), ((2, 5, 7), (7,)), ((2, 5, 7), (7, 3))]
STACKS += [((5, 7), (2, 7, 3)), ((2, 1, 4, 5, 7), (3, 4, 7, 3))]


def tensor(device, dtype, *shape, seed=0):
    return torch.from_numpy(bits(dtype, *shape, seed=seed)).to(device)


def assert_equal(result, expected, device):
    assert isinstance(result, torch.Tensor) and result.device.type == device
    np.testing.assert_array_equal(result.cpu().numpy(), expected, strict=True)


@anywhere
@pytest.mark.parametrize(
    "dtypes",
    [
        "bool bool",
        "uint8 int8",
        "uint8 uint32",
        "uint16 uint16",
        "int64 int32",
        "float16 float16",
        "int32 float32",
    ],
)
def test_tensors_give_a_tensor_with_numpys_promotion_and_wrapping(device, dtypes):
    left, right = dtypes.split()
    a, b = bits(left, 2, 70, 40), bits(right, 33, 40, seed=1)
    product = matmark.matmul(torch.from_numpy(a).to(device), torch.from_numpy(b).to(device).T)
    assert_equal(product, a @ b.T, device)


@anywhere
@pytest.mark.parametrize("accuracy", [None, "half", "ieee"])
def test_bfloat16_gives_bfloat16(device, accuracy):
    a, b = tensor(device, "float32", 130, 200), tensor(device, "float32", 200, 72)
    assert torch.equal(matmark.matmul(a.bfloat16(), b.bfloat16(), accuracy=accuracy), (a @ b).bfloat16())


@anywhere
def test_views_negated_views_and_a_modulus_are_taken(device):
    a, b = tensor(device, "int64", 9, 80), tensor(device, "int64", 41, 6, seed=1)
    expected = exact_product(a.cpu().numpy()[:, ::2], b.cpu().numpy()[1:]) % (2**61 - 1)
    assert matmark.matmul(a[:, ::2], b[1:], modulus=2**61 - 1).tolist() == expected.tolist()
    x = tensor(device, "float32", 8, 8)
    assert torch.equal(matmark.matmul(torch._neg_view(x), x), -x @ x)


@anywhere
@pytest.mark.parametrize("shapes", STACKS)
def test_gradients_are_those_of_pytorchs_own_product(device, shapes):
    a, b = (tensor(device, "float32", *shape).requires_grad_() for shape in shapes)
    ours, theirs = matmark.matmul(a, b), a @ b
    weights = tensor(device, "float32", *theirs.shape, seed=1)
    assert torch.equal(ours, theirs)
    for got, expected in zip(*(torch.autograd.grad(x, (a, b), weights) for x in (ours, theirs)), strict=True):
        assert torch.equal(got, expected)


def test_gradients_have_gradients_and_their_operands_dtypes():
    a, b = (tensor("cpu", "float64", *shape).requires_grad_() for shape in [(2, 3, 4), (4, 2)])
    assert torch.autograd.gradgradcheck(matmark.matmul, (a, b))
    narrow = a.detach().half().requires_grad_()
    matmark.matmul(narrow, b).sum().backward()
    assert torch.equal(narrow.grad, b.detach().sum(1).half().expand(2, 3, 4))


@pytest.mark.parametrize("shapes", [*STACKS[:5], ((2, 0, 7), (7, 3)), ((2, 5, 0), (0, 3))], ids=str)
def test_batched_gradients_are_those_of_pytorchs_own_product(shapes):
    a, b = (tensor("cpu", "float32", *shape).requires_grad_() for shape in shapes)
    weights = tensor("cpu", "float32", 4, *(a @ b).shape, seed=1)
    ours, theirs = (
        torch.autograd.grad(x, (a, b), weights, is_grads_batched=True) for x in (matmark.matmul(a, b), a @ b)
    )
    torch.testing.assert_close(ours, theirs)


def test_forward_mode_takes_an_integer_operand_on_either_side():
    x, counts = tensor("cpu", "float32", 4, 4), torch.arange(16, dtype=torch.int16).reshape(4, 4)
    tangent = torch.func.jvp(lambda y: matmark.matmul(matmark.matmul(counts, y), counts), (x,), (x + 1,))[1]
    assert torch.equal(tangent, counts.float() @ (x + 1) @ counts.float())


def test_the_operator_passes_pytorchs_own_checks():
    a, b = tensor("cpu", "float32", 2, 1, 5, 7).requires_grad_(), tensor("cpu", "float32", 3, 7, 4)
    matmark.matmul(a, b)  # which registers it
    assert set(torch.library.opcheck(torch.ops.matmark.matmul, (a, b, None, None, "best")).values()) == {
        "SUCCESS"
    }


@anywhere
def test_a_compiled_function_is_one_graph_with_gradients_and_any_size(device):
    def layer(x, weight, words):
        return matmark.matmul(x, weight).relu(), matmark.matmul(words, words, modulus=2**64 - 59)

    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager" if device == "cpu" else "inductor")
    weight, words = tensor(device, "float32", 16, 8).requires_grad_(), tensor(device, "uint64", 4, 4)
    for rows in (5, 9):
        x = tensor(device, "float32", rows, 16)
        (ours, residues), theirs = compiled(x, weight, words), (x @ weight).relu()
        assert torch.equal(ours, theirs)
        assert torch.equal(*(torch.autograd.grad(each.sum(), weight)[0] for each in (ours, theirs)))
    assert residues.tolist() == (exact_product(*[words.cpu().numpy()] * 2) % (2**64 - 59)).tolist()


def test_a_compiled_function_takes_more_moduli_than_it_may_be_compiled_times():
    compiled = torch.compile(
        lambda x, modulus: matmark.matmul(x, x, modulus=modulus), fullgraph=True, backend="aot_eager"
    )
    words = tensor("cpu", "uint64", 4, 4)
    exact = exact_product(words.numpy(), words.numpy())
    for modulus in [*range(2**40, 2**40 + 9), 7, 2**64 - 59, 2**64]:
        assert compiled(words, modulus).tolist() == (exact % modulus).tolist()


def test_a_modulus_or_device_of_another_type_is_named():
    x = tensor("cpu", "int32", 2, 2)
    with pytest.raises(TypeError, match="modulus must be an integer"):
        torch.vmap(lambda row: matmark.matmul(row, row, modulus="7"))(x)
    with pytest.raises(ValueError, match="is not a device"):
        matmark.matmul(x, x, device=x.device)


def test_the_first_use_of_matmark_may_be_inside_a_compiled_function():
    script = """
import torch, matmark
print(torch.compile(lambda x: matmark.matmul(x, x), fullgraph=True, backend="eager")(torch.ones(2, 2)).tolist())
"""
    assert python("-c", script) == "[[2.0, 2.0], [2.0, 2.0]]\n"


@anywhere
def test_gemm_and_transpose_run_between_a_compiled_functions_graphs(device):
    def update(a, c):
        return matmark.transpose(matmark.gemm(a + 1, a, beta=2, c=c), inplace=True) + 1

    a, c = tensor(device, "float32", 6, 6), tensor(device, "float32", 6, 6, seed=1)
    expected = ((a + 1) @ a + 2 * c).T + 1
    assert torch.equal(torch.compile(update, backend="eager")(a, c), expected)


def test_vmap_and_tracers_see_the_product():
    a, b = tensor("cpu", "float32", 3, 4, 5), tensor("cpu", "float32", 5, 2)
    assert torch.equal(torch.vmap(lambda x: matmark.matmul(x, b))(a), a @ b)
    traced = torch.fx.experimental.proxy_tensor.make_fx(lambda x, y: matmark.matmul(x, y))(a, b)
    assert torch.equal(traced(2 * a, b), 2 * a @ b)


@anywhere
@pytest.mark.parametrize("shapes", STACKS[:5], ids=str)
def test_transforms_and_forward_mode_give_what_they_do_for_pytorchs_own_product(device, shapes):
    a, b = (tensor(device, "float64", *shape) for shape in shapes)

    def derivatives(multiply):
        with torch.autograd.forward_ad.dual_level():
            product = multiply(torch.autograd.forward_ad.make_dual(a, a + 1), b)
            yield torch.autograd.forward_ad.unpack_dual(product).tangent
        yield torch.func.jvp(multiply, (a, b), (a + 1, b + 2))[1]
        yield from torch.func.jacrev(multiply, (0, 1))(a, b)
        yield torch.func.hessian(lambda x: multiply(x, b).square().sum())(a)
        yield torch.vmap(multiply, (None, -1))(a, torch.stack([b, b + 1], -1))

    torch.testing.assert_close(list(derivatives(matmark.matmul)), list(derivatives(torch.matmul)))


def test_forward_mode_nests():
    def curvature(multiply):
        return torch.func.jacfwd(torch.func.jacfwd(lambda x: multiply(x, x).sum()))

    a = tensor("cpu", "float64", 3, 3)
    torch.testing.assert_close(curvature(matmark.matmul)(a), curvature(torch.matmul)(a))


@pytest.mark.filterwarnings("ignore:Attempted to insert a get_attr Node")
def test_forward_mode_works_under_a_tracer():
    a, b = tensor("cpu", "float64", 3, 3), tensor("cpu", "float64", 3, 3, seed=1)
    _, tangent_of = torch.func.linearize(lambda x: matmark.matmul(x, x), a)
    torch.testing.assert_close(tangent_of(b), a @ b + b @ a)


def test_transforms_keep_their_derivatives_inside_a_compiled_function():
    def derivatives(multiply, x):
        tangent = torch.func.jvp(lambda y: multiply(y, x), (x,), (x + 1,))[1]
        return tangent, torch.vmap(torch.func.grad(lambda row: multiply(row, x).square().sum()))(x)

    a, compiled = (
        tensor("cpu", "float64", 4, 4),
        torch.compile(derivatives, fullgraph=True, backend="aot_eager"),
    )
    torch.testing.assert_close(compiled(matmark.matmul, a), derivatives(torch.matmul, a))


def test_a_compiled_function_does_not_lose_a_dual_tensors_tangent_in_silence():
    a, compiled = tensor("cpu", "float64", 4, 4), torch.compile(matmark.matmul, backend="aot_eager")
    with torch.autograd.forward_ad.dual_level():
        assert torch.equal(compiled(a, a), a @ a)
        with pytest.raises(NotImplementedError, match="takes no dual tensors"):
            compiled(a, torch.autograd.forward_ad.make_dual(a, a + 1))


def test_meta_tensors_give_the_products_shape_and_dtype():
    c = matmark.matmul(torch.empty(7, 4, 5, device="meta"), torch.empty(5, 3, device="meta").double())
    assert (c.is_meta, c.shape, c.dtype) == (True, (7, 4, 3), torch.float64)


@anywhere
def test_transpose_keeps_the_signs_of_a_conjugated_view(device):
    view = torch.complex(*tensor(device, "float32", 2, 5, 7)).conj()
    assert matmark.transpose(view).tolist() == view.T.tolist()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn], ids=str)
def test_gemm_and_transpose_take_the_floats_that_numpy_lacks(dtype):
    a = torch.arange(12.0).reshape(3, 4)
    np.testing.assert_array_equal(matmark.gemm(a.to(dtype), a.to(dtype).T), (a @ a.T).numpy(), strict=True)
    assert matmark.transpose(a.to(dtype)).astype("float32").tolist() == a.T.tolist()


def test_sparse_tensor_is_refused_with_the_way_out():
    with pytest.raises(TypeError, match="Make it dense"):
        matmark.matmul(torch.eye(2).to_sparse(), torch.eye(2))


def test_autograd_learns_of_a_write_and_no_gradient_is_dropped_in_silence():
    weight, x = tensor("cpu", "float32", 4, 4).requires_grad_(), tensor("cpu", "float32", 4, 4)
    loss = (weight * x).sum()
    assert matmark.matmul(x, x, out=x) is x
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(TypeError, match="requires a gradient"):
        matmark.gemm(weight, x, c=x)
    with pytest.raises(TypeError, match="requires a gradient"):
        matmark.gemm(weight, x)


def test_gemm_and_transpose_give_numpy_arrays_for_tensors_on_the_cpu():
    a = tensor("cpu", "int32", 4, 4)
    np.testing.assert_array_equal(matmark.gemm(a, a.numpy()), a.numpy() @ a.numpy(), strict=True)
    assert type(matmark.transpose(a)) is type(matmark.gemm(a, a)) is np.ndarray
    for operands in [(a, a.numpy()), (a.numpy(), a)]:
        with pytest.raises(TypeError, match="cannot be mixed"):
            matmark.matmul(*operands)


@on_gpu
def test_gemm_and_transpose_keep_stacks_on_the_gpu(device):
    a, b = bits("uint32", 3, 70, 40), bits("uint32", 3, 40, 33)
    on_a, on_b = torch.from_numpy(a).to(device), torch.from_numpy(b).to(device)
    assert_equal(matmark.gemm(on_a, on_b, alpha=3), 3 * (a @ b), device)
    assert_equal(matmark.transpose(on_a), a.mT, device)
    with pytest.raises(ValueError, match="different devices: cpu, cuda:0"):
        matmark.matmul(on_a, on_b.cpu())


@on_gpu
def test_work_follows_the_current_stream_and_is_not_waited_for(device):
    source, a, stream = (
        tensor(device, "float32", 256, 256),
        torch.zeros(256, 256, device=device),
        torch.cuda.Stream(),
    )
    with torch.cuda.stream(stream):
        matmark.matmul(a, a)
        torch.cuda.synchronize()
        torch.cuda._sleep(10**8)
        product = matmark.matmul(a.copy_(source), a)
        assert not stream.query()
    stream.synchronize()
    assert torch.equal(product, source @ source)


@on_gpu
def test_a_cuda_graph_replays_on_new_values_and_touches_nothing_else(device):
    a, graph = torch.zeros(1032, 1032, dtype=torch.int32, device=device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # the first call for this shape, which also builds and loads
        product = matmark.matmul(a[:, 8:], a[8:])
    bystanders = [torch.full((2**power,), 7, device=device) for power in range(8, 23) for _ in range(2)]
    for seed in range(2):
        values = a.copy_(tensor(device, "int32", 1032, 1032, seed=seed) % 1000).double()
        graph.replay()
        assert torch.equal(product, (values[:, 8:] @ values[8:]).int())
    assert all((each == 7).all() for each in bystanders)


@on_gpu
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float8_e4m3fn], ids=str)
def test_narrow_floats_are_rounded_once_whether_or_not_a_kernel_does_it(device, dtype):
    for shapes in [((200, 96), (96, 136)), ((3, 7, 33), (3, 33, 5))]:
        a, b = (torch.randint(-8, 9, shape, device=device).float() / 4 for shape in shapes)
        sums, a, b = a @ b, a.to(dtype), b.to(dtype)
        assert torch.equal(matmark.matmul(a, b).float(), sums.to(dtype).float())
        c = torch.ones_like(sums, dtype=dtype if dtype.itemsize == 2 else torch.float16)
        assert torch.equal(matmark.gemm(a, b, 3, 5, c), (3 * sums + 5).to(c.dtype))


@on_gpu
def test_ieee_accuracy_leaves_a_matrix_times_the_identity_unchanged(device):
    a = torch.rand(2048, 2048, device=device)
    assert torch.equal(matmark.matmul(a, torch.eye(2048, device=device), accuracy="ieee"), a)


@on_gpu
@pytest.mark.parametrize("side", [64, 128, 256, 512])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_small_call_keeps_up_with_pytorchs_by_the_wall_clock(device, dtype, side):
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("the figure is for Hopper")
    a, b = torch.rand(2, side, side, dtype=dtype, device=device)

    def wall_s(multiply):
        start = time.perf_counter()
        multiply(a, b)
        torch.cuda.synchronize()
        return time.perf_counter() - start

    ours_s, theirs_s = np.median([(wall_s(matmark.matmul), wall_s(torch.matmul)) for _ in range(500)], axis=0)
    assert theirs_s / ours_s >= 0.7
