"""The library's types, in the words of NumPy, PyTorch and DLPack."""

from typing import NamedTuple


class Element(NamedTuple):
    name: str  # as NumPy and PyTorch spell it
    dlpack_code: int
    size: int


F32 = Element("float32", 2, 4)
F16 = Element("float16", 2, 2)
BF16 = Element("bfloat16", 4, 2)
E4M3 = Element("float8_e4m3fn", 10, 1)
E5M2 = Element("float8_e5m2", 12, 1)
I8 = Element("int8", 0, 1)
I32 = Element("int32", 0, 4)
U8 = Element("uint8", 1, 1)  # also two 4-bit codes, or an E8M0 scale
ELEMENTS = {each.name: each for each in (F32, F16, BF16, E4M3, E5M2, I8, I32, U8)}
BY_WEIGHT_GROUP = -1


class Format(NamedTuple):
    """gemm::Format"""

    element: Element
    codes: int = 1  # in an element
    block: int = 0
    block_scale: Element | None = None  # or else the other input's element
    has_zero_points: bool = False
    scales: str = "none"

    def has_own_scales(self) -> bool:
        return self.block != 0 or self.scales != "none"

    def operands(self, side: str) -> list[str]:
        """The names of what comes with an input a or b."""
        return [
            *[f"scale_{side}"] * (self.scales != "none"),
            *[f"block_scale_{side}"] * (self.block != 0),
            *["zero_points"] * self.has_zero_points,
        ]


class Types(NamedTuple):
    value: int  # of gemm_types
    format: Format
    output: Element  # int32 becomes bfloat16 where there are scales

    @property
    def input(self) -> Element:
        return self.format.element

    def output_with(self, has_scales: bool) -> Element:
        return BF16 if self.output == I32 and has_scales else self.output


MXFP4 = Format(U8, 2, 32, U8)
NVFP4 = Format(U8, 2, 16, E4M3, scales="tensor")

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
    "f32": Types(0, Format(F32), F32),
    "tf32": Types(1, Format(F32), F32),
    "f32_split": Types(2, Format(F32), F32),
    "f16": Types(3, Format(F16), F16),
    "bf16": Types(4, Format(BF16), BF16),
    "f16_f32": Types(5, Format(F16), F32),
    "f16_acc16": Types(6, Format(F16), F16),
    "e4m3": Types(7, Format(E4M3), BF16),
    "int8": Types(8, Format(I8), I32),
    "e5m2": Types(9, Format(E5M2), BF16),
    "mxfp4": Types(10, MXFP4, BF16),
    "nvfp4": Types(11, NVFP4, BF16),
    "mxfp8": Types(12, Format(E4M3, 1, 32, U8), BF16),
}

# In the order of gemm_weights, after none.
WEIGHTS = {
    "int4": Format(U8, 2, BY_WEIGHT_GROUP),
    "uint4": Format(U8, 2, BY_WEIGHT_GROUP, has_zero_points=True),
    "int8": Format(I8, 1, BY_WEIGHT_GROUP),
    "e4m3": Format(E4M3, scales="row"),
    "mxfp4": MXFP4,
    "nvfp4": NVFP4,
}
WEIGHT_GROUPS = (16, 32, 64, 128, 256, 512, 1024, -1)

# In the order of gemm_output, after the types' own.
OUTPUTS = {"f32": F32, "f16": F16, "bf16": BF16, "e4m3": E4M3}


def types_named(name: str) -> Types:
    if name not in TYPES:
        raise ValueError(f"there are no types {name!r}; choose among {', '.join(TYPES)}")
    return TYPES[name]


def usual_types(inputs: str, output: str | None = None) -> str | None:
    """For inputs of this name that have no blocks. Those whose own output it is come first."""
    fitting = [
        name
        for name, types in TYPES.items()
        if types.input.name == inputs and not types.format.has_own_scales()
    ]
    return min(fitting, key=lambda name: TYPES[name].output.name != output, default=None)


def output_named(element: str) -> str | None:
    return next((name for name, each in OUTPUTS.items() if each.name == element), None)


def weight_group_of(k: int, blocks: int) -> int | None:
    """The one that gives a column of K this many scales."""
    return -1 if blocks == 1 else next((g for g in WEIGHT_GROUPS if -(-k // g) == blocks), None)
