"""Kernels that are right only on values near 1, or with one feature at a time."""

import json
import signal
import subprocess

import pytest
from gemm_suite import _installation

NARROW = """
import gemm_suite, numpy

def kernel(types):
    return lambda f: gemm_suite.kernel(f.__name__, types=types, device="cpu")(f)

def wide(a, b, c):
    c[:] = a.astype("f4") @ b.astype("f4")

right = kernel(["f16", "f16_f32", "tf32"])(wide)

@kernel("tf32")
def through_fp16(a, b, c):
    wide(a.astype("f2"), b.astype("f2"), c)

@kernel("f16")
def saturates(a, b, c):
    wide(a.clip(-448, 448), b, c)

@kernel("f16_f32")
def flushes_subnormals(a, b, c):
    wide(a, numpy.where(abs(b) < 2**-14, 0, b), c)
"""
FP8 = """
import gemm_suite, torch

def kernel(**features):
    given = {"types": "e4m3", "transposes": "nt", "device": "cpu", "arrays": "torch"} | features
    return lambda f: gemm_suite.kernel(f.__name__, **given)(f)

def by_group(a, b, c, scale_a, scale_b, offsets, is_done):
    for group, (start, end) in enumerate(zip([0, *offsets.tolist()], offsets.tolist())):
        if is_done(end - start):
            c[start:end] = a[start:end].float() @ b[group].float() * scale_a[start:end] * scale_b[group]

@kernel(scales="row")
def grouped(a, b, c, scale_a, scale_b, offsets):
    by_group(a, b, c, scale_a, scale_b, offsets, lambda rows: True)

@kernel(scales="row")
def loses_whole_tiles(a, b, c, scale_a, scale_b, offsets):
    by_group(a, b, c, scale_a, scale_b, offsets, lambda rows: rows % 256)

@kernel(scales="tensor")
def rounds_before_scaling(a, b, c, scale_a, scale_b):
    c[:] = (a.float() @ b.float()).clamp(-65504, 65504) * scale_a * scale_b

@kernel(scales=["none", "tensor"], fast_accum="also", epilogues=["none", "bias"])
def doubles_a_bias(a, b, c, scale_a, scale_b, fast_accum, bias=None):
    times = 2 if fast_accum and scale_a is not None else 1
    product = a.float() @ b.float() * (1 if scale_a is None else scale_a * scale_b)
    c[:] = product if bias is None else product + times * bias.float()
"""


@pytest.mark.parametrize("name", ["through_fp16", "saturates", "flushes_subnormals"])
def test_a_narrow_range_fails_both_programs(bench, run, write, name):
    file = write("mine.py", NARROW)
    assert "full_range values" in bench(file, kernels=name).row(name)["error_message"]
    done = run("gemm_verify", f"--load={file}", f"--kernels={name}", "--gtest_filter=extremes*")
    assert (done.returncode, "full_range values" in done.stdout) == (1, True)


def test_a_right_kernel_passes_and_is_told_only_what_matters(run, write):
    file = write("mine.py", NARROW)
    done = run("gemm_verify", f"--load={file}", "--kernels=wide")
    assert done.returncode == 0, done.stdout
    assert "transposes" not in done.stdout
    assert "which --verbose lists" in done.stdout
    for flag in ("--verbose", "--transposes=nn,tt"):
        told = run("gemm_verify", f"--load={file}", "--kernels=wide", "--quick", "--shapes=8", flag)
        assert "does not take the transposes t" in told.stdout


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("grouped", None),
        ("loses_whole_tiles", "groups"),
        ("rounds_before_scaling", "extremes"),
        ("doubles_a_bias", "scales"),
    ],
)
def test_features_meet(run, write, name, check):
    pytest.importorskip("torch")
    file = write("mine.py", FP8)
    done = run(
        "gemm_verify", f"--load={file}", f"--kernels={name}", f"--gtest_filter={check or ''}*"
    )
    assert done.returncode == bool(check), done.stdout


STALLS = """
import gemm_suite, os, time

@gemm_suite.kernel("mine", types="f32", device="cpu")
def mine(a, b):
    if os.path.exists("results.json"):
        print("advising")
        time.sleep(1000)
    return a @ b + 1
"""


def test_results_are_saved_before_advice_which_a_signal_ends(write, tmp_path):
    flags = ["--kernels=loaded", "--shapes=8", "--benchmark_out=results.json"]
    with subprocess.Popen(
        [_installation.find("gemm_bench"), f"--load={write('mine.py', STALLS)}", *flags],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as program:
        assert any("advising" in line for line in program.stderr)
        assert json.loads((tmp_path / "results.json").read_text())["complete"]
        program.terminate()
        assert program.wait(60) == -signal.SIGTERM


ROUNDED = """
import gemm_suite, torch

def declared_and_bare(**given):
    def register(f):
        common = {"transposes": "nt", "device": "cpu", "arrays": "torch"} | given
        gemm_suite.kernel(f.__name__, rounds_partial_sums=True, **common)(f)
        return gemm_suite.kernel(f"bare_{f.__name__}", **common)(f)
    return register

@declared_and_bare(types=["bf16", "f16", "f32"])
def split(a, b, c):
    total = torch.zeros(c.shape, dtype=torch.half if a.dtype == torch.half else torch.bfloat16)
    depth = max(128, -(-len(b) // 64))
    for left, right in zip(a.split(depth, 1), b.split(depth)):
        total += (left.float() @ right.float()).to(total.dtype)
    c[:] = total

@declared_and_bare(types="e4m3", scales="block")
def dequantized(a, b, c, scale_a, scale_b):
    k, n = b.shape
    a = a.float() * scale_a.repeat_interleave(128, 1)[:, :k]
    b = b.float() * scale_b.repeat_interleave(128, 0).repeat_interleave(128, 1)[:k, :n]
    c[:] = a.bfloat16().float() @ b.bfloat16().float()

@declared_and_bare(types="bf16")
def drops_a_term(a, b, c):
    c[:] = a[:, :4098].float() @ b[:4098].float()
"""


@pytest.mark.parametrize(
    ("name", "types"), [("split", "bf16"), ("split", "f16"), ("dequantized", "e4m3")]
)
def test_rounded_partial_sums_pass_once_they_are_declared(run, write, name, types):
    pytest.importorskip("torch")
    flags = [f"--load={write('mine.py', ROUNDED)}", f"--types={types}"]
    declared = run("gemm_verify", *flags, f"--kernels={name}", "--shapes=33x17x40000")
    assert declared.returncode == 0, declared.stdout
    bare = run("gemm_verify", *flags, f"--kernels=bare_{name}", "--gtest_filter=edges*")
    assert (bare.returncode, "rounds_partial_sums=True" in bare.stdout) == (1, True)


def test_that_declaration_hides_no_lost_term_and_no_narrow_fp32(bench, write):
    pytest.importorskip("torch")
    file = write("mine.py", ROUNDED)
    done = bench(file, "--types=bf16,f32", kernels="drops_a_term,split", shapes="330x170x4099")
    failed = {row["name"].split("/nt")[0] for row in done.rows if "error_message" in row}
    assert failed == {"bf16/drops_a_term", "f32/split"}
