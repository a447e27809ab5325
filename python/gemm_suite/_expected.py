"""One result of a user's own operation, and how far a right kernel may be from it.

docs/your-operation.md gives the rules.
"""

import math
from dataclasses import dataclass

from ._arrays import Array, Arrays

# Of each types: the roundoff of its results or factors, and of its sums.
ROUNDOFFS = {
    "f32": (2**-24, 2**-23),
    "f32_split": (2**-24, 2**-23),
    "tf32": (2**-10, 2**-23),
    "f16": (2**-11, 2**-23),
    "f16_f32": (2**-11, 2**-23),
    "f16_acc16": (2**-11, 2**-11),
    "bf16": (2**-8, 2**-23),
    "e4m3": (2**-8, 2**-13),
}
TIMES_LARGEST, TIMES_TYPICAL = 4, 3
MOST_OF_THE_RESULT = 0.25
TINY = 1e-300


class BadOperation(Exception):
    """The inputs or the reference are at fault, not the kernel."""


def is_lack_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"


@dataclass
class Expected:
    arrays: Arrays
    exact: Array  # in float64, with a row for each line along the last axis
    shape: tuple[int, ...]
    allowed: Array | float = TINY  # for each element
    allowed_rms: float = math.inf

    @classmethod
    def of(cls, arrays: Arrays, result: Array) -> "Expected":
        """Without more, it must be met exactly."""
        shape = tuple(result.shape)
        return cls(arrays, as_rows(arrays, result), shape)

    def errors(self, result: Array) -> Array:
        xp, actual = self.arrays.module, as_rows(self.arrays, result)
        same = (actual == self.exact) | (xp.isnan(actual) & xp.isnan(self.exact))
        return xp.where(same, 0, abs(actual - self.exact))

    def sizes(self) -> Array:
        return abs(self.arrays.module.nan_to_num(self.exact, nan=0, posinf=0, neginf=0))

    def allow(self, relative: float, absolute: float) -> None:
        self.allowed = relative * self.sizes() + absolute + TINY

    def allow_as_much_as(self, own: Array, types: str, k: int) -> None:
        """`own` is what the reference gives in these types."""
        xp, errors, sizes = self.arrays.module, self.errors(own), self.sizes()
        of_result, of_sums = ROUNDOFFS[types]
        # The reference may happen to round less than a right kernel does.
        least = max(of_result, of_sums * math.sqrt(k)) / 2
        luck = 1 + 32 / sum(errors.shape)
        self.allowed_rms = TIMES_TYPICAL * luck * max(float(rms(errors)), least * float(rms(sizes)))
        if not float(rms(errors)) <= MOST_OF_THE_RESULT / TIMES_TYPICAL * float(rms(sizes)):
            raise BadOperation(
                f"in {types} the reference is too far from its own float64 result to set a "
                "tolerance, as when it overflows or ranks values: give tolerance=(relative, absolute)"
            )
        errors = xp.maximum(errors, least * sizes)
        of_rows, of_columns = (xp.amax(errors, axis=axis, keepdims=True) for axis in (1, 0))
        self.allowed = TIMES_LARGEST * luck * xp.maximum(of_rows, of_columns) + TINY

    def fractions(self, result: Array) -> tuple[Array, Array]:
        """Of the allowed errors: the worst element's, and that of all. It waits for no GPU."""
        errors = self.errors(result)
        return (errors / self.allowed).max(), rms(errors) / (self.allowed_rms + TINY)

    def describe(self, result: Array, name: str, types: str) -> str:
        xp, errors = self.arrays.module, self.errors(result)
        fractions = xp.nan_to_num(errors / self.allowed, nan=math.inf).reshape(-1)
        if not (wrong := int((fractions > 1).sum())):
            times = TIMES_TYPICAL * float(rms(errors)) / self.allowed_rms
            return (
                f"the error of {name} is {times:.2g} times what the reference or one rounding "
                f"leaves in {types}, and may be {TIMES_TYPICAL} times: it computes in fewer bits"
            )
        worst = rest = int(fractions.argmax())
        place = ""
        for size in reversed(self.shape):
            rest, index = divmod(rest, size)
            place = f"[{index}]{place}"
        actual, exact, allowed = (
            float(x.reshape(-1)[worst])
            for x in (
                as_rows(self.arrays, result),
                self.exact,
                self.allowed + xp.zeros_like(errors),
            )
        )
        within = f"within {allowed:.2g}" if allowed > TINY else "exactly"
        return (
            f"{name}{place} is {actual:.9g}, expected {exact:.9g} {within}; "
            f"{wrong} of {len(fractions)} elements wrong"
        )


def as_rows(arrays: Arrays, result: Array) -> Array:
    return arrays.cast(result, "float64").reshape(-1, result.shape[-1] if result.shape else 1)


def rms(x: Array) -> Array:
    return (x * x).mean() ** 0.5
