"""gemm_suite.record: what PyTorch runs, as a suite."""

import csv
import os
import subprocess
import sys
import warnings
from contextlib import nullcontext, suppress

import gemm_suite
import pytest

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def recorded(file):
    with file.open(newline="") as lines:
        rows = list(csv.DictReader(lines))
    name = "{types}/{transposes}/{m}x{n}x{k}/{epilogue}"
    return {name.format(**row).removesuffix("/none"): row for row in rows}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_record_counts_each_product_of_a_model(tmp_path, mode):
    model = torch.nn.Sequential(torch.nn.Linear(16, 24), torch.nn.Linear(24, 8, bias=False))
    with mode(), gemm_suite.record(tmp_path / "model.csv"):
        for _ in range(2):
            model.bfloat16()(torch.ones(2, 3, 16, dtype=torch.bfloat16))
    assert {name: row["label"] for name, row in recorded(tmp_path / "model.csv").items()} == {
        "bf16/nt/6x24x16": "2 calls; bias left out",
        "bf16/nt/6x24x16/bias": "2 calls",
        "bf16/nt/6x8x24": "2 calls",
    }
    assert [row["calls"] for row in recorded(tmp_path / "model.csv").values()] == ["0", "2", "2"]


def test_what_is_recorded_runs_as_a_suite(tmp_path, run):
    weight = torch.ones(24, 16).requires_grad_()
    with gemm_suite.record(tmp_path / "model.csv"):
        (torch.ones(6, 16).requires_grad_() @ weight.T).backward(torch.ones(6, 24))
        torch.bmm(torch.ones(3, 4, 9)[..., :5], torch.ones(1, 5, 2).expand(3, 5, 2))
        torch.ones(2, 7).addmm_(torch.ones(2, 3), torch.ones(3, 7), alpha=2, beta=0.5)
    assert set(recorded(tmp_path / "model.csv")) == {
        *("f32/nt/6x24x16", "f32/nn/6x16x24", "f32/tn/24x16x6", "f32/nn/4x2x5", "f32/nn/2x7x3")
    }
    done = run("gemm_bench", "--suite=model.csv", "--kernels=cpu_reference")
    assert "5 measured" in done.stdout, done.stdout
    assert "warning" not in done.stdout
    assert "4x2x5/lda:9/batch:3/stride_b:0" in done.stdout
    assert "2x7x3/alpha:2/beta:0.5" in done.stdout


def test_a_failed_recording_leaves_the_file(write):
    file, square = write("model.csv", "earlier"), torch.ones(2, 2)
    with pytest.raises(ZeroDivisionError), gemm_suite.record(file):
        print(square @ square, 1 / 0)
    with (
        pytest.warns(match="not recorded: mm of float64"),
        pytest.raises(ValueError, match="nothing was written"),
        gemm_suite.record(file),
    ):
        square.double() @ square.double()
    assert file.read_text() == "earlier"


def test_record_keeps_scales_and_groups(tmp_path, run):
    a, b = torch.ones(16, 32).to(torch.float8_e4m3fn), torch.ones(48, 32).to(torch.float8_e4m3fn).T
    weights = torch.ones(3, 48, 32, dtype=torch.bfloat16).transpose(1, 2)
    with gemm_suite.record(tmp_path / "model.csv"):
        torch._scaled_mm(
            a, b, torch.ones(()), torch.ones(()), out_dtype=torch.bfloat16, use_fast_accum=True
        )
        torch._grouped_mm(a.bfloat16(), weights, torch.tensor([4, 4, 16], dtype=torch.int32))
    with (tmp_path / "model.csv").open(newline="") as lines:
        assert len(list(csv.DictReader(lines))) == 3
    assert run("gemm_bench", "--suite=model.csv", "--benchmark_list_tests").stdout.split() == [
        "bf16/auto/nt/16x48x32/groups:3",
        "e4m3/auto/nt/16x48x32",
        "e4m3/auto/nt/16x48x32/scales:tensor/accum:fast",
    ]


def labels_recorded(tmp_path, run, call):
    """By case name."""
    with gemm_suite.record(tmp_path / "model.csv"):
        call()
    listed = run("gemm_bench", "--suite=model.csv", "--benchmark_list_tests")
    with (tmp_path / "model.csv").open(newline="") as lines:
        labels = [row["label"] for row in csv.DictReader(lines)]
    return dict(zip(listed.stdout.split(), labels, strict=True))


def fp8(*shape):
    """On the meta device, where every operator runs without a GPU."""
    return torch.empty(shape, dtype=torch.float8_e4m3fn, device="meta")


@pytest.mark.parametrize(
    ("recipes", "shapes", "keys"),
    [
        (("TensorWise", "TensorWise"), ((1, 1), (1, 1)), "/scales:tensor/accum:fast"),
        (("RowWise", "RowWise"), ((16, 1), (1, 256)), "/scales:row/accum:fast"),
        (("BlockWise1x128", "BlockWise128x128"), ((16, 4), (4, 2)), "/scales:block"),
        (("BlockWise1x128", "BlockWise1x128"), ((16, 4), (256, 4)), None),
    ],
)
def test_record_reads_the_recipes_of_scaled_mm(tmp_path, run, recipes, shapes, keys):
    functional = torch.nn.functional
    a, b = fp8(16, 512), fp8(256, 512).T
    of_a, of_b = (torch.empty(shape[::-1], device="meta").T for shape in shapes)
    by_a, by_b = (getattr(functional.ScalingType, name) for name in recipes)
    expected = {"e4m3/auto/nt/16x256x512": "1 call; scales left out"}
    if keys:
        expected["e4m3/auto/nt/16x256x512" + keys] = "1 call"
    assert expected == labels_recorded(
        tmp_path,
        run,
        lambda: functional.scaled_mm(a, b, of_a, by_a, of_b, by_b, use_fast_accum=True),
    )


def test_record_keeps_the_scales_of_groups(tmp_path, run):
    a, b = fp8(16, 32), fp8(3, 48, 32).transpose(1, 2)
    scales = torch.empty(16, device="meta"), torch.empty(3, 48, device="meta")
    offsets = torch.empty(3, dtype=torch.int32, device="meta")
    assert labels_recorded(
        tmp_path,
        run,
        lambda: torch._scaled_grouped_mm(a, b, *scales, offsets, out_dtype=torch.bfloat16),
    ) == {
        "e4m3/auto/nt/16x48x32/groups:3": "1 call; scales left out",
        "e4m3/auto/nt/16x48x32/scales:row/groups:3": "1 call",
    }


def test_record_takes_a_grouped_batch_for_a_batch_and_names_other_groups(tmp_path, run):
    a = torch.ones(3, 16, 32, dtype=torch.bfloat16)
    b = torch.ones(3, 48, 32, dtype=torch.bfloat16).transpose(1, 2)

    def calls():
        torch._grouped_mm(a, b)
        torch._grouped_mm(a[0], b[0], torch.tensor([16, 32], dtype=torch.int32))

    with pytest.warns(match="not recorded: _grouped_mm of 2 and 2 dimensions"):
        labels = labels_recorded(tmp_path, run, calls)
    assert labels == {"bf16/auto/nt/16x48x32/batch:3": "1 call"}


class Watched:
    """What a call returned, its rows' labels, and the lines of the warning."""

    def __init__(self, tmp_path, call):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            with gemm_suite.record(tmp_path / "model.csv"):
                torch.ones(1, 1) @ torch.ones(1, 1)  # So that there is a file.
                self.result = call()
        rows = list(recorded(tmp_path / "model.csv").items())[1:]
        self.labels = {name: row["label"] for name, row in rows}
        self.missed = "".join(str(w.message) for w in caught if "not recorded" in str(w.message))


def ones(*shape):
    return torch.ones(shape)


def test_vectors_and_sums_of_products_are_rows(tmp_path, run):
    def calls():
        ones(3, 4) @ ones(4)
        torch.addmv(ones(5), ones(4, 5).T, ones(8)[::2], beta=2)
        torch.addbmm(ones(3, 5), ones(6, 3, 4), ones(6, 4, 5))

    labels = Watched(tmp_path, calls).labels
    assert labels == {"f32/nn/3x1x4": "1 call", "f32/tn/5x1x4": "1 call", "f32/nn/3x5x4": "6 calls"}
    listed = run("gemm_bench", "--suite=model.csv", "--benchmark_list_tests").stdout.split()
    assert {"f32/auto/tn/5x1x4/ldb:2/beta:2", "f32/auto/nn/3x5x4/beta:1"} < set(listed)


@pytest.mark.skipif(not hasattr(torch, "_foreach_mm"), reason="this PyTorch lacks it")
def test_a_list_of_products_is_rows(tmp_path):
    seen = Watched(tmp_path, lambda: torch._foreach_mm([ones(3, 4), ones(2, 4)], [ones(4, 5)] * 2))
    assert seen.labels == {"f32/nn/3x5x4": "1 call", "f32/nn/2x5x4": "1 call"}


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: ones(4) @ ones(4), "dot"),
        (lambda: torch.addr(ones(3, 4), ones(3), ones(4)), "addr"),
        (lambda: ones(3, 4).to_sparse() @ ones(4, 5), "mm of the layouts torch.sparse_coo"),
        (lambda: torch.bmm(*[torch.nested.nested_tensor([ones(2, 2)])] * 2), "nested tensors"),
        (lambda: torch.conv2d(ones(1, 2, 5, 5), ones(3, 2, 2, 2)), "conv"),
        (lambda: torch.nn.functional.scaled_dot_product_attention(*[ones(1, 1, 4, 8)] * 3), "atte"),
    ],
)
def test_a_product_without_a_row_is_named_and_counted(tmp_path, call, named):
    seen = Watched(tmp_path, lambda: (call(), call()))
    assert not seen.labels
    (line,) = seen.missed.splitlines()
    assert named in line
    assert line.endswith("(2 calls)")


def test_the_warning_waits_for_the_model_and_the_file(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        with pytest.raises(UserWarning, match="dot"), gemm_suite.record(tmp_path / "model.csv"):
            ones(4) @ ones(4), ones(3, 4) @ ones(4, 5)
    assert set(recorded(tmp_path / "model.csv")) == {"f32/nn/3x5x4"}


def test_a_custom_operator_gives_its_products_or_its_name(tmp_path):
    @torch.library.custom_op("record_test::layer", mutates_args=())
    def layer(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return a @ b

    @torch.library.custom_op("record_test::w4a16_gemm", mutates_args=())
    def opaque(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(a.numpy() @ b.numpy())

    seen = Watched(tmp_path, lambda: opaque(layer(ones(3, 4), ones(4, 5)), ones(5, 2)))
    assert seen.labels == {"f32/nn/3x5x4": "1 call"}
    assert seen.missed == "not recorded: record_test::w4a16_gemm, which the suite lacks (1 call)"


@pytest.mark.parametrize("fake", [True, pytest.param(False, marks=needs_gpu)])
def test_the_types_follow_the_settings_of_each_call_on_a_gpu(tmp_path, fake):
    matmul = torch.backends.cuda.matmul

    def calls():
        for m, allowed in ((3, True), (2, False)):  # The defaults come last, and so stay.
            matmul.allow_fp16_accumulation = matmul.allow_tf32 = allowed
            for device, n in (("cuda", 8), ("cpu", 16)):
                for dtype in (torch.half, torch.float):
                    a, b = (torch.ones(s, dtype=dtype, device=device) for s in ((m, 8), (8, n)))
                    a @ b

    with torch._subclasses.FakeTensorMode() if fake else nullcontext():
        assert set(Watched(tmp_path, calls).labels) == {
            *("f16/nn/2x8x8", "f32/nn/2x8x8", "f16_acc16/nn/3x8x8", "tf32/nn/3x8x8"),
            *("f16/nn/2x16x8", "f32/nn/2x16x8", "f16/nn/3x16x8", "f32/nn/3x16x8"),
        }


def test_shapes_that_the_model_infers_with_fake_tensors_are_no_rows(tmp_path):
    def infer():
        with torch._subclasses.FakeTensorMode():
            return (ones(11, 13) @ ones(13, 17)).shape

    seen = Watched(tmp_path, infer)
    assert (seen.result, seen.labels) == ((11, 17), {})


def test_sizes_that_are_not_known_do_not_stop_the_model(tmp_path):
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    with torch._subclasses.FakeTensorMode(shape_env=ShapeEnv()):
        seen = Watched(tmp_path, lambda: ones(9, 4).nonzero().float() @ ones(2, 5))
    assert "mm, whose operands could not be read" in seen.missed


@pytest.fixture
def mesh():
    """Rank 0 of 4, without the others."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=4, store=FakeStore())
    yield init_device_mesh("cpu", (4,))
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    ("k", "mode"),  # DTensor infers a result's shape only the first time.
    [
        (16, torch.enable_grad),
        (17, torch.inference_mode),
        (18, lambda: torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True)),
    ],
)
def test_a_sharded_tensor_gives_the_local_shape(tmp_path, mesh, k, mode):
    from torch.distributed.tensor import DTensor, Replicate, Shard

    with mode():
        x = DTensor.from_local(ones(6, k), mesh, [Replicate()])
        weight = DTensor.from_local(ones(8, k), mesh, [Shard(0)])
        seen = Watched(tmp_path, lambda: torch.nn.functional.linear(x, weight))
    assert seen.result.shape == (6, 32)
    assert seen.labels == {f"f32/nt/6x8x{k}": "1 call"}


def test_a_jagged_tensor_gives_all_its_rows(tmp_path):
    x = torch.nested.nested_tensor([ones(3, 4), ones(5, 4)], layout=torch.jagged)
    seen = Watched(tmp_path, lambda: torch.nn.functional.linear(x, ones(6, 4)))
    assert torch.equal(seen.result.values(), 4 * ones(8, 6))
    assert seen.labels == {"f32/nt/8x6x4": "1 call"}


def test_higher_order_operators_give_the_products_that_ran(tmp_path):
    from torch.nn.attention.flex_attention import flex_attention

    w = ones(4, 4)

    def calls():
        torch.cond(w.sum() > 0, lambda x: x @ w, lambda x: x[:, :2] @ w[:2], (ones(3, 4),))
        torch.while_loop(
            lambda i, x: i < 3, lambda i, x: (i + 1, x @ w), (torch.tensor(0), ones(2, 4))
        )
        flex_attention(*(ones(1, 2, 8, 16) for _ in range(3)))

    assert Watched(tmp_path, calls).labels == {
        "f32/nn/3x4x4": "1 call",
        "f32/nn/2x4x4": "3 calls",
        "f32/nt/8x8x16": "1 call",
        "f32/nn/8x16x8": "1 call",
    }


@pytest.mark.parametrize("fullgraph", [False, True])
def test_a_function_is_compiled_once_and_stays_so(tmp_path, fullgraph):
    graphs, runs = [], []

    def backend(graph, _):
        graphs.append(graph)
        ones(7, 7) @ ones(7, 7)  # As an autotuner would.
        return lambda *inputs: runs.append(1) or graph(*inputs)

    torch.compiler.reset()
    function = torch.compile(lambda a, b: (a @ b).relu(), backend=backend, fullgraph=fullgraph)
    for _ in range(2):
        seen = Watched(tmp_path, lambda: function(ones(3, 4), ones(4, 5)))
        assert (seen.labels, seen.missed) == ({"f32/nn/3x5x4": "1 call"}, "")
        function(ones(3, 4), ones(4, 5))
    assert (len(graphs), len(runs)) == (1, 4)


@on_each_device
def test_the_compilers_own_kernels_are_warned_of_and_the_advice_holds(tmp_path, device):
    function = torch.compile(lambda a, b: a @ b, fullgraph=True)
    a, b = ones(32, 64).to(device), ones(64, 16).to(device)
    function(a, b)
    seen = Watched(tmp_path, lambda: function(a, b))
    assert seen.labels == {"f32/nn/32x16x64": "1 call"}
    assert 'set_stance("force_eager") (1 call)' in seen.missed
    with torch.compiler.set_stance("force_eager"):
        eager = Watched(tmp_path, lambda: function(a, b))
    assert (eager.labels, eager.missed) == (seen.labels, "")


@needs_gpu
def test_a_cuda_graph_is_seen_as_it_is_captured_and_warned_of_as_it_is_replayed(tmp_path):
    a, graph = torch.ones(8, 8, device="cuda"), torch.cuda.CUDAGraph()
    a @ a

    def capture():
        with torch.cuda.graph(graph):
            return a @ a

    captured = Watched(tmp_path, capture)
    assert captured.labels == {"f32/nn/8x8x8": "1 call"}
    assert "replayed CUDA graph" in Watched(tmp_path, lambda: graph.replay()).missed
    assert torch.equal(captured.result, 8 * a)


def test_a_triton_kernel_is_named(tmp_path):
    @pytest.importorskip("triton").jit
    def my_experts():
        pass

    def launch():
        with nullcontext() if torch.cuda.is_available() else suppress(RuntimeError):
            my_experts[(1,)]()

    assert "the Triton kernel my_experts (1 call)" in Watched(tmp_path, launch).missed


@on_each_device
@pytest.mark.parametrize("training", [False, True])
def test_a_model_computes_the_same_bits(tmp_path, device, training):
    from torch.utils.checkpoint import checkpoint

    layers = torch.nn.Sequential(
        torch.nn.Conv1d(8, 8, 1),
        torch.nn.TransformerEncoderLayer(32, 2, 48, dropout=0, batch_first=True),
        torch.nn.GRU(32, 16),
    )
    layers.to(device).train(training)
    x = torch.randn(2, 8, 32, device=device)

    def step():
        if not training:
            with torch.inference_mode():
                return layers(x)
        with torch.autocast(device, torch.bfloat16):
            y, _ = checkpoint(layers, x, use_reentrant=False)
        return y, *torch.autograd.grad(y.sum(), list(layers.parameters()))

    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        seen = Watched(tmp_path, step)
        torch.testing.assert_close(seen.result, step(), rtol=0, atol=0)
    assert ("bf16/tn/48x32x16" if training else "f32/nt/16x48x32") in seen.labels


def test_recordings_nest_and_leave_nothing_behind(tmp_path):
    def state():
        return torch._C._dispatch_dump("aten::mm"), torch.cuda.CUDAGraph.replay

    before = state()
    with gemm_suite.record(tmp_path / "outer.csv"):
        with gemm_suite.record(tmp_path / "inner.csv"):
            ones(3, 4) @ ones(4, 5)
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            ones(3, 4) @ ones(3, 4)
        ones(2, 4) @ ones(4, 5)
    assert set(recorded(tmp_path / "inner.csv")) == {"f32/nn/3x5x4"}
    assert set(recorded(tmp_path / "outer.csv")) == {"f32/nn/3x5x4", "f32/nn/2x5x4"}
    with pytest.raises(ZeroDivisionError), gemm_suite.record(tmp_path / "outer.csv"):
        print(1 / 0)
    assert state() == before


THREADS = """
import concurrent.futures, gemm_suite, torch

a, busy = torch.ones(4, 4), True

def work():
    while busy:
        a @ a, a @ a[0], a[None] @ a[None], torch.addmm(a, a, a)

with concurrent.futures.ThreadPoolExecutor() as pool:
    workers = [pool.submit(work) for _ in range(3)]
    try:
        for _ in range(20):
            with gemm_suite.record("model.csv"):
                pool.submit(torch.mm, a, a).result()
    finally:
        busy = False
for worker in workers:
    worker.result()
"""


def test_other_threads_are_recorded_and_outlive_the_recording(tmp_path):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        # Freed memory is overwritten, so that any use of it shows.
        "GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0",
    }
    subprocess.run([sys.executable, "-c", THREADS], cwd=tmp_path, env=environment, check=True)
    assert "f32/nn/4x4x4" in recorded(tmp_path / "model.csv")
