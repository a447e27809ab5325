"""Signatures and declarations."""

import gemm_suite
import pytest
from gemm_suite._kernel import callee


@pytest.mark.parametrize(
    ("function", "operands", "features"),
    [
        (lambda a, b: 0, 2, ()),
        (lambda x, w, y: 0, 3, ()),
        (lambda a, b, out=None: 0, 3, ()),
        (lambda a, b, activation="": 0, 2, ()),
        (lambda a, b, alpha: 0, 2, ("alpha",)),
        (lambda a, b, c, *, beta, stream, block=64, **more: 0, 3, ("beta", "stream")),
    ],
)
def test_a_function_is_given_what_it_names(function, operands, features):
    assert (callee(function).operands, callee(function).features) == (operands, features)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a: 0, r"must be \(a, b\) or \(a, b, c\)"),
        (lambda *operands: 0, r"must be \(a, b\) or \(a, b, c\)"),
        (lambda alpha, a, b: 0, r"must be \(a, b\) or \(a, b, c\)"),
        (lambda a, b, c, m: 0, "the parameter m needs a default"),
        (lambda a, b, beta: 0, "adds to C must take it"),
    ],
)
def test_other_signatures_are_refused(function, cause):
    with pytest.raises(TypeError, match=cause):
        gemm_suite.kernel("mine", types="f32")(function)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "my/kernel"}, "letters, digits and _"),
        ({"types": []}, "types is empty"),
        ({"types": "fp32"}, "choose among f32"),
        ({"transposes": ["nn", "NT"]}, "not 'NT'"),
        ({"multiples": (128, 128)}, "multiples must be 3 whole numbers"),
        ({"multiples": (128, 0, 1)}, "multiples must be 3 whole numbers"),
        ({"alignment": 24}, "power of two"),
        ({"group_multiple": 0}, "group_multiple must be a whole number"),
        ({"device": "gpu"}, "device must be"),
        ({"arrays": "numpy"}, 'need device="cpu"'),
        ({"types": "bf16", "device": "cpu"}, "NumPy has no elements for bfloat16"),
    ],
)
def test_a_bad_declaration_names_itself(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        gemm_suite.kernel(**({"name": "mine", "types": "f32"} | arguments))


def test_the_function_stays_as_it_is():
    def mine(a, b):
        return a @ b

    assert gemm_suite.kernel("mine", types="f32")(mine) is mine
