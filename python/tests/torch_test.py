"""PyTorch's tensors on the host: kernels and matmul."""

import gemm_suite
import pytest

torch = pytest.importorskip("torch")

KERNELS = """
import gemm_suite, torch

def kernel(name, types):
    every = ["nn", "nt", "tn", "tt"]
    return gemm_suite.kernel(name, types=types, transposes=every, device="cpu", arrays="torch")

@kernel("in_place", ["f32", "f16", "bf16", "e4m3"])
def in_place(a, b, c):
    c.copy_(a.float() @ b.float())

@kernel("returned", "bf16")
def returned(a, b):
    return (a.float() @ b.float()).bfloat16()

scale = torch.nn.Parameter(torch.ones(()))

@kernel("with_a_parameter", "f32")
def with_a_parameter(a, b):
    return a @ b * scale

@kernel("with_a_bias", "bf16")
def with_a_bias(a, b, bias):
    return torch.addmm(bias.float(), a.float(), b.float()).bfloat16()

@kernel("returns_f16", "bf16")
def returns_f16(a, b):
    return (a.float() @ b.float()).half()
"""
OPERATOR = """
import gemm_suite, torch

@torch.library.custom_op("project::product", mutates_args=())
def product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b

gemm_suite.kernel("mine", types="f32", device="cpu", arrays="torch")(lambda a, b: product(a, b))
"""


def test_kernels_on_tensors(bench, write):
    done = bench(write("mine.py", KERNELS), "--transposes=nn,nt,tn,tt")
    assert "28 measured, 0 skipped, 4 failed" in done.output, done.output
    assert f"torch {torch.__version__}" in done.row("in_place")["compiler"]
    assert "it returned float16, but C is bfloat16" in done.row("returns_f16")["error_message"]


def test_each_version_has_its_own_operators(bench, write):
    slowed = OPERATOR.replace("return a @ b", "return __import__('time').sleep(0.02) or a @ b")
    old, new = write("old/mine.py", OPERATOR), write("new/mine.py", slowed)
    row = bench(new, f"--against={old}").row("mine")
    assert row["real_time"] >= 20_000 > row["against_us"]


COMPILED = """
import gemm_suite, torch

def backend(graph, inputs):
    assert all(isinstance(x, torch.Tensor) for x in inputs), "compiled for dynamic shapes"
    return lambda a, b: (a @ b,)

@torch.compile(backend=backend)
def product(a, b):
    return a @ b + 1  # Right only when it is compiled.

gemm_suite.kernel("mine", types="f32", device="cpu", arrays="torch")(lambda a, b: product(a, b))
"""


def test_torch_compile_meets_each_case_afresh(bench, write):
    done = bench(write("mine.py", COMPILED), shapes="8..88+8x16x24")
    assert "11 measured, 0 skipped, 0 failed" in done.output, done.output


def whole(*shape, dtype=torch.float32):
    return torch.randint(-3, 4, shape, generator=torch.Generator().manual_seed(1)).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_matmul_takes_views(dtype):
    x, weight = whole(2, 5, 9, dtype=dtype)[..., 1:8], whole(3, 7, dtype=dtype)
    for a in (x, x[0], x[0, :1].as_strided((1, 7), (0, 1)), x[:1].expand(4, 5, 7), x[0, :0]):
        torch.testing.assert_close(gemm_suite.matmul(a, weight.T), a @ weight.T, rtol=0, atol=0)


def test_matmul_scales_into_out_and_chooses_types_by_it():
    a, b, out = whole(4, 6, dtype=torch.half), whole(6, 5, dtype=torch.half), whole(5, 4).T
    expected = 2 * a.float() @ b.float() - out
    assert gemm_suite.matmul(a, b, out=out, alpha=2, beta=-1) is out
    assert torch.equal(out, expected)


@pytest.mark.parametrize("by_columns", [False, True])
def test_matmul_has_the_epilogues_of_pytorch(by_columns):
    f = torch.nn.functional
    x, weight, bias = whole(2, 5, 7) / 4, whole(16, 7), whole(16)
    plain, biased = x @ weight.T, f.linear(x, weight, bias)
    for epilogue, expected in {
        None: biased,
        "bias_relu": f.relu(biased),
        "bias_gelu": f.gelu(biased, approximate="tanh"),
        "bias_gelu_erf": f.gelu(biased),
        "bias_silu": f.silu(biased),
        "swiglu": f.silu(plain[..., ::2]) * plain[..., 1::2],
    }.items():
        out = torch.empty(expected.mT.shape).mT if by_columns else None
        given = None if epilogue == "swiglu" else bias
        result = gemm_suite.matmul(x, weight.T, out=out, bias=given, epilogue=epilogue)
        torch.testing.assert_close(result, expected)


def test_matmul_tells_tensors_of_one_shape_apart():
    wide = whole(4, 40)
    views = [SQUARE, SQUARE.T, *(wide[:, :width].contiguous()[:, :4] for width in range(5, 40))]
    for a in views * 2:
        for dtype in (torch.float32, torch.float16):
            b = a.to(dtype)
            assert torch.equal(gemm_suite.matmul(b, b), b @ b)
            assert torch.equal(gemm_suite.matmul(b, SQUARE.to(dtype)), b @ SQUARE.to(dtype))
    out = torch.empty(4, 4)
    assert gemm_suite.matmul(SQUARE, SQUARE, out=out) is out
    with pytest.raises(ValueError, match="resolve_neg"):
        gemm_suite.matmul(torch._neg_view(SQUARE), SQUARE)


def test_matmul_of_no_terms_is_zero():
    assert torch.equal(gemm_suite.matmul(whole(3, 0), whole(0, 2)), torch.zeros(3, 2))


def test_matmul_writes_beside_its_operands_in_one_tensor():
    both = whole(4, 8)
    expected = both[:, :4] @ both[:, :4]
    gemm_suite.matmul(both[:, :4], both[:, :4], out=both[:, 4:])
    assert torch.equal(both[:, 4:], expected)


SQUARE = whole(4, 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"b": whole(5, 4)}, "cannot be multiplied"),
        ({"b": whole(4)}, "2 or 3 dimensions"),
        ({"b": SQUARE.half()}, "must be alike"),
        ({"a": SQUARE.double(), "b": SQUARE.double()}, "no kernel takes float64"),
        ({"types": "bf16"}, "bf16 takes bfloat16"),
        ({"b": whole(8, 8)[::2, ::2]}, r"call \.contiguous\(\)"),
        ({"beta": 1}, "needs one"),
        ({"epilogue": "gelu"}, "epilogue must be among"),
        ({"epilogue": "bias_gelu"}, "needs a bias"),
        ({"bias": whole(5)}, "vector of 4 float32"),
        ({"bias": whole(4, dtype=torch.half)}, "vector of 4 float32"),
        ({"b": whole(4, 5), "epilogue": "swiglu"}, "needs an even number"),
        ({"out": SQUARE}, "overlap"),
        ({"out": whole(4, 5)}, "the product's is"),
        ({"a": whole(2, 4, 4), "out": whole(1, 4, 4).expand(2, 4, 4)}, "stride_c"),
        ({"b": whole(4, 4).requires_grad_(), "out": whole(4, 4)}, "no_grad"),
        ({"b": SQUARE.to("meta")}, "b is on meta"),
        ({"kernel": "auto"}, "auto cannot run on cpu"),
    ],
)
def test_matmul_names_what_it_cannot_take(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gemm_suite.matmul(**({"a": SQUARE, "b": SQUARE} | arguments))
