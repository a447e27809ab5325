"""The formats that a decorated kernel declares, and the parameters that follow from them."""

from collections.abc import Sequence
from typing import NamedTuple

from ._names import names, names_among
from ._types import (
    E4M3,
    E5M2,
    F16,
    F32,
    I8,
    I32,
    OUTPUTS,
    SCALES,
    TYPES,
    U8,
    WEIGHT_GROUPS,
    WEIGHTS,
    Format,
    types_named,
)


class Formats(NamedTuple):
    types: tuple[str, ...]
    scales: tuple[str, ...] = ("none",)
    outputs: tuple[str, ...] = ("own",)
    weights: tuple[str, ...] = ("none",)
    weight_groups: tuple[int, ...] = (128,)

    def of_a(self) -> list[Format]:
        return [TYPES[name].format for name in self.types]

    def of_b(self) -> list[Format]:
        plain = self.of_a() if "none" in self.weights else []
        return plain + [WEIGHTS[name] for name in self.weights if name != "none"]

    def has_own_scales(self) -> bool:
        return all(each.has_own_scales() for each in self.of_b())

    def have_floating_elements(self) -> bool:
        return not any(each.has_own_scales() or each.element == I8 for each in self.of_a())

    def operands(self) -> list[str]:
        """What a kernel must take beside a and b."""
        chosen = ["scale_a", "scale_b"] * (self.scales != ("none",))
        of_a = [name for each in self.of_a() for name in each.operands("a")]
        of_b = [name for each in self.of_b() for name in each.operands("b")]
        return list(dict.fromkeys(chosen + of_a + of_b))

    def facts(self) -> list[str]:
        """What it may take to learn which of its formats a call has."""
        return [
            *["scales"] * (self.scales != ("none",)),
            *["out_dtype"] * (self.outputs != ("own",)),
            *["weights", "weight_group"] * (self.weights != ("none",)),
        ]

    def require_numpy(self) -> None:
        elements = {OUTPUTS[name] for name in self.outputs if name != "own"}
        for each in self.of_a() + self.of_b():
            elements |= {each.element, each.block_scale or F32}
        for name in self.types if "own" in self.outputs else ():
            elements |= {TYPES[name].output_with(kind != "none") for kind in self.scales}
        if lacking := sorted(each.name for each in elements - {F32, F16, I8, I32, U8}):
            raise ValueError(f'NumPy has no elements for {lacking[0]}; give arrays="torch"')


def formats_of(
    types: str | Sequence[str],
    scales: str | Sequence[str],
    fast_accum: object,
    out: str | Sequence[str],
    weights: str | Sequence[str],
    weight_group: int | Sequence[int],
) -> Formats:
    formats = Formats(
        tuple(names(types, "types")),
        tuple(names_among(scales, SCALES, "scales")),
        tuple(names_among(out, ("own", *OUTPUTS), "out")),
        tuple(names_among(weights, ("none", *WEIGHTS), "weights")),
        tuple(weight_group) if isinstance(weight_group, Sequence) else (weight_group,),
    )
    inputs = {types_named(name).format for name in formats.types}
    fp8 = {Format(E4M3), Format(E5M2)}
    if formats.scales != ("none",) and not inputs <= {*fp8, Format(I8)}:
        raise ValueError("scales are for the types e4m3, int8 and e5m2 only")
    if fast_accum and not inputs <= fp8:
        raise ValueError("fast_accum is for the types e4m3 and e5m2 only")
    if fast_accum is True and "block" in formats.scales:
        raise ValueError("block scales apply to each 128 of K, which leaves no fast accumulation")
    if formats.weights != ("none",) and not set(formats.types) <= {"f16", "bf16", "f16_acc16"}:
        raise ValueError("weights are for the types f16, bf16 and f16_acc16 only")
    groups = formats.weight_groups
    if not groups or any(type(size) is not int or size not in WEIGHT_GROUPS for size in groups):
        raise ValueError(
            f"weight_group must be a power of two from 16 to 1024, or -1 for all of K, "
            f"not {weight_group!r}"
        )
    return formats
