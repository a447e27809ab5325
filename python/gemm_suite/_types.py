"""The library's types, in the words of NumPy, PyTorch and DLPack."""

from typing import NamedTuple


class Element(NamedTuple):
    name: str  # as NumPy and PyTorch spell it
    dlpack_code: int
    size: int


class Types(NamedTuple):
    value: int  # of gemm_types
    input: Element
    output: Element


F32 = Element("float32", 2, 4)
F16 = Element("float16", 2, 2)
BF16 = Element("bfloat16", 4, 2)
E4M3 = Element("float8_e4m3fn", 10, 1)
I32 = Element("int32", 0, 4)

# In the order of gemm::Epilogue, whose values gemm_epilogue has too.
EPILOGUES = (
    "none",
    "bias",
    "bias_relu",
    "bias_gelu",
    "bias_silu",
    "swiglu",
    "out_of_place",
    "bias_gelu_erf",
)

# In the order of gemm_scales.
SCALES = ("none", "tensor", "row", "block")

# The first row with an input element is the usual one for it.
TYPES = {
    "f32": Types(0, F32, F32),
    "tf32": Types(1, F32, F32),
    "f32_split": Types(2, F32, F32),
    "f16": Types(3, F16, F16),
    "bf16": Types(4, BF16, BF16),
    "f16_f32": Types(5, F16, F32),
    "f16_acc16": Types(6, F16, F16),
    "e4m3": Types(7, E4M3, BF16),
}


def types_named(name: str) -> Types:
    if name not in TYPES:
        raise ValueError(f"there are no types {name!r}; choose among {', '.join(TYPES)}")
    return TYPES[name]


def usual_types(inputs: str, output: str | None = None) -> str | None:
    """For elements of these names, if the library has any."""
    for name, types in TYPES.items():
        if types.input.name == inputs and output in (None, types.output.name):
            return name
    return None
