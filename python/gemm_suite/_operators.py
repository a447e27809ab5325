"""What a call of one of PyTorch's operators is, as rows of a suite."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ._matmul import element_of, view_of
from ._product import Stored, View, stored
from ._scales import kind_of
from ._types import usual_types

if TYPE_CHECKING:
    import torch

# Where a and b stand among each operator's arguments. What is added comes before them.
FIRST_FACTOR = {
    "mm": 0,
    "bmm": 0,
    "_int_mm": 0,
    "_scaled_mm": 0,
    "_scaled_mm_v2": 0,
    "_grouped_mm": 0,
    "_scaled_grouped_mm": 0,
    "_scaled_grouped_mm_v2": 0,
    "addmm": 1,
    "_addmm_activation": 1,
    "baddbmm": 1,
}
# The values of torch.nn.functional.ScalingType for a and for b.
RECIPES = {(0, 0): "tensor", (1, 1): "row", (4, 5): "block"}

Arguments = dict[str, Any]


class Row(NamedTuple):
    m: int
    n: int
    k: int
    types: str
    transposes: str
    lda: int
    ldb: int
    batch: int
    stride_a: int | None
    stride_b: int | None
    alpha: float = 1
    beta: float = 0
    epilogue: str = "none"
    scales: str = "none"
    accum: str = ""
    groups: int = 0


class NoSuchProductError(Exception):
    """The suite has nothing like the call, which the message describes."""


def as_run(view: View) -> Stored:
    """PyTorch first copies what BLAS cannot take."""
    try:
        return stored(view, "")
    except ValueError:
        return Stored(False, view.shape[-1], view.shape[-1] * view.shape[-2])


def uses_tf32() -> bool:
    import torch

    matmul = torch.backends.cuda.matmul
    if hasattr(matmul, "fp32_precision"):  # Once that is set, reading allow_tf32 raises.
        return bool(matmul.fp32_precision == "tf32")
    return bool(matmul.allow_tf32)


def plain_row(operator: str, a: torch.Tensor, b: torch.Tensor, result: torch.Tensor) -> Row:
    import torch

    types = usual_types(element_of(a), element_of(result))
    if types is None or a.dtype != b.dtype or {a.layout, b.layout} != {torch.strided}:
        raise NoSuchProductError(
            f"{operator} of {element_of(a)} and {element_of(b)} to {element_of(result)}"
        )
    if "grouped" in operator and b.dim() != 3:  # The groups then share out K, or N.
        raise NoSuchProductError(f"{operator} of {a.dim()} and {b.dim()} dimensions")
    left, right = as_run(view_of(a)), as_run(view_of(b))
    batch = a.shape[0] if a.dim() == 3 else 1
    return Row(
        m=a.shape[-2],
        n=b.shape[-1],
        k=a.shape[-1],
        types="tf32" if types == "f32" and a.is_cuda and uses_tf32() else types,
        transposes="nt"[left.transposed] + "nt"[right.transposed],
        lda=left.ld,
        ldb=right.ld,
        batch=batch,
        stride_a=left.stride if batch > 1 else None,
        stride_b=right.stride if batch > 1 else None,
        groups=b.shape[0] if b.dim() > a.dim() else 0,
    )


def scales_of(operator: str, row: Row, given: Arguments) -> str | None:
    """None for a kind that the suite lacks."""
    if "recipe_a" in given:
        recipes = (*given["recipe_a"], *given["recipe_b"])
        return next((kind for each, kind in RECIPES.items() if each == recipes), None)
    if element_of(given["scale_a"]) != "float32":
        return None
    if "grouped" in operator:
        return "row"
    return kind_of((row.m, row.n, row.k), view_of(given["scale_a"]), view_of(given["scale_b"]))


def rows_of(operator: str, given: Arguments, result: torch.Tensor) -> dict[Row, set[str]]:
    """Each with what it leaves out. `given` has the arguments by their names, in their order.

    Beside the call as it was, there is the plain product, for kernels that take no more.
    """
    first = FIRST_FACTOR[operator]
    a, b = list(given.values())[first : first + 2]
    if a.numel() == 0 or b.numel() == 0:
        return {}
    plain = plain_row(operator, a, b, result)._replace(alpha=given.get("alpha", 1))

    if "scaled" in operator:
        has_bias = given.get("bias") is not None
        rows = {plain: {"scales", "bias"} if has_bias else {"scales"}}
        if scales := scales_of(operator, plain, given):
            accum = "fast" if given.get("use_fast_accum") and scales != "block" else ""
            epilogue = "bias" if has_bias else "none"
            rows[plain._replace(epilogue=epilogue, scales=scales, accum=accum)] = set()
        return rows

    beta, addend = given.get("beta", 1) if first else 0, given["self"]
    activates = operator == "_addmm_activation"
    left_out = {"activation"} if activates else set()
    if beta == 0 or addend.shape == result.shape:
        return {plain._replace(beta=beta): left_out}
    rows = {plain: left_out | {"bias"}}
    if beta == 1 and addend.numel() == addend.shape[-1:].numel() == plain.n:
        activation = "gelu" if given.get("use_gelu") else "relu"
        rows[plain._replace(epilogue=f"bias_{activation}" if activates else "bias")] = set()
    return rows
