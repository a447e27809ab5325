"""gemm_verify as one call in a test."""

import os
import subprocess
import unittest
from collections.abc import Callable, Iterable, Sequence

from . import _installation, _kernel

WRONG, NO_GPU = 1, 4


class VerificationError(AssertionError):
    """A kernel was wrong, raised, crashed or hung. Its text is gemm_verify's report."""


def selection(kernel: Callable[..., object] | str | os.PathLike[str]) -> list[str]:
    if not callable(kernel):
        return [f"--load={os.fspath(kernel)}"]
    found = [each for each in _kernel.declared if each.launcher.function is kernel]
    if not found:
        raise ValueError(f"{kernel!r} is not decorated with @gemm_suite.kernel")
    if found[0].file is None:
        raise ValueError(f"{found[0].name} is verified in another process, so it must be in a file")
    own = [each for each in found if each.file == found[0].file]
    return [
        f"--load={found[0].file}",
        f"--kernels={','.join(each.name for each in own)}",
        f"--types={','.join(each.types for each in own)}",
    ]


def verify(
    kernel: Callable[..., object] | str | os.PathLike[str],
    *,
    shapes: Iterable[str | Sequence[int]] = (),
    quick: bool = False,
    seed: int = 1,
    timeout: float | None = None,
) -> None:
    """Runs gemm_verify on a decorated function, or on every kernel of a file or pack.

    Raises VerificationError if one is wrong, and unittest.SkipTest, which pytest also takes as a
    skip, if they need a GPU and there is none. `shapes`, as (M, N, K) or in the form of --shapes,
    are tested as well as its own problems.
    """
    __tracebackhide__ = True
    command = [str(_installation.find("gemm_verify")), *selection(kernel), f"--seed={seed}"]
    for shape in [shapes] if isinstance(shapes, str) else shapes:
        command.append(f"--shapes={shape if isinstance(shape, str) else 'x'.join(map(str, shape))}")
    command += ["--quick"] * quick + [f"--timeout={timeout}"] * (timeout is not None)
    # GoogleTest's variables are meant for the caller's own tests.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GTEST_")}
    done = subprocess.run(
        command,
        env=environment | {"PATH": _installation.path_with_this_python()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    report = done.stdout.rstrip()
    if done.returncode == WRONG:
        raise VerificationError(report)
    if done.returncode == NO_GPU:
        raise unittest.SkipTest(report.rpartition("\n")[2])
    if done.returncode != 0:
        raise RuntimeError(report)
    print(report)
