"""Scales and groups: Python kernels, matmul and record."""

import csv

import gemm_suite
import pytest

GROUPED = """
import gemm_suite
import numpy as np

np.seterr(invalid="ignore", over="ignore")

@gemm_suite.kernel("experts", types="f32", device="cpu", transposes=["nt", "nn"])
def experts(a, b, c, offsets):
    for weights, first, end in zip(b, [0, *offsets], offsets):
        c[first:end] = a[first:end] @ weights

@gemm_suite.kernel("first_expert", types="f32", device="cpu", groups="also")
def first_expert(a, b, offsets):
    return a @ (b if offsets is None else b[0])

@gemm_suite.kernel("own_parameters", types="f32", device="cpu")
def own_parameters(a, b, offsets=0, scale_a=1):
    return a @ b * scale_a + offsets
"""

SCALED = """
import gemm_suite, torch

def expand(scale, like, block):
    if block:
        scale = scale.repeat_interleave(block[0], -2).repeat_interleave(block[1], -1)
    return like.float() * scale[..., : like.shape[-2], : like.shape[-1]]

def kernel(name, **more):
    return gemm_suite.kernel(name, types="e4m3", transposes="nt", device="cpu", arrays="torch", **more)

@kernel("scaled", scales=["tensor", "row", "block"], groups="also")
def scaled(a, b, scale_a, scale_b, scales, offsets):
    a = expand(scale_a, a, scales == "block" and (1, 128))
    b = expand(scale_b, b, scales == "block" and (128, 128))
    if offsets is None:
        return (a @ b).bfloat16()
    parts = a.tensor_split(offsets[:-1].tolist())
    return torch.cat([part @ weights for part, weights in zip(parts, b)]).bfloat16()

@kernel("forgets_b", scales="row")
def forgets_b(a, b, scale_a, scale_b):
    return (a.float() * scale_a @ b.float()).bfloat16()
"""


FEW_GROUPS = """
import gemm_suite
import numpy as np

np.seterr(invalid="ignore", over="ignore")

@gemm_suite.kernel("silent", types="f32", device="cpu")
@gemm_suite.kernel("declared", types="f32", device="cpu", max_groups=512)
def experts(a, b, c, offsets):
    for group, (first, end) in enumerate(zip([0, *offsets], offsets)):
        c[first:end] = a[first:end] @ b[group % 512]

@gemm_suite.kernel("stops", types="f32", device="cpu", max_groups=4)
def stops_at_an_empty_group(a, b, c, offsets):
    for weights, first, end in zip(b, [0, *offsets], offsets):
        if first == end:
            break
        c[first:end] = a[first:end] @ weights
"""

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


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_grouped_kernels_are_verified_and_timed(run, bench, write):
    file = write("mine.py", GROUPED)
    done = run("gemm_verify", f"--load={file}", "--kernels=experts,own_parameters", "--quick")
    assert done.returncode == 0, done.stdout
    done = bench(file, shapes="24x40x56/groups:3,24x40x56")
    assert "4 measured, 1 skipped, 1 failed" in done.output, done.output
    (failed,) = (row for row in done.rows if row.get("error_occurred"))
    assert "/first_expert/nn/24x40x56/groups:3" in failed["run_name"]


@pytest.mark.usefixtures("torch")
def test_scaled_kernels_are_verified_and_timed(run, bench, write):
    file = write("mine.py", SCALED)
    done = run("gemm_verify", f"--load={file}", "--kernels=scaled", "--quick")
    assert done.returncode == 0, done.stdout
    done = bench(file, shapes="8x260x400/scales:row,8x260x400/scales:block/groups:3")
    assert "2 measured, 1 skipped, 1 failed" in done.output, done.output


def test_a_limit_on_the_number_of_groups_must_be_declared(run, write):
    load = f"--load={write('mine.py', FEW_GROUPS)}"
    done = run("gemm_verify", load, "--kernels=silent", "--gtest_filter=groups.*")
    assert done.returncode == 1, done.stdout
    assert "/groups:523" in done.stdout
    done = run("gemm_verify", load, "--kernels=declared", "--gtest_filter=groups.*")
    assert done.returncode == 0, done.stdout
    done = run("gemm_bench", load, "--kernels=declared", "--shapes=8/groups:513")
    assert "it takes at most 512 groups" in done.stdout


def test_a_kernel_for_few_groups_meets_empty_ones(run, write):
    file = write("mine.py", FEW_GROUPS)
    done = run("gemm_verify", f"--load={file}", "--kernels=stops", "--gtest_filter=groups.*")
    assert done.returncode == 1, done.stdout
    assert "/groups:4/routing:gaps" in done.stdout


def errors_of(done):
    return {row["run_name"].split("/")[1]: row.get("error_message", "") for row in done.rows}


def test_a_result_that_outlives_its_bias_or_its_groups_gets_no_time(bench, write):
    errors = errors_of(bench(write("mine.py", KEEPS + KEEPS_BIAS_OR_OFFSETS), shapes="128"))
    assert "with only the bias changed" in errors["bias"]
    assert "with only the groups changed" in errors["offsets"]


@pytest.mark.usefixtures("torch")
def test_a_result_that_outlives_its_scales_gets_no_time(bench, write):
    errors = errors_of(bench(write("mine.py", KEEPS + KEEPS_SCALES), shapes="16x32x48"))
    assert "with only A's scales changed" in errors["scale_a"]
    assert "with only B's scales changed" in errors["scale_b"]
    assert errors["nothing"] == ""


@pytest.mark.parametrize(
    ("function", "declared", "cause"),
    [
        (lambda a, b: 0, {"scales": "column"}, "scales must be among none, tensor,"),
        (lambda a, b, scale_a: 0, {"scales": "row"}, "needs a parameter named scale_b"),
        (lambda a, b, c, scale_a, scale_b: 0, {}, "with scales= or fast_accum="),
        (lambda a, b, scale_a, scale_b: 0, {}, "with scales= or fast_accum="),
        (lambda a, b: 0, {"groups": True}, "needs a parameter named offsets"),
        (lambda a, b, offsets: 0, {"max_groups": 0}, "max_groups must be a whole number"),
        (lambda a, b: 0, {"groups": 8}, 'must be True, False or "also"'),
        (lambda a, b: 0, {"fast_accum": True, "types": "bf16"}, 'for types="e4m3" only'),
        (lambda a, b: 0, {"fast_accum": True, "scales": "block"}, "leaves no fast accumulation"),
    ],
)
def test_a_function_must_take_what_it_declares(function, declared, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gemm_suite.kernel("mine", **{"types": "e4m3"} | declared)(function)


def test_matmul_tells_the_kind_of_scales_by_their_shapes(torch):
    a, b = (
        torch.ones(2, 130).to(torch.float8_e4m3fn),
        torch.ones(129, 130).to(torch.float8_e4m3fn).T,
    )

    def corners(scale_a, scale_b):
        scales = {"scale_a": torch.as_tensor(scale_a), "scale_b": torch.as_tensor(scale_b)}
        return gemm_suite.matmul(a, b, **scales)[:, ::128].tolist()

    assert corners(4.0, [0.5]) == [[260, 260], [260, 260]]
    assert corners([[1], [0.5]], [[1] * 128 + [0.5]]) == [[130, 65], [65, 32.5]]
    of_b = torch.tensor([[1, 0.25], [2, 3]])
    for layout in (of_b, of_b.T.contiguous().T):
        assert corners([[1, 32], [0.5, 4]], layout) == [[256, 224], [80, 40]]
    with pytest.raises(ValueError, match=r"\(2, 2\) and \(2, 2\) for block scales"):
        corners([1.0, 2.0], 1.0)
    with pytest.raises(TypeError, match="must both be given"):
        gemm_suite.matmul(a, b, scale_a=torch.ones(()))


def test_matmul_gives_each_group_its_own_matrix(torch):
    a, b = torch.tensor([[1.0], [2], [3]]), torch.tensor([[[10.0, 20]], [[30, 40]], [[50, 60]]])
    offsets = torch.tensor([1, 1, 3], dtype=torch.int32)
    assert gemm_suite.matmul(a, b, offsets=offsets).tolist() == [[10, 20], [100, 120], [150, 180]]
    for wrong in (offsets.long(), offsets[:2]):
        with pytest.raises(ValueError, match="contiguous int32 vector, one for each of b's 3"):
            gemm_suite.matmul(a, b, offsets=wrong)
    with pytest.raises(ValueError, match="b have one for each group"):
        gemm_suite.matmul(a, b[0], offsets=offsets)


def test_record_keeps_scales_and_groups(torch, tmp_path, run):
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


def fp8(torch, *shape):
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
def test_record_reads_the_recipes_of_scaled_mm(torch, tmp_path, run, recipes, shapes, keys):
    functional = torch.nn.functional
    a, b = fp8(torch, 16, 512), fp8(torch, 256, 512).T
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


def test_record_keeps_the_scales_of_groups(torch, tmp_path, run):
    a, b = fp8(torch, 16, 32), fp8(torch, 3, 48, 32).transpose(1, 2)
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


def test_record_takes_a_grouped_batch_for_a_batch_and_names_other_groups(torch, tmp_path, run):
    a = torch.ones(3, 16, 32, dtype=torch.bfloat16)
    b = torch.ones(3, 48, 32, dtype=torch.bfloat16).transpose(1, 2)

    def calls():
        torch._grouped_mm(a, b)
        with pytest.warns(match="not recorded: _grouped_mm of 2 and 2 dimensions"):
            torch._grouped_mm(a[0], b[0], torch.tensor([16, 32], dtype=torch.int32))

    assert labels_recorded(tmp_path, run, calls) == {"bf16/auto/nt/16x48x32/batch:3": "1 call"}
