"""Python kernels with a bias or an activation."""

import gemm_suite
import pytest

KERNELS = """
import gemm_suite
import numpy as np

np.seterr(invalid="ignore", over="ignore")

def kernel(**declarations):
    def register(function):
        name = function.__name__
        return gemm_suite.kernel(name, types="f32", device="cpu", **declarations)(function)
    return register

@kernel()
def linear(a, b, bias=None):
    return a @ b if bias is None else a @ b + bias

@kernel(column_major=True)
def by_columns(a, b, d, bias):
    d[...] = a @ b + bias

@kernel(epilogues=["bias", "bias_relu"], padded=True)
def residual(a, b, d, alpha, beta, addend, bias, epilogue):
    x = alpha * (a @ b) + (beta * addend if beta else 0) + bias
    d[...] = np.maximum(x, 0) if epilogue == "bias_relu" else x

@kernel(epilogues="swiglu")
def gated(a, b):
    x = a @ b
    return x[:, ::2] / (1 + np.exp(-x[:, ::2])) * x[:, 1::2]

@kernel()
def forgets_the_bias(a, b, bias):
    return a @ b

@kernel(epilogues="swiglu")
def returns_both_halves(a, b):
    return a @ b
"""
RIGHT = "linear,by_columns,residual,gated"


def test_right_ones_are_verified(run, write):
    done = run("gemm_verify", f"--load={write('mine.py', KERNELS)}", f"--kernels={RIGHT}")
    assert done.returncode == 0, done.stdout
    assert "epilogues         4 passed" in done.stdout


def test_each_is_timed_with_its_usual_epilogue_and_wrong_ones_are_not(bench, write):
    done = bench(write("mine.py", KERNELS))
    assert "4 measured, 0 skipped, 2 failed" in done.output, done.output
    assert "epilogue" not in done.row("linear")["run_name"]
    assert "/layout:col/epilogue:bias/" in done.row("by_columns")["run_name"]
    assert "elements wrong" in done.row("forgets_the_bias")["error_message"]
    assert "the output's is" in done.row("returns_both_halves")["error_message"]


@pytest.mark.parametrize(
    ("function", "epilogues", "cause"),
    [
        (lambda a, b: 0, "gelu", "epilogues must be among none, bias,"),
        (lambda a, b: 0, "bias_gelu", "needs a parameter named bias"),
        (lambda a, b, bias: 0, ["bias", "bias_gelu"], "needs a parameter named epilogue"),
        (lambda a, b, d, bias, beta: 0, None, "needs a parameter named addend"),
    ],
)
def test_a_function_must_take_what_its_epilogues_need(function, epilogues, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gemm_suite.kernel("mine", types="f32", epilogues=epilogues)(function)
