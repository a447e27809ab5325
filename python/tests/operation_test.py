"""A user's own operation: right kernels pass, each planted fault fails, and so does a bad reference."""

import pytest

NORM = """
import time
import numpy as np
import gemm_suite

def inputs(m, n, k, seed):
    random = np.random.default_rng(seed)
    x, w = (random.standard_normal(shape, np.float32) for shape in ((m, k), (k, n)))
    return x, w, random.permutation(m)

def reference(x, w, rows):
    x = x[rows]
    return (x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6)) @ w

def add(name, function, **more):
    more = {"inputs": inputs, "reference": reference, "types": "f32"} | more
    gemm_suite.kernel(name, device="cpu", **more)(function)
"""

RIGHT = """
def serial(x, w, rows):
    x = x[rows]
    total = np.zeros((len(x), w.shape[1]), np.float32)
    for i in range(len(w)):
        total += x[:, i, None] * w[i]
    return total / np.sqrt((x * x).mean(1, keepdims=True) + np.float32(1e-6))

buffers = {}
def one_buffer(x, w, rows):
    out = buffers.setdefault((len(x), w.shape[1]), np.empty((len(x), w.shape[1]), np.float32))
    out[...] = reference(x, w, rows)
    return out

add("serial", serial)
add("one_buffer", one_buffer)
add("packed", lambda x, wt, rows: reference(x, wt.T, rows), prepare=lambda w, rows: (w.T.copy(), rows))
add("coarse", lambda *x: reference(*x).astype(np.float16), tolerance=(1e-3, 1e-3), peer=serial)
add("whole", lambda x, w, rows: (rows[::-1] + 0, x.sum()), reference=lambda x, w, rows: (rows[::-1], x.sum()))
"""

FAULTS = """
kept = {}

def by_address(x, w, rows):
    return kept.setdefault(("address", x.ctypes.data, x.shape, w.shape), reference(x, w, rows)).copy()

def by_values(x, w, rows):
    key = x.tobytes() + w.tobytes()
    if key not in kept:
        time.sleep(0.005)
        kept[key] = reference(x, w, rows)
    return kept[key].copy()

def overwrites(x, w, rows):
    result = reference(x, w, rows)
    w[-1, -1] += 1
    return result

def last_element(value):
    def kernel(x, w, rows):
        result = reference(x, w, rows)
        result[-1, -1] = value
        return result
    return kernel

calls = 0
def idles(x, w, rows):
    global calls
    calls += 1
    return reference(x, w, rows) * (calls < 40)

add("by_address", by_address)
add("by_values", by_values)
add("overwrites", overwrites)
add("nan", last_element(np.nan))
add("one_element", last_element(1000))
add("idles", idles)
add("no_gather", lambda x, w, rows: reference(x, w, np.arange(len(x))))
add("half", lambda x, w, rows: reference(x, w.astype(np.float16).astype(np.float32), rows))
add("turned", lambda *x: reference(*x).T)
add("nothing", lambda *x: None)
add("tight", lambda *x: reference(*x) * 1.01, tolerance=(1e-3, 1e-3))
"""

MESSAGES = {
    "by_address": "on other inputs at the same addresses",
    "by_values": "on inputs that it has seen",
    "overwrites": "it changed w",
    "nan": "the result[23][39] is nan",
    "one_element": "1 of 960 elements wrong",
    "idles": "in a timed launch",
    "no_gather": "elements wrong",
    "half": "elements wrong",
    "turned": "it returned (40, 24), and the reference (24, 40)",
    "nothing": "it returned NoneType",
    "tight": "elements wrong",
}


def test_right_ones_are_verified_and_timed_beside_their_peers(bench, run, write):
    file = write("mine.py", NORM + RIGHT)
    verified = run("gemm_verify", f"--load={file}")
    assert (verified.returncode, " 0 failed, 0 skipped in" in verified.stdout) == (0, True), (
        verified.stdout
    )
    done = bench(file)
    assert "5 measured, 0 skipped, 0 failed" in done.output, done.output
    row = done.row("serial")
    assert (row["reference"], row["peer"], "tflops" in row) == ("user", "reference", False)
    assert row["vs_cublas"] > 0
    assert done.row("coarse")["peer"] == "own"
    assert "prepare" in done.row("packed")["declarations"]
    assert "one buffer" in done.row("one_buffer")["remark"]
    assert "remark" not in done.row("whole")


def test_a_case_with_more_than_sizes_is_skipped(bench, write):
    file = write("mine.py", NORM + "add('mine', reference)")
    done = bench(file, shapes="64/beta:1,64/alpha:2,64/lda:72,64/epilogue:bias,64")
    assert "1 measured, 4 skipped, 0 failed" in done.output, done.output


def test_no_fault_gets_a_time(bench, write):
    done = bench(write("mine.py", NORM + FAULTS))
    assert done.status == 1
    for name, message in MESSAGES.items():
        assert message in done.row(name).get("error_message", ""), name


@pytest.mark.parametrize("name", sorted(MESSAGES.keys() - {"by_values"}))
def test_each_wrong_result_fails_gemm_verify(run, write, name):
    done = run("gemm_verify", f"--load={write('mine.py', NORM + FAULTS)}", f"--kernels={name}")
    assert done.returncode == 1, done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "reference=lambda x, w, rows: 1 / 0",
            "reference raised on float64 inputs: ZeroDivisionError",
        ),
        (
            "reference=lambda *x: reference(*x) + np.random.rand()",
            "two results for the same inputs",
        ),
        ("reference=lambda *x: 3", "must return an array"),
        ("reference=lambda *x: reference(*x) * 1e5, types='f16'", "give tolerance="),
        ("inputs=lambda m, n, k, seed: inputs(m, n, k, 0)", "the same arrays for two seeds"),
        ("inputs=lambda m, n, k, seed: inputs(m + seed, n, k, seed)", "only the arrays' values"),
        ("inputs=lambda m, n, k: ()", "inputs raised: TypeError"),
        ("prepare=lambda w, rows: None", "prepare must return"),
    ],
)
def test_a_bad_operation_is_the_users_error(bench, run, write, arguments, message):
    file = write("mine.py", NORM + f"add('mine', reference, {arguments})\nadd('right', reference)")
    done = bench(file)
    assert (done.status, message in done.row("mine")["operation_error"]) == (2, True), done.output
    assert done.row("right")["real_time"] > 0
    verified = run("gemm_verify", f"--load={file}", "--kernels=mine", "--quick")
    assert (verified.returncode, message in verified.stdout) == (2, True), verified.stdout


def test_a_slower_version_fails_the_gate(bench, run, write):
    old, new = (
        write(f"{side}/mine.py", NORM + f"add('mine', lambda *x: time.sleep({s}) or reference(*x))")
        for side, s in (("old", 0.002), ("new", 0.02))
    )
    assert bench(new, f"--against={old}").status == 0
    judged = run("gemm_gate", "compare", "--paired", "results.json", "--threshold=50")
    assert (judged.returncode, "1 slower" in judged.stdout) == (1, True), judged.stdout


EXPERTS = """
import torch
import gemm_suite

def inputs(m, n, k, seed):
    x, w = torch.randn(m, k, device=DEVICE), torch.randn(4, k, n, device=DEVICE)
    weights, ids = torch.rand(m, 4, device=DEVICE).topk(2)
    return x.bfloat16(), w.bfloat16(), ids, weights

def reference(x, w, ids, weights):
    chosen = (x @ w).transpose(0, 1).gather(1, ids[:, :, None].expand(-1, -1, w.shape[2]))
    return (torch.nn.functional.silu(chosen) * weights[:, :, None]).sum(1)

def add(name, function):
    device = "cpu" if DEVICE == "cpu" else "cuda"
    gemm_suite.kernel(name, types="bf16", device=device, arrays="torch", inputs=inputs, reference=reference)(function)

add("right", lambda x, w, ids, weights: reference(x.float(), w.float(), ids, weights).bfloat16())
add("fp8", lambda x, w, ids, weights: reference(x, w.to(torch.float8_e4m3fn).bfloat16(), ids, weights))
add("one_expert", lambda x, w, ids, weights: reference(x, w, ids[:, :1], weights[:, :1]))
"""


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_mixture_of_experts_in_pytorch(bench, run, write, device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    file = write("mine.py", f"DEVICE = {device!r}" + EXPERTS)
    done = bench(file, shapes="64x96x128")
    assert "1 measured, 0 skipped, 2 failed" in done.output, done.output
    assert done.row("right").get("train_clock") == ("graph" if device == "cuda" else None)
    verified = run("gemm_verify", f"--load={file}", "--kernels=right")
    assert verified.returncode == 0, verified.stdout
