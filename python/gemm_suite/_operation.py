"""A trial of a user's own operation. See verify/oracle/trial.hpp for the order of its steps.

Launches work on sets of arrays at fixed addresses. Before each, one of a few draws is copied there.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from ._arrays import Array, Arrays, NumPyArrays, TorchArrays
from ._draw import Draw, Values, as_tuple, names_of
from ._kernel import Kernel
from ._launch import on_stream

DRAWS = 3  # as gemm::oracle::Operation::draws; no graph's length is a multiple
SEEDS_PER_TRIAL = 16


class WrongResult(Exception):
    def __init__(self, cause: str, step: int) -> None:
        super().__init__(cause)
        self.step = step


def arrays_of(draw: Draw) -> list[Array]:
    """Each once, in the same order for every draw."""
    values = (*draw.for_kernel, *draw.for_peer)
    return list({id(x): x for x in values if draw.arrays.is_array(x)}.values())


class Set:
    def __init__(self, draw: Draw) -> None:
        self.own = [draw.arrays.replica(x) for x in arrays_of(draw)]
        places = {id(x): own for x, own in zip(arrays_of(draw), self.own, strict=True)}
        self.for_kernel, self.for_peer = (
            tuple(places.get(id(x), x) for x in values)
            for values in (draw.for_kernel, draw.for_peer)
        )
        self.results: Values = ()
        self.given: tuple[Callable[..., object], Values] | None = None  # in the last launch


@dataclass
class Step:
    set: Set
    draw: Draw
    fault: str = ""
    # These two may lie on the GPU until the trial concludes.
    fractions: list[tuple[Array, Array]] = field(default_factory=list)
    changes: dict[int, Array] = field(default_factory=dict)


class Trial:
    def __init__(self, kernel: Kernel, sizes: Sequence[int], seed: int, gpu: int) -> None:
        assert kernel.operation
        self.kernel, self.operation, self.sizes, self.gpu = kernel, kernel.operation, sizes, gpu
        self.arrays: Arrays = TorchArrays(gpu) if kernel.arrays == "torch" else NumPyArrays()
        self.first_seed = seed * SEEDS_PER_TRIAL % 2**31
        self.draws: dict[int, Draw] = {}
        self.first_draw, self.last_turn = 0, -1
        self.sets = [Set(self.draw(0))]
        self.returns_one_buffer = False
        self.steps: list[Step] = []

    def draw(self, number: int) -> Draw:
        if number not in self.draws:
            seed = self.first_seed + number
            draw = Draw(self.operation, self.kernel.types, self.arrays, self.sizes, seed)
            if number > 0:
                draw.require_beside(self.draws[0])
            self.draws[number] = draw
        return self.draws[number]

    def set_bytes(self) -> int:
        results = sum(8 * math.prod(each.shape) for each in self.draws[0].expected)
        return results + sum(int(x.nbytes) for x in self.sets[0].own)

    def grow(self, wanted: int) -> int:
        """How many of those sets can be used."""
        if self.returns_one_buffer:
            return 1
        self.sets += [Set(self.draws[0]) for _ in range(len(self.sets), wanted)]
        self.arrays.wait()
        return wanted

    def restart(self) -> None:
        self.draws = {number: draw for number, draw in self.draws.items() if number < DRAWS}
        self.first_draw = 0

    def redraw(self) -> None:
        first = self.first_draw + DRAWS
        self.restart()
        self.first_draw = first
        for number in range(first, first + DRAWS):
            self.draw(number)

    def begin(self) -> None:
        self.steps.clear()

    def stage(self, number: int, turn: int) -> None:
        self.last_turn = turn if turn >= 0 else self.last_turn + 1
        self.steps.append(
            Step(self.sets[number], self.draw(self.first_draw + self.last_turn % DRAWS))
        )

    def on(self, stream: int) -> AbstractContextManager[object]:
        return on_stream(self.gpu, stream, self.arrays.module)

    def write(self, stream: int) -> None:
        with self.on(stream):
            for step in self.steps:
                for target, source in zip(step.set.own, arrays_of(step.draw), strict=True):
                    self.arrays.assign(target, source)

    def launch(self, number: int, stream: int) -> float:
        """Returns the function's microseconds on the host."""
        function, chosen = self.kernel.launcher.function, self.sets[number]
        return self.run(function, chosen, chosen.for_kernel, stream)

    def launch_peer(self, number: int, stream: int) -> None:
        function, chosen = self.operation.peer or self.operation.reference, self.sets[number]
        with self.arrays.computing_in(self.kernel.types):
            self.run(function, chosen, chosen.for_peer, stream)

    def run(
        self, function: Callable[..., object], chosen: Set, values: Values, stream: int
    ) -> float:
        with self.on(stream):
            start = time.perf_counter()
            returned = function(*values)
            host_us = (time.perf_counter() - start) * 1e6
        results = as_tuple(returned)
        earlier = (x for each in self.sets for x in each.results if self.arrays.is_array(x))
        taken = set(map(self.arrays.address, earlier))
        self.returns_one_buffer |= any(
            self.arrays.is_array(x) and self.arrays.address(x) in taken for x in results
        )
        chosen.results, chosen.given = results, (function, values)
        return host_us

    def check(self, stream: int) -> None:
        with self.on(stream), self.arrays.computing_in(self.kernel.types):
            for step in self.steps:
                self.start_check(step)

    def start_check(self, step: Step) -> None:
        results, expected = step.set.results, step.draw.expected
        if not step.draw.has_shapes(results, expected):
            found = [
                tuple(x.shape) if self.arrays.is_array(x) else type(x).__name__ for x in results
            ]
            shapes = ", ".join(str(each.shape) for each in expected)
            step.fault = f"it returned {', '.join(map(str, found))}, and the reference {shapes}"
        elif not all(map(self.arrays.is_here, results)):
            step.fault = "it returned an array on another device than its inputs"
        else:
            step.fractions = [each.fractions(x) for each, x in zip(expected, results, strict=True)]
        pairs = zip(step.set.own, arrays_of(step.draw), strict=True)
        step.changes = {id(own): self.arrays.differs(own, source) for own, source in pairs}

    def findings(self, step: Step) -> list[str]:
        found = [step.fault] * bool(step.fault)
        for place, fractions in enumerate(step.fractions):
            if all(float(fraction) <= 1 for fraction in fractions):
                continue
            name = "the result" if len(step.fractions) == 1 else f"result {place + 1}"
            result = step.set.results[place]
            with self.arrays.computing_in(self.kernel.types):
                found.append(step.draw.expected[place].describe(result, name, self.kernel.types))
        assert step.set.given
        function, values = step.set.given
        changed = [place for place, x in enumerate(values) if step.changes.get(id(x), False)]
        return found + [f"it changed {names_of(function, len(values))[place]}" for place in changed]

    def conclude(self) -> float:
        """On an idle device. Returns the largest error, as a fraction of the allowed."""
        verdicts = [self.findings(step) for step in self.steps]
        # A result that is kept, or memory that is used again and not written, must not be right.
        for step in self.steps:
            for result in filter(self.arrays.is_array, step.set.results):
                self.arrays.spoil(result)
        self.arrays.wait()
        for place, found in enumerate(verdicts):
            if found:
                raise WrongResult("; ".join(found), place)
        return max(
            (float(x) for step in self.steps for pair in step.fractions for x in pair), default=0
        )
