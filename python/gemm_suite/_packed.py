"""Quantized weights in the layout that the suite's own kernels read."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, NamedTuple

from ._arguments import Options, checked, contiguous
from ._form import form_of
from ._library import failure, library
from ._types import WEIGHTS

if TYPE_CHECKING:
    import torch


class PackedWeights(NamedTuple):
    """From pack_weights(). Only the version that made it can read it."""

    data: torch.Tensor
    like: torch.Tensor  # has b's shape and dtype, and no values
    weights: str
    weight_group: int
    dtype: torch.dtype  # of the activations


def pack_weights(
    b: torch.Tensor,
    *,
    weights: str,
    dtype: torch.dtype,
    block_scale_b: torch.Tensor | None = None,
    zero_points: torch.Tensor | None = None,
    scale_b: torch.Tensor | None = None,
) -> PackedWeights:
    """Packs a quantized b, with the tensors that matmul() takes with it, on the current stream.

    matmul() takes the result in place of all these, with an a of this `dtype`.
    """
    import torch

    if weights not in WEIGHTS:
        raise ValueError(f"weights must be among {', '.join(WEIGHTS)}, not {weights!r}")
    if b.dim() not in (2, 3) or (b.dim() == 3 and b.stride(0) == 0 and len(b) > 1):
        raise ValueError("b must be one matrix, or one of its own for each group or batch member")
    named = {"b": b, "block_scale_b": block_scale_b, "zero_points": zero_points, "scale_b": scale_b}
    tensors = {name: x for name, x in named.items() if x is not None}
    forms = {name: form_of(x) for name, x in tensors.items()}
    row = contiguous((1, b.shape[-2] * WEIGHTS[weights].codes))
    a = forms["b"]._replace(shape=tuple(row.shape), strides=tuple(row.strides), dtype=dtype)
    call = checked({"a": a} | forms, Options(None, False, None, None, weights, None, 0), "").call
    if not b.is_cuda:
        raise ValueError(f"b is on {b.device}, but only GPU kernels read packed weights")
    size = ctypes.c_size_t()
    if status := library().gemm_packed_weights_size(ctypes.byref(call), ctypes.byref(size)):
        raise failure(status)
    data = b.new_empty(size.value, dtype=torch.uint8)
    for name, x in tensors.items():
        setattr(call, name, x.data_ptr())
    with torch.cuda.device(b.device):
        call.stream = torch.cuda.current_stream().cuda_stream
        status = library().gemm_pack_weights(ctypes.byref(call), ctypes.c_void_p(data.data_ptr()))
    if status:
        raise failure(status)
    return PackedWeights(data, b.new_empty(()).expand(b.shape), weights, call.weight_group, dtype)
