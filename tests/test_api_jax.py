"""JAX's arrays, which stand for all that come through DLPack. `make test-torch` has the environment for them."""

import os

import ml_dtypes
import numpy as np
import pytest

import matmark
from array_samples import bits

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # other tests need the GPU's memory too
jax = pytest.importorskip("jax", reason="JAX is not installed: run `make test-torch`")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("JAX finds no GPU")
    return jax.devices(request.param)[0]


@pytest.mark.parametrize("dtype", ["uint32", "int8", "float32", ml_dtypes.bfloat16])
def test_jax_arrays_give_a_jax_array_on_their_device(device, dtype):
    a, b = bits(dtype, 2, 70, 4), bits(dtype, 4, 133)
    for left, right in [(a, b), (a[0, 0], b[:, 0])]:
        product = matmark.matmul(jax.device_put(left, device), jax.device_put(right, device))
        assert isinstance(product, jax.Array) and product.device == device and product.dtype == dtype
        assert (np.asarray(product) == left @ right).all()


def test_what_jax_cannot_take_is_refused():
    a = jax.numpy.ones((2, 2))
    with pytest.raises(TypeError, match="cannot be mixed"):
        matmark.matmul(np.ones((2, 2)), a)
    with pytest.raises(TypeError, match="out is for"):
        matmark.matmul(a, a, a)
    with pytest.raises(TypeError, match=r"outside jax\.jit"):
        jax.jit(matmark.matmul)(a, a)
    with pytest.raises(TypeError, match="int64"):
        matmark.matmul(a.astype("uint32"), a.astype("int32"))
