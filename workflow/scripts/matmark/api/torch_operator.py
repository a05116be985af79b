"""matmul as a custom operator of PyTorch, which gives it gradients and lets torch.compile trace it."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from matmark.api.product_plans import product_plan, result_shape
from matmark.api.product_types import promoted, whole_modulus
from matmark.api.tensors import PYTORCH, TORCH_DTYPES, numpy_dtype

_PLAIN = (torch.Tensor, torch.nn.Parameter)
_WORD = 2**32


def multiply(a: Any, b: Any, out: Any, modulus: int | None, accuracy: str | None, device: str) -> Any:
    is_watched = _is_watched(a, b)
    if out is None and not is_watched:  # the dispatcher would take longer than a small product
        return _product(a, b, None, modulus, accuracy, device)
    if not (isinstance(b, torch.Tensor) and (out is None or isinstance(out, torch.Tensor))):
        raise TypeError("PyTorch tensors and other arrays cannot be mixed. Give all as tensors")
    if not is_watched:
        return _product(a, b, PYTORCH.writable("out", out), modulus, accuracy, device)
    # In two words, since an operator's integers end at 2^63. A compiler may keep them symbolic.
    words = None if modulus is None else [(whole := whole_modulus(modulus)) // _WORD, whole % _WORD]
    product = _differentiable(a, b, words, accuracy, device)
    if out is None:
        return product
    if (out.shape, out.dtype) != (product.shape, product.dtype):
        raise ValueError(
            f"out is {out.dtype} of {out.shape}, but the product is {product.dtype} of {product.shape}"
        )
    return out.copy_(product)


def _is_watched(a: Any, b: Any) -> bool:
    """Whether autograd, a compiler, a tracer or a transform has to see the call, or only shapes are wanted."""
    return bool(
        torch.compiler.is_compiling()
        or type(a) not in _PLAIN
        or type(b) not in _PLAIN
        or a.is_meta
        or ((a.requires_grad or b.requires_grad) and torch.is_grad_enabled())
        or _is_transformed()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


def _is_transformed() -> bool:
    """By torch.func or forward-mode autograd. No public function tells."""
    return bool(torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0)


def _differentiable(a: Any, b: Any, *options: Any) -> Any:
    return (_transformable if _is_transformed() else _operator)(a, b, *options)


@torch.compiler.allow_in_graph
def _transformable(*arguments: Any) -> Any:
    """Kept whole, since torch.compile would inline `forward` alone, and every tangent would be zero."""
    return _Transformable.apply(*arguments)


def _product(a: Any, b: Any, out: Any, modulus: int | None, accuracy: str | None, device: str) -> Any:
    key = PYTORCH.key
    return product_plan(
        PYTORCH, key(a), key(b), None if out is None else key(out), "out", 1, 0, modulus, accuracy, device
    )(a, b, out)


def _is_dual(x: Any) -> bool:
    """Unpacking makes a view, by a dispatch key that a dispatch mode has turned off."""
    with torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.ADInplaceOrView, False):
        return forward_ad.unpack_dual(x).tangent is not None


@torch.library.custom_op("matmark::matmul", mutates_args=())
def _operator(
    a: torch.Tensor, b: torch.Tensor, words: Sequence[int] | None, accuracy: str | None, device: str
) -> torch.Tensor:
    if forward_ad._current_level >= 0 and (_is_dual(a) or _is_dual(b)):
        # torch.compile has traced the call on tensors without tangents, so these would be lost.
        raise NotImplementedError("a compiled function takes no dual tensors. Use torch.func.jvp inside it")
    return _product(a, b, None, None if words is None else words[0] * _WORD + words[1], accuracy, device)


@_operator.register_fake
def _shape_of_product(a: Any, b: Any, *_: object) -> Any:
    dtype = promoted(numpy_dtype(a.dtype), numpy_dtype(b.dtype))
    return a.new_empty(result_shape(a.shape, b.shape, torch.broadcast_shapes), dtype=TORCH_DTYPES[dtype])


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    a, b, *ctx.options = inputs
    ctx.save_for_backward(a, b)


def _gradients(ctx: Any, gradient: Any) -> tuple[Any, ...]:
    a, b = ctx.saved_tensors
    left, right = a, b
    if b.ndim == 1:
        right, gradient = b.unsqueeze(1), gradient.unsqueeze(-1)
    if a.ndim == 1:
        left, gradient = a.unsqueeze(0), gradient.unsqueeze(-2)
    if right.ndim == 2:  # one long product, and not a stack of B's gradients to add up
        left, gradient = _as_rows(left), _as_rows(gradient)
    of_a = of_b = None
    if ctx.needs_input_grad[0]:
        of_a = (
            _differentiable(gradient, right.mT, *ctx.options)
            .sum_to_size(left.shape)
            .reshape(a.shape)
            .to(a.dtype)
        )
    if ctx.needs_input_grad[1]:
        of_b = (
            _differentiable(left.mT, gradient, *ctx.options)
            .sum_to_size(right.shape)
            .reshape(b.shape)
            .to(b.dtype)
        )
    return of_a, of_b, None, None, None


def _as_rows(stack: Any) -> Any:
    """`flatten` has no rule for batched gradients, and a size of -1 none for an empty stack."""
    return stack.reshape(math.prod(stack.shape[:-1]), stack.shape[-1])


_operator.register_autograd(_gradients, setup_context=_remember)


class _Transformable(torch.autograd.Function):
    """What a custom operator cannot declare: torch.func.grad would refuse it, and forward mode would find zeros."""

    backward = staticmethod(_gradients)

    @staticmethod
    def forward(a: Any, b: Any, words: Sequence[int] | None, accuracy: str | None, device: str) -> Any:
        return _operator(a, b, words, accuracy, device)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _remember(ctx, inputs, output)
        ctx.save_for_forward(*inputs[:2])

    @staticmethod
    def jvp(ctx: Any, of_a: Any, of_b: Any, *_: None) -> Any:
        # There is only level 0, which a compiled graph enters without telling `forward_ad`.
        a, b = (forward_ad.unpack_dual(x, level=0).primal for x in ctx.saved_tensors)
        pairs = [(x, y) for x, y in ((of_a, b), (a, of_b)) if x is not None and y is not None]
        with forward_ad._set_fwd_grad_enabled(True):  # or an outer jvp would find zeros
            return sum(_differentiable(*pair, *ctx.options) for pair in pairs)  # integers have no tangent

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], a: Any, b: Any, *options: Any) -> tuple[Any, int]:
        """The mapped axis becomes the first of a stack."""
        a, b = (
            x[None] if axis is None else x.movedim(axis, 0) for x, axis in zip((a, b), axes, strict=False)
        )
        shape = result_shape(a.shape[1:], b.shape[1:], torch.broadcast_shapes)
        left, right = a.unsqueeze(1) if a.ndim == 2 else a, b.unsqueeze(2) if b.ndim == 2 else b
        rank = max(left.ndim, right.ndim)
        left, right = (x.unflatten(0, (len(x), *[1] * (rank - x.ndim))) for x in (left, right))
        return _differentiable(left, right, *options).reshape(info.batch_size, *shape), 0
