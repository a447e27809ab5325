"""What a call of one of PyTorch's operators is, as rows of a suite."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from ._form import element_of
from ._product import Stored, View, stored
from ._quantized import name_of as name_of_element
from ._scales import kind_of
from ._types import TYPES, output_named, usual_types, weight_group_of

if TYPE_CHECKING:
    import torch

# Where a and b stand among each operator's arguments. What is added comes before them.
FIRST_FACTOR = {
    "mm": 0,
    "mv": 0,
    "bmm": 0,
    "_int_mm": 0,
    "_scaled_mm": 0,
    "_scaled_mm_v2": 0,
    "_grouped_mm": 0,
    "_scaled_grouped_mm": 0,
    "_scaled_grouped_mm_v2": 0,
    "addmm": 1,
    "addmv": 1,
    "_addmm_activation": 1,
    "baddbmm": 1,
    "_weight_int8pack_mm": 0,
    "_weight_int4pack_mm": 0,
    "_weight_int4pack_mm_for_cpu": 0,
}
# The names of other operators that multiply matrices, and of those among them that do not.
PRODUCT_LIKE = re.compile(
    r"gemm|gemv|matmul|attention|attn|convolution|"
    r"(mm|mv|dot|addr|linear|conv|rnn|lstm|gru|mlp|ffn|moe|experts)(\d+d?)?(_|$)"
)
LOOK_ALIKE = re.compile(r"(pre|un|re)pack(_|$)|pack_gemm|reorder|flatten|upsample|_thnn_|comm(_|$)")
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
    out: str = ""
    weights: str = ""
    weight_group: int | None = None


class Entry(NamedTuple):
    row: Row
    omitted: tuple[str, ...] = ()  # what the call had beyond the row
    is_twin: bool = False  # of a call that also has a row with more of it


class NoSuchProductError(Exception):
    """The suite has nothing like the call, which the message describes."""


def name_of(overload: str) -> str:
    """From a name such as aten::addmm_.out. Only PyTorch's own lose their namespace."""
    return overload.partition(".")[0].removeprefix("aten::").removesuffix("_")


def may_multiply(overload: str) -> bool:
    name = name_of(overload).rpartition("::")[2].lower()
    return bool(PRODUCT_LIKE.search(name) and not LOOK_ALIKE.search(name))


def view_of(tensor: torch.Tensor) -> View:
    return View(tensor.shape, tensor.stride())


def as_run(view: View) -> Stored:
    """PyTorch first copies what BLAS cannot take."""
    try:
        return stored(view, "")
    except ValueError:
        return Stored(False, view.shape[-1], view.shape[-1] * view.shape[-2])


def on_gpu(types: str) -> str:
    """What PyTorch's settings make of them at this moment."""
    import torch

    matmul = torch.backends.cuda.matmul
    if types == "f32":  # Once fp32_precision is set, reading allow_tf32 raises.
        precision = getattr(matmul, "fp32_precision", None)
        return "tf32" if (precision == "tf32" if precision else matmul.allow_tf32) else types
    if types == "f16" and getattr(matmul, "allow_fp16_accumulation", False):
        return "f16_acc16"
    return types


def types_with_blocks(a: torch.Tensor, given: Arguments) -> str | None:
    """Those whose codes and block scales are the elements of a and of its first scales."""
    scales = given.get("scale_a")
    if scales is None:
        return None
    found = (
        name_of_element(a.dtype),
        name_of_element((scales[0] if "recipe_a" in given else scales).dtype),
    )
    for name, types in TYPES.items():
        if types.format.block_scale and (types.input.name, types.format.block_scale.name) == found:
            return name
    return None


def weights_row(operator: str, given: Arguments, result: torch.Tensor) -> Row:
    """PyTorch keeps these weights in a layout of its own, so the row has only their format."""
    a, group = given["self"], given.get("qGroupSize", -1)
    types, (m, k), n = usual_types(element_of(a)), a.shape, result.shape[-1]
    if types not in ("f16", "bf16") or (group > 0 and not weight_group_of(k, k // group)):
        raise NoSuchProductError(f"{operator} of {element_of(a)} in groups of {group}")
    weights, ldb = ("int8", k) if "int8" in operator else ("uint4", k // 2)
    return Row(m, n, k, types, "nt", k, ldb, 1, None, None, weights=weights, weight_group=group)


def plain_row(
    operator: str, a: torch.Tensor, b: torch.Tensor, result: torch.Tensor, named: str | None
) -> Row:
    """`named` are the types, where the elements do not tell them."""
    import torch

    if a.is_nested or b.is_nested:
        raise NoSuchProductError(f"{operator} of nested tensors")
    if {a.layout, b.layout} != {torch.strided}:
        raise NoSuchProductError(f"{operator} of the layouts {a.layout} and {b.layout}")
    types = named or usual_types(element_of(a), element_of(result))
    is_own = types is not None and TYPES[types].output.name == element_of(result)
    out = "" if is_own else output_named(element_of(result))
    if types is None or out is None or a.dtype != b.dtype:
        raise NoSuchProductError(
            f"{operator} of {element_of(a)} and {element_of(b)} to {element_of(result)}"
        )
    if "grouped" in operator and b.dim() != 3:  # The groups then share out K, or N.
        raise NoSuchProductError(f"{operator} of {a.dim()} and {b.dim()} dimensions")
    columns = view_of(b) if b.dim() > 1 else View((b.shape[0], 1), (b.stride(0), 1))
    left, right = as_run(view_of(a)), as_run(columns)
    batch = a.shape[0] if a.dim() == 3 else 1
    return Row(
        m=a.shape[-2],
        n=columns.shape[-1],
        k=a.shape[-1] * TYPES[types].format.codes,
        types=on_gpu(types) if a.is_cuda else types,
        transposes="nt"[left.transposed] + "nt"[right.transposed],
        lda=left.ld,
        ldb=right.ld,
        batch=batch,
        stride_a=left.stride if batch > 1 else None,
        stride_b=right.stride if batch > 1 else None,
        groups=b.shape[0] if b.dim() > a.dim() else 0,
        out=out,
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


def entries_of(operator: str, given: Arguments, result: torch.Tensor) -> list[Entry | str]:
    """Or why there are none. `given` has the arguments by their names, in their order.

    Beside the call as it was, there is the plain product, for kernels that take no more.
    """
    first = FIRST_FACTOR[operator]
    a, b = list(given.values())[first : first + 2]
    if a.numel() == 0 or b.numel() == 0:
        return []
    in_blocks = types_with_blocks(a, given)
    try:
        if operator.startswith("_weight"):
            return [Entry(weights_row(operator, given, result))]
        plain = plain_row(operator, a, b, result, in_blocks)._replace(alpha=given.get("alpha", 1))
    except NoSuchProductError as call:
        return [f"{call}, which the suite lacks"]

    if "scaled" in operator:
        has_bias = given.get("bias") is not None
        if in_blocks:
            return [Entry(plain._replace(epilogue="bias" if has_bias else "none"))]
        bare = Entry(plain, ("scales", "bias") if has_bias else ("scales",))
        if not (scales := scales_of(operator, plain, given)):
            return [bare]
        accum = "fast" if given.get("use_fast_accum") and scales != "block" else ""
        if has_bias and plain.out == "e4m3":
            return [Entry(plain._replace(scales=scales, accum=accum), ("bias",))]
        epilogue = "bias" if has_bias else "none"
        return [
            bare._replace(is_twin=True),
            Entry(plain._replace(epilogue=epilogue, scales=scales, accum=accum)),
        ]

    beta, addend = given.get("beta", 1) if first else 0, given["self"]
    activates = operator == "_addmm_activation"
    left_out = ("activation",) if activates else ()
    if beta == 0 or addend.shape == result.shape:
        return [Entry(plain._replace(beta=beta), left_out)]
    bare = Entry(plain, (*left_out, "bias"))
    if not (beta == 1 and addend.numel() == addend.shape[-1:].numel() == plain.n):
        return [bare]
    activation = "gelu" if given.get("use_gelu") else "relu"
    return [
        bare._replace(is_twin=True),
        Entry(plain._replace(epilogue=f"bias_{activation}" if activates else "bias")),
    ]
