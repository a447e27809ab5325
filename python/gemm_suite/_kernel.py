"""The decorator that makes a function a kernel."""

import inspect
import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from ._formats import Formats, formats_of
from ._names import names_among
from ._types import EPILOGUES

Function = TypeVar("Function", bound=Callable[..., object])

FEATURES = ("alpha", "beta", "stream", "bias", "addend", "epilogue")
# In the order of gemm::Takes.
TAKES = (False, "also", True)
TRANSPOSES = ("nn", "nt", "tn", "tt")
LARGEST = 2**31 - 1


@dataclass(frozen=True)
class Callee:
    """A function, and which of the arguments on offer it takes."""

    function: Callable[..., object]
    operands: int  # a and b, or c too
    features: tuple[str, ...]


@dataclass(frozen=True)
class Operation:
    """What a kernel brings that is no product."""

    inputs: Callable[..., object]
    reference: Callable[..., object]
    tolerance: tuple[float, float] | None
    peer: Callable[..., object] | None
    prepare: Callable[..., object] | None

    def description(self) -> dict[str, object]:
        return {"peer": "own" if self.peer else "reference", "prepares": bool(self.prepare)}


@dataclass(frozen=True)
class Kernel:
    name: str
    types: str
    launcher: Callee
    set_up: Callee | None
    arrays: str
    file: str | None
    declarations: dict[str, Any]  # for gemm::Launcher
    operation: Operation | None = None


declared: list[Kernel] = []


def callee(function: Callable[..., object], offered: Sequence[str] = FEATURES) -> Callee:
    if hasattr(function, "__getitem__") and hasattr(function, "arg_names"):
        raise TypeError("decorate the function that launches a Triton kernel, not the kernel")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise TypeError(f"{function!r} has no signature; wrap it in a lambda") from None
    features = tuple(p.name for p in parameters if p.name in offered)
    others = [p for p in parameters if p.name not in offered]
    operands = [p for p in others if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)][:3]
    # In matmul(a, b, scale_a, scale_b), neither is the third matrix.
    operands = [p for p in operands if "scale_" not in p.name]
    # In matmul(a, b, activation=""), the third parameter is no matrix.
    if len(operands) == 3 and operands[2].default is not operands[2].empty:
        operands = operands[: 3 if operands[2].name.lower() in ("c", "out") else 2]
    if len(operands) < 2 or list(parameters)[: len(operands)] != operands:
        raise TypeError("a kernel's first parameters must be (a, b) or (a, b, c)")
    for p in others[len(operands) :]:
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            raise TypeError(
                f"the parameter {p.name} needs a default: "
                f"beside its matrices, a kernel is given only {', '.join(FEATURES)}, offsets, "
                "and the parameters that go with its formats, scales=, fast_accum= and prepare="
            )
    return Callee(function, len(operands), features)


def require_whole(values: object, count: int, what: str) -> None:
    if not (
        isinstance(values, Sequence)
        and len(values) == count
        and all(isinstance(value, int) and 1 <= value <= LARGEST for value in values)
    ):
        raise ValueError(f"{what} must be {count} whole numbers from 1, not {values!r}")


def require_count(value: object, most: int, what: str) -> None:
    if not (type(value) is int and 1 <= value <= most):
        raise ValueError(f"{what} must be a whole number from 1 up, not {value!r}")


def epilogues_of(launcher: Callee, named: str | Sequence[str] | None) -> list[str]:
    """A parameter named bias asks for that epilogue, and with a default for plain products too."""
    bias = inspect.signature(launcher.function).parameters.get("bias")
    if named is None:
        named = "none" if bias is None else "bias" if bias.default is bias.empty else EPILOGUES[:2]
    listed = names_among(named, EPILOGUES, "epilogues")
    needs = {
        "bias": any("bias" in each for each in listed),
        "epilogue": len({("bias" in each) for each in listed}) < len(listed),
        "addend": listed != ["none"] and "beta" in launcher.features,
    }
    for name, is_needed in needs.items():
        if is_needed and name not in launcher.features:
            raise TypeError(f"a kernel for {', '.join(listed)} needs a parameter named {name}")
    return listed


def has_required(function: Callable[..., object], name: str) -> bool:
    try:
        parameter = inspect.signature(function).parameters.get(name)
    except (TypeError, ValueError):
        return False  # callee() says what is wrong with it.
    return parameter is not None and parameter.default is parameter.empty


def takes(value: object, what: str) -> int:
    if value not in TAKES:
        raise ValueError(f'{what} must be True, False or "also", not {value!r}')
    return TAKES.index(value)


def operation_of(
    inputs: Any, reference: Any, tolerance: Any, peer: Any, prepare: Any, arrays: str
) -> Operation:
    if not (callable(inputs) and callable(reference)):
        raise TypeError("an operation of your own needs two functions: inputs= and reference=")
    if not (peer is None or callable(peer)):
        raise TypeError(f"peer must be a function, not {peer!r}")
    if arrays not in ("numpy", "torch"):
        raise ValueError(f'with inputs=, arrays must be "torch" or "numpy", not {arrays!r}')
    if tolerance is not None and not (
        isinstance(tolerance, Sequence)
        and len(tolerance) == 2
        and all(isinstance(x, int | float) and 0 <= x < math.inf for x in tolerance)
    ):
        raise ValueError(
            f"tolerance must be (relative, absolute), neither below 0, not {tolerance!r}"
        )
    limits = (tolerance[0], tolerance[1]) if tolerance else None
    return Operation(inputs, reference, limits, peer, prepare)


def kernel(
    name: str,
    *,
    types: str | Sequence[str],
    transposes: str | Sequence[str] | None = None,
    epilogues: str | Sequence[str] | None = None,
    scales: str | Sequence[str] = "none",
    out: str | Sequence[str] = "own",
    weights: str | Sequence[str] = "none",
    weight_group: int | Sequence[int] = 128,
    fast_accum: bool | Literal["also"] = False,
    groups: bool | Literal["also"] = False,
    max_groups: int | None = None,
    group_multiple: int = 1,
    multiples: tuple[int, int, int] = (1, 1, 1),
    alignment: int = 1,
    padded: bool = False,
    architectures: tuple[int, int] = (1, 9999),
    device: Literal["cuda", "cpu"] = "cuda",
    arrays: str | None = None,
    column_major: bool = False,
    reads_c: bool = False,
    accumulates: bool = False,
    default_stream: bool = False,
    rounds_partial_sums: bool = False,
    one_stream: bool = False,
    constant_weights: bool = False,
    prepare: Callable[..., object] | None = None,
    inputs: Callable[..., object] | None = None,
    reference: Callable[..., object] | None = None,
    tolerance: tuple[float, float] | None = None,
    peer: Callable[..., object] | None = None,
) -> Callable[[Function], Function]:
    """Registers a function with the suite's programs, and leaves it as it is.

    It takes (a, b, c), views of op(A), op(B) and C, and writes c; or it takes (a, b) and returns
    the product. Parameters named alpha, beta, stream, bias and epilogue are given those. With an
    epilogue, the third matrix is D, and C is the parameter addend. With `scales` it takes
    scale_a and scale_b. With `groups`, which a parameter offsets without a default implies, b and
    scale_b have a matrix for each group; `max_groups` limits their number, and `group_multiple`
    their rows. "also" means products without the feature too. `arrays` names the module whose
    from_dlpack makes the views: by default "torch", or "numpy" with device="cpu".
    A format with blocks brings block_scale_a, block_scale_b and zero_points, as docs/quantized.md
    describes. A parameter named prepared is given what `prepare` returned.
    The other arguments are gemm::Launcher's limits and declarations.

    With `inputs(m, n, k, seed)` and `reference`, it is an operation of your own: it takes what
    `inputs` returns, and returns what `reference` does. `tolerance` is (relative, absolute).
    """
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        raise ValueError(f"the kernel name {name!r} must be letters, digits and _ alone")
    if device not in ("cuda", "cpu"):
        raise ValueError(f'device must be "cuda" or "cpu", not {device!r}')
    module = arrays or ("numpy" if device == "cpu" else "torch")
    if module == "numpy" and device != "cpu":
        raise ValueError('NumPy\'s arrays need device="cpu"')
    formats = formats_of(types, scales, fast_accum, out, weights, weight_group)
    if module == "numpy":
        formats.require_numpy()
    usual = ("tn" if column_major else "nt") if formats.has_own_scales() else "nn"
    layouts = names_among(usual if transposes is None else transposes, TRANSPOSES, "transposes")
    require_whole(multiples, 3, "multiples")
    require_whole(architectures, 2, "architectures")
    if max_groups is not None:
        require_count(max_groups, 2**63 - 1, "max_groups")
    require_count(group_multiple, LARGEST, "group_multiple")
    if alignment not in [2**power for power in range(9)]:
        raise ValueError(f"alignment must be a power of two up to 256, not {alignment!r}")
    takes_fast_accum, takes_groups = takes(fast_accum, "fast_accum"), takes(groups, "groups")
    file = sys._getframe(1).f_globals.get("__file__")
    operation = None
    if any(each is not None for each in (inputs, reference, tolerance, peer)):
        operation = operation_of(inputs, reference, tolerance, peer, prepare, module)
        of_products = (epilogues, takes_fast_accum, takes_groups, padded, column_major, reads_c)
        is_plain = formats == Formats(formats.types) and formats.have_floating_elements()
        if any((*of_products, accumulates, rounds_partial_sums, layouts != ["nn"], not is_plain)):
            raise ValueError(
                "with inputs=, a kernel has none of a product's layouts, formats or features"
            )

    def register(given: Function) -> Function:
        # To the harness, an operation is a plain product.
        function = (lambda a, b: None) if operation else given
        grouping = takes_groups or takes(has_required(function, "offsets"), "groups")
        # Otherwise a parameter of one of these names is the function's own, and keeps its default.
        needed = [*formats.operands(), *["offsets"] * bool(grouping)]
        offered = (*FEATURES, *needed, *formats.facts(), *["fast_accum"] * bool(fast_accum))
        set_up = callee(prepare, offered) if prepare and not operation else None
        launcher = callee(function, (*offered, *["prepared"] * bool(set_up)))
        for each in needed:
            if each not in launcher.features + (set_up.features if set_up else ()):
                raise TypeError(f"with scales or groups, a kernel needs a parameter named {each}")
        has_c = launcher.operands == 3 or "addend" in launcher.features
        if not has_c and (accumulates or "beta" in launcher.features):
            raise TypeError("a kernel that adds to C must take it: (a, b, c)")
        has_stream = module == "torch" or "stream" in launcher.features
        declarations = {
            "transposes": layouts,
            "epilogues": epilogues_of(launcher, epilogues),
            "scales": formats.scales,
            "outputs": formats.outputs,
            "weights": formats.weights,
            "weight_groups": formats.weight_groups,
            "fast_accum": takes_fast_accum,
            "groups": grouping,
            "max_groups": max_groups,
            "group_multiple": group_multiple,
            "multiples": list(multiples),
            "alignment": int(alignment),
            "architectures": [0, 0] if device == "cpu" else list(architectures),
            "padded": bool(padded),
            "column_major": bool(column_major),
            "reads_c": bool(reads_c),
            "accumulates": bool(accumulates),
            "default_stream": bool(default_stream or not has_stream),
            "rounds_partial_sums": bool(rounds_partial_sums),
            "one_stream": bool(one_stream),
            "constant_weights": bool(constant_weights),
            "prepares": prepare is not None and not operation,
            "takes_alpha": "alpha" in launcher.features,
            "takes_beta": "beta" in launcher.features,
        }
        if operation:
            launcher, declarations["operation"] = Callee(given, 0, ()), operation.description()
        for each in formats.types:
            declared.append(
                Kernel(name, each, launcher, set_up, module, file, declarations, operation)
            )
        return given

    return register
