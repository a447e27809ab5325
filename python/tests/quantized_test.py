"""Quantized formats in Python kernels, matmul and record. They decode from docs/quantized.md."""

import json
from pathlib import Path

import gemm_suite
import pytest

NUMPY = """
import gemm_suite, numpy as np

def codes_of(b):
    return np.stack([b & 15, b >> 4], axis=1).reshape(-1, b.shape[1]).astype(np.float32)

def spread(blocks, k, weight_group):
    return np.repeat(blocks, k if weight_group < 0 else weight_group, axis=0)[:k].astype(np.float32)

def dequantize(a, b, block_scale_b, zero_points, weight_group):
    zeros, scales = (spread(x, a.shape[1], weight_group) for x in (zero_points, block_scale_b))
    return (codes_of(b) - zeros) * scales

def awq(name, **more):
    return gemm_suite.kernel(name, types="f16", weights="uint4", device="cpu", **more)

@awq("awq", weight_group=[32, 128, -1], out=["own", "f32"])
def plain(a, b, block_scale_b, zero_points, weight_group, out_dtype):
    return (a @ dequantize(a, b, block_scale_b, zero_points, weight_group)).astype(out_dtype)

@awq("repacked", prepare=dequantize)
def repacked(a, b, prepared):
    return (a @ prepared).astype(np.float16)

kept = {}

@awq("keeps_scales")
def keeps_scales(a, b, block_scale_b, zero_points):
    scales = kept.setdefault(block_scale_b.ctypes.data, block_scale_b.copy())
    return (a @ dequantize(a, b, scales, zero_points, 128)).astype(np.float16)

@gemm_suite.kernel("exact", types="int8", transposes=["nn", "tt"], device="cpu")
def exact(a, b):
    return np.ascontiguousarray(a.astype(np.int32) @ b.astype(np.int32))

E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])

def from_mxfp4(codes, scales):
    values = E2M1[codes_of(codes).astype(int)]
    return values * 2.0 ** (spread(scales, len(values), 32).astype(float) - 127)

@gemm_suite.kernel("mx", types="mxfp4", out="f32", device="cpu")
def mx(a, b, block_scale_a, block_scale_b):
    return (from_mxfp4(a.T, block_scale_a.T).T @ from_mxfp4(b, block_scale_b)).astype(np.float32)
"""


def test_right_kernels_pass_gemm_verify(run, write):
    checks = "--gtest_filter=reuse*:edges*:extremes*:formats*"
    done = run(
        "gemm_verify",
        f"--load={write('mine.py', NUMPY)}",
        "--kernels=awq,repacked,exact,mx",
        checks,
    )
    assert (done.returncode, " 0 failed" in done.stdout) == (0, True), done.stdout


def test_each_is_timed_in_its_usual_format_and_kept_scales_are_not(bench, write):
    done = bench(write("mine.py", NUMPY), shapes="8x24x192")
    assert "4 measured, 0 skipped, 1 failed" in done.output, done.output
    assert "/nt/8x24x192/weights:uint4/weight_group:32/" in done.row("awq")["run_name"]
    assert "/nt/8x24x192/out:f32/" in done.row("mx")["run_name"]
    assert done.row("repacked")["declarations"].endswith("prepare")
    assert "only B's scales changed" in done.row("keeps_scales")["error_message"]


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"weights": "int3"}, "weights must be among none, int4"),
        ({"weights": "int4", "types": "f32"}, "weights are for the types f16"),
        ({"weights": "int4", "weight_group": 48}, "a power of two"),
        ({"weights": "uint4"}, "needs a parameter named zero_points"),
        ({"out": "int8"}, "out must be among own, f32"),
        ({"types": "mxfp4"}, "needs a parameter named block_scale_a"),
        ({"weights": "nvfp4", "types": "f16", "device": "cpu"}, "NumPy has no elements for float8"),
    ],
)
def test_a_bad_declaration_names_itself(declared, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gemm_suite.kernel("mine", **{"types": "bf16"} | declared)(lambda a, b, block_scale_b: 0)


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.manual_seed(1)
    return torch


@pytest.fixture(params=["cpu", "cuda"])
def device(request, torch):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param


def packed(codes):
    """From a row of codes for each line."""
    return (codes[..., ::2] & 15 | codes[..., 1::2] << 4).byte()


def uint4_layer(torch, device, n=24, k=192, group=64):
    codes = torch.randint(16, (n, k), device=device)
    zeros = torch.randint(16, (n, k // group), device=device)
    scales = torch.randint(1, 4, zeros.shape, device=device).half()
    weight = (codes - zeros.repeat_interleave(group, 1)) * scales.repeat_interleave(group, 1)
    given = {"weights": "uint4", "block_scale_b": scales.T, "zero_points": zeros.byte().T}
    return weight.float(), packed(codes).T, given


@pytest.mark.parametrize("group", [32, 64, 192])
@pytest.mark.parametrize("compiles", [False, True])
def test_matmul_takes_weights_and_finds_their_group(torch, device, group, compiles):
    weight, b, given = uint4_layer(torch, device, group=group)
    x = torch.randint(-2, 3, (2, 3, 192), device=device).half()

    def layer(x):
        return gemm_suite.matmul(x, b, out_dtype=torch.float32, **given)

    run = torch.compile(layer, fullgraph=True, backend="aot_eager") if compiles else layer
    assert torch.equal(run(x), x.float() @ weight.T)


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("group", [32, 192])
def test_matmul_takes_packed_weights(torch, group, compiles):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    weight, b, given = uint4_layer(torch, "cuda", group=group)
    ready = gemm_suite.pack_weights(b, dtype=torch.float16, **given)
    b.zero_()
    x, bias = torch.randint(-2, 3, (2, 3, 192), device="cuda").half(), weight[:, 0].contiguous()

    def layer(x):
        return gemm_suite.matmul(x, ready, bias=bias, out_dtype=torch.float32)

    run = torch.compile(layer, fullgraph=True) if compiles else layer
    assert torch.equal(run(x), x.float() @ weight.T + bias)
    with pytest.raises(TypeError, match=r"packed for torch\.float16"):
        layer(x.bfloat16())
    with pytest.raises(ValueError, match="hold their format"):
        gemm_suite.matmul(x, ready, **given)


def test_packed_experts_give_what_unpacked_ones_give(torch):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    b = torch.randint(256, (4, 96, 160), dtype=torch.uint8, device="cuda").mT
    scales = torch.randint(120, 124, (4, 96, 10), dtype=torch.uint8, device="cuda").mT
    x = torch.randint(-2, 3, (20, 320), device="cuda").bfloat16()
    given = {"weights": "mxfp4", "block_scale_b": scales}
    more = {"offsets": torch.tensor([3, 3, 19, 20], device="cuda").int(), "epilogue": "swiglu"}
    found = gemm_suite.matmul(x, gemm_suite.pack_weights(b, dtype=x.dtype, **given), **more)
    torch.testing.assert_close(found, gemm_suite.matmul(x, b, kernel="general", **given, **more))


def test_pack_weights_names_what_it_cannot_take(torch):
    _, b, given = uint4_layer(torch, "cpu")
    for change, cause in [
        ({}, "only GPU kernels read packed weights"),
        ({"weights": "int3"}, "weights must be among"),
        ({"zero_points": None}, "zero_points must be uint8"),
        ({"dtype": torch.bfloat16}, "block_scale_b must be bfloat16"),
        ({"b": b.expand(2, -1, -1)}, "one of its own for each"),
    ]:
        with pytest.raises(ValueError, match=cause):
            gemm_suite.pack_weights(**{"b": b, "dtype": torch.float16} | given | change)


def test_matmul_takes_int8_and_other_outputs(torch, device):
    a, b = (torch.randint(-128, 128, s, device=device) for s in ((5, 70), (70, 9)))
    exact = (a.cpu() @ b.cpu()).to(device)
    assert torch.equal(gemm_suite.matmul(a.char(), b.char()), exact.int())
    half, ones = torch.full((5, 1), 0.5, device=device), torch.ones(1, 9, device=device)
    scaled = gemm_suite.matmul(a.char(), b.char(), scale_a=half, scale_b=ones)
    assert torch.equal(scaled, (exact / 2).bfloat16())
    wide = gemm_suite.matmul(a.bfloat16(), b.bfloat16(), out_dtype=torch.float32)
    assert torch.equal(wide, exact.float())


def test_matmul_takes_nvfp4(torch, device):
    values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device=device)
    codes = [torch.randint(16, (lines, 64), device=device) for lines in (3, 5)]
    scales = [torch.randint(1, 4, (len(x), 4), device=device).float() for x in codes]
    a, b = (
        torch.cat([values, -values])[x] * s.repeat_interleave(16, 1)
        for x, s in zip(codes, scales, strict=True)
    )
    found = gemm_suite.matmul(
        packed(codes[0]),
        packed(codes[1]).T,
        types="nvfp4",
        block_scale_a=scales[0].to(torch.float8_e4m3fn),
        block_scale_b=scales[1].to(torch.float8_e4m3fn).T,
        scale_a=torch.tensor(0.5, device=device),
        scale_b=torch.tensor(8.0, device=device),
        out_dtype=torch.float32,
    )
    assert torch.equal(found, 4 * a @ b.T)


def test_matmul_names_what_a_format_lacks(torch):
    _, b, given = uint4_layer(torch, "cpu")
    x, scales = torch.ones(2, 192).half(), given["block_scale_b"]
    for change, cause in [
        ({"weights": None}, "unless weights= is given"),
        ({"zero_points": None}, r"zero_points must be uint8, with the shape \(3, 24\)"),
        ({"weights": "int4"}, "zero_points is given, but"),
        ({"block_scale_b": scales.float()}, "block_scale_b must be float16"),
        ({"block_scale_b": scales.contiguous()}, r"the strides \(1, 3\)"),
        ({"b": b.contiguous()}, "K must be contiguous"),
        ({"out_dtype": torch.int32}, "but not int32"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            gemm_suite.matmul(**{"a": x, "b": b} | given | change)


def test_record_keeps_the_formats(torch, run, tmp_path):
    x, whole = torch.ones(32, 256).bfloat16(), torch.ones(32, 256, dtype=torch.int8)
    weight = torch._convert_weight_to_int4pack_for_cpu(torch.ones(16, 256, dtype=torch.int32), 2)
    with gemm_suite.record(tmp_path / "model.csv"):
        torch._int_mm(whole, whole.T)
        torch._weight_int8pack_mm(x, whole, torch.ones(32).bfloat16())
        torch._weight_int4pack_mm_for_cpu(x, weight, 64, torch.ones(4, 16, 2).bfloat16())
    listed = run("gemm_bench", "--suite=model.csv", "--benchmark_list_tests").stdout
    assert [line.partition("/iterations")[0] for line in listed.split()] == [
        "bf16/auto/nt/32x32x256/weights:int8/weight_group:-1",
        "bf16/auto/nt/32x16x256/weights:uint4/weight_group:64",
        "int8/auto/nt/32x32x256",
    ]


def test_the_example_passes_on_a_gpu(torch):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    gemm_suite.verify(Path(__file__).parents[2] / "examples/my_int4.py", quick=True)


def test_a_product_that_cublas_lacks_has_a_16_bit_peer(torch, run, tmp_path):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    shapes = "--shapes=256/weights:uint4,256/types:nvfp4,256/types:int8"
    done = run("gemm_bench", shapes, "--benchmark_out=out.json")
    rows = json.loads((tmp_path / "out.json").read_text())["benchmarks"]
    peers = {row["name"].partition("/")[0]: row["peer"].partition(" ")[2] for row in rows}
    assert peers == {"bf16": "in bf16", "int8": "", "nvfp4": "in bf16"}, done.stdout
