"""gemm_suite.record: what PyTorch runs, as a suite."""

import csv

import gemm_suite
import pytest

torch = pytest.importorskip("torch")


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
        with pytest.warns(match="not recorded: _grouped_mm of 2 and 2 dimensions"):
            torch._grouped_mm(a[0], b[0], torch.tensor([16, 32], dtype=torch.int32))

    assert labels_recorded(tmp_path, run, calls) == {"bf16/auto/nt/16x48x32/batch:3": "1 call"}
