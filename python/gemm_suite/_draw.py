"""One seed's inputs of a user's own operation, and what its reference makes of them."""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ._arrays import Arrays
from ._expected import BadOperation, Expected, is_lack_of_memory, rms
from ._kernel import Operation
from ._types import TYPES

Values = tuple[Any, ...]


def as_tuple(returned: object) -> Values:
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


def names_of(function: Callable[..., object], count: int) -> list[str]:
    """Of its arguments, for messages."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return [f"input {place + 1}" for place in range(count)]
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [*names, *(f"input {place + 1}" for place in range(len(names), count))][:count]


class Draw:
    """No function of the user's is given the arrays that it keeps."""

    def __init__(
        self, operation: Operation, types: str, arrays: Arrays, sizes: Sequence[int], seed: int
    ) -> None:
        self.arrays, self.types = arrays, types
        arrays.seed(seed)
        self.inputs = self.kept("inputs", self.call("inputs", operation.inputs, (*sizes, seed)))
        self.expected = self.exact_results(operation.reference)
        element = TYPES[types].input if TYPES[types].input.size > 1 else TYPES[types].output
        rounded = self.inputs_in(element.name)
        self.set_tolerances(operation, rounded, k=sizes[2])
        self.for_peer = self.inputs if operation.peer else rounded
        self.for_kernel = self.inputs
        if operation.prepare:
            returned = operation.prepare(*self.copies(self.inputs[1:]))
            if returned is None:
                raise BadOperation(
                    "prepare must return what the kernel takes after its first input"
                )
            self.for_kernel = (self.inputs[0], *self.kept("prepare", as_tuple(returned)))
        arrays.wait()

    def call(
        self, name: str, function: Callable[..., object], values: Values, how: str = ""
    ) -> Values:
        try:
            with self.arrays.computing_in(self.types):
                return as_tuple(function(*values))
        except Exception as error:
            if is_lack_of_memory(error):
                raise
            raise BadOperation(f"{name} raised{how}") from error

    def kept(self, name: str, values: Values) -> Values:
        found = [x for x in values if self.arrays.is_array(x)]
        if not found:
            raise BadOperation(f"{name} must return arrays of {self.arrays.module.__name__}")
        if not all(map(self.arrays.is_here, found)):
            raise BadOperation(f"{name} must return its arrays on the kernel's device")
        return self.copies(values)

    def copies(self, values: Values) -> Values:
        return tuple(self.arrays.replica(x) if self.arrays.is_array(x) else x for x in values)

    def is_real(self, x: object) -> bool:
        return self.arrays.is_array(x) and self.arrays.is_floating(x)

    def inputs_in(self, element: str) -> Values:
        return tuple(
            self.arrays.cast(x, element)
            if self.is_real(x) and str(x.dtype).rpartition(".")[2] != element
            else x
            for x in self.inputs
        )

    def results_of(self, reference: Callable[..., object], values: Values, how: str) -> Values:
        results = self.call("the reference", reference, self.copies(values), how)
        if not all(self.arrays.is_array(x) and math.prod(x.shape) for x in results):
            raise BadOperation(
                "the reference must return an array with elements, or a tuple of them"
            )
        if not all(map(self.arrays.is_here, results)):
            raise BadOperation("the reference must return its arrays on the kernel's device")
        return results

    def exact_results(self, reference: Callable[..., object]) -> list[Expected]:
        exact = self.inputs_in("float64")
        results = self.results_of(reference, exact, " on float64 inputs")
        self.is_whole = [not self.is_real(x) for x in results]
        expected = [Expected.of(self.arrays, x) for x in results]
        again = self.results_of(reference, exact, " on float64 inputs")
        # Atomic additions may change its last bits.
        if not self.has_shapes(again, expected) or not all(
            float(rms(first.errors(second))) <= 1e-9 * float(rms(first.sizes()))
            for first, second in zip(expected, again, strict=True)
        ):
            raise BadOperation("the reference gives two results for the same inputs")
        return expected

    def has_shapes(self, results: Values, expected: Sequence[Expected]) -> bool:
        shapes = [tuple(x.shape) if self.arrays.is_array(x) else None for x in results]
        return shapes == [each.shape for each in expected]

    def set_tolerances(self, operation: Operation, rounded: Values, k: int) -> None:
        inexact = [place for place, is_whole in enumerate(self.is_whole) if not is_whole]
        if operation.tolerance or not inexact:
            for expected in self.expected:
                expected.allow(*operation.tolerance or (0, 0))
            return
        how = f" in {self.types}, which sets the allowed error unless tolerance= is given"
        own = self.results_of(operation.reference, rounded, how)
        if not self.has_shapes(own, self.expected):
            raise BadOperation(f"the reference gives other shapes in {self.types} than in float64")
        for place in inexact:
            with self.arrays.computing_in(self.types):
                self.expected[place].allow_as_much_as(own[place], self.types, k)

    def forms(self) -> list[str]:
        values = (*self.for_kernel, *self.for_peer)
        return [self.arrays.form(x) if self.arrays.is_array(x) else repr(x) for x in values]

    def require_beside(self, first: "Draw") -> None:
        """A graph is captured on one draw, and run on all."""
        for ours, theirs in itertools.zip_longest(self.forms(), first.forms()):
            if ours != theirs:
                raise BadOperation(
                    f"from seed to seed only the arrays' values may change, not {theirs} to {ours}"
                )
        pairs = [
            p for p in zip(self.inputs, first.inputs, strict=True) if self.arrays.is_array(p[0])
        ]
        by_chance = sum(math.prod(x.shape) for x, _ in pairs) < 64
        if not (by_chance or any(self.arrays.differs(x, y) for x, y in pairs)):
            raise BadOperation(
                "inputs gives the same arrays for two seeds; draw them from its seed"
            )
