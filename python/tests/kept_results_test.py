"""Kernels that keep a result although one of their operands has changed."""

import pytest

# Each kernel keeps its result for as long as all but one of its operands stay as they were.
KEEPS = """
import gemm_suite

last = {}

def kept(watched, compute):
    key = repr([each.tolist() for each in watched])
    if last.get("key") != key:
        last.update(key=key, result=compute())
    return last["result"] * 1
"""

KEEPS_BIAS_OR_OFFSETS = """
import numpy as np

@gemm_suite.kernel("bias", types="f32", device="cpu")
def biased(a, b, bias):
    return kept([a, b], lambda: a @ b + bias)

@gemm_suite.kernel("offsets", types="f32", device="cpu")
def grouped(a, b, offsets):
    parts = np.split(a, offsets[:-1])
    return kept([a, b], lambda: np.concatenate([x @ w for x, w in zip(parts, b)]))
"""

KEEPS_SCALES = """
def add(name, watched):
    @gemm_suite.kernel(name, types="e4m3", transposes="nt", device="cpu", arrays="torch", scales="row")
    def scaled(a, b, scale_a, scale_b):
        a, b, scales = a.float(), b.float(), {"a": scale_a, "b": scale_b}
        return kept([a, b, *map(scales.get, watched)], lambda: (a @ b * scale_a * scale_b).bfloat16())

add("scale_a", "b")
add("scale_b", "a")
add("nothing", "ab")
"""


def test_a_result_that_outlives_its_bias_or_its_groups_gets_no_time(bench, write):
    done = bench(write("mine.py", KEEPS + KEEPS_BIAS_OR_OFFSETS), shapes="128")
    assert "with only the bias changed" in done.row("bias")["error_message"]
    assert "with only the groups changed" in done.row("offsets")["error_message"]


def test_a_result_that_outlives_its_scales_gets_no_time(bench, write):
    pytest.importorskip("torch")
    done = bench(write("mine.py", KEEPS + KEEPS_SCALES), shapes="16x32x48")
    assert "with only A's scales changed" in done.row("scale_a")["error_message"]
    assert "with only B's scales changed" in done.row("scale_b")["error_message"]
    assert "error_message" not in done.row("nothing")
