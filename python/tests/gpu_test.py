"""PyTorch and Triton on a GPU."""

import re
from pathlib import Path

import gemm_suite
import pytest

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

KERNELS = """
import gemm_suite, torch

def kernel(function):
    return gemm_suite.kernel(function.__name__, types="f32")(function)

@kernel
def in_place(a, b, c):
    torch.mm(a, b, out=c)

@kernel
def returned(a, b):
    return a @ b

@kernel
def side_stream(a, b, c):
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.mm(a, b, out=c)

products = {}

@kernel
def caches_by_address(a, b):
    key = (a.data_ptr(), b.data_ptr(), a.shape, b.shape)
    if key not in products:
        products[key] = a @ b
    return products[key]

@kernel
def uses_tf32(a, b):
    torch.set_float32_matmul_precision("high")
    return a @ b

@kernel
def returns_on_the_host(a, b):
    return (a @ b).cpu()
"""


@pytest.mark.parametrize("name", ["in_place", "returned"])
def test_a_right_kernel_gets_both_clocks_and_a_peer(bench, write, name):
    done = bench(write("mine.py", KERNELS), kernels=name, shapes="256x384x512")
    assert done.status == 0, done.output
    assert {"train_us", "vs_cublas", "launch_hash", "functions"} <= done.row(name).keys()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("side_stream", "stream|elements wrong"),
        ("caches_by_address", "with one element of A changed"),
        ("uses_tf32", "elements wrong"),
        ("returns_on_the_host", "on another device"),
    ],
)
def test_a_wrong_kernel_gets_no_time(bench, write, name, cause):
    done = bench(write("mine.py", KERNELS), kernels=name, shapes="1024x1024x1024")
    assert done.status == 1
    assert re.search(cause, done.row(name)["error_message"])


def test_a_triton_kernels_launch_hash_follows_its_machine_code(bench, write):
    pytest.importorskip("triton")
    example = (Path(__file__).parents[2] / "examples/my_matmul.py").read_text()
    fixed = example.replace("autotune(CONFIGS,", "autotune(CONFIGS[-1:],")
    texts = [fixed, "# Moved.\n" + fixed, fixed.replace('"TILE_K": 64', '"TILE_K": 32')]
    first, moved, changed = (
        bench(write(f"{i}/mine.py", text), "--types=bf16", shapes="256").row("my_matmul")
        for i, text in enumerate(texts)
    )
    assert first["launch_hash"] == moved["launch_hash"] != changed["launch_hash"]
    assert first["functions"].startswith("multiply_tile: registers=")


def test_the_triton_example():
    pytest.importorskip("triton")
    gemm_suite.verify(Path(__file__).parents[2] / "examples/my_matmul.py", quick=True)


def test_matmul_on_a_stream_and_in_a_graph():
    a, b = (torch.randint(-2, 3, (size, 64), device="cuda").half() for size in (300, 200))
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        assert torch.equal(gemm_suite.matmul(a, b.T), a @ b.T)
    with torch.cuda.graph(graph, stream=stream):
        out = gemm_suite.matmul(a, b.T)
    a.neg_()
    graph.replay()
    assert torch.equal(out, a @ b.T)


@pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0),
    reason="PyTorch has these on Hopper",
)
def test_scales_and_offsets_mean_what_they_do_in_pytorch():
    def whole(*shape):
        return torch.randint(-2, 3, shape, device="cuda").bfloat16()

    a, b = whole(132, 512), whole(3, 384, 512).transpose(1, 2)
    offsets = torch.tensor([37, 37, 132], dtype=torch.int32, device="cuda")
    assert torch.equal(gemm_suite.matmul(a, b, offsets=offsets), torch._grouped_mm(a, b, offsets))

    a, b = a.to(torch.float8_e4m3fn), b[0].to(torch.float8_e4m3fn)
    for of_a, of_b in (((1, 1), (1, 1)), ((1, 132), (384, 1)), ((4, 132), (3, 4))):
        scale_a, scale_b = (whole(*shape).float().exp2().T for shape in (of_a, of_b))
        expected = torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=torch.bfloat16)
        assert torch.equal(gemm_suite.matmul(a, b, scale_a=scale_a, scale_b=scale_b), expected)


LAUNCHER = """
import gemm_suite, time, torch

@gemm_suite.kernel("mine", types="f32")
def mine(a, b, c):
    time.sleep({seconds})
    torch.mm(a, b, out=c)
    {then}
"""


def test_a_slow_launcher_gets_a_graph_time_and_is_slower(bench, write, run):
    old, new = (
        write(f"{side}/mine.py", LAUNCHER.format(seconds=seconds, then=""))
        for side, seconds in (("old", 0), ("new", 0.005))
    )
    row = bench(new, f"--against={old}", shapes="256").row("mine")
    assert (row["train_clock"], row.get("remark")) == ("graph", None)
    assert row["host_us"] > 5000 > row["against_host_us"]
    assert row["launch_hash"] == row["against_launch_hash"]
    judged = run("gemm_gate", "compare", "--paired", "results.json", "--threshold=1000")
    assert (judged.returncode, "host_time" in judged.stdout) == (1, True)


def test_a_launcher_that_waits_has_a_host_time_too(bench, write):
    old, new = (
        write(f"{side}/mine.py", LAUNCHER.format(seconds=seconds, then="torch.cuda.synchronize()"))
        for side, seconds in (("old", 0), ("new", 0.001))
    )
    row = bench(new, f"--against={old}", shapes="256").row("mine")
    assert row["train_clock"] == "cupti"
    assert row["host_us"] > 1000 > row["against_host_us"]
    assert "waits for the GPU" in row["remark"]
    assert "against_train_ratio" in row


def test_an_autotuned_kernel_names_its_choice(bench):
    pytest.importorskip("triton")
    example = Path(__file__).parents[2] / "examples/my_matmul.py"
    row = bench(example, f"--against={example}", "--types=bf16", shapes="512").row("my_matmul")
    assert row["config_source"] == row["against_config_source"] == "autotuned"
    assert re.fullmatch(r"tile_m\d+_tile_n\d+_tile_k64_warps\d_stages\d", row["config"])
    assert f"--config={row['config']}" in row["profile"]
    assert row["code_hash"] == row["against_code_hash"]
