"""Scaled kernels, and scales and groups in the decorator and in matmul."""

import gemm_suite
import pytest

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


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.usefixtures("torch")
def test_scaled_kernels_are_verified_and_timed(run, bench, write):
    file = write("mine.py", SCALED)
    done = run("gemm_verify", f"--load={file}", "--kernels=scaled", "--quick")
    assert done.returncode == 0, done.stdout
    done = bench(file, shapes="8x260x400/scales:row,8x260x400/scales:block/groups:3")
    assert "2 measured, 1 skipped, 1 failed" in done.output, done.output


@pytest.mark.parametrize(
    ("function", "declared", "cause"),
    [
        (lambda a, b: 0, {"scales": "column"}, "scales must be among none, tensor,"),
        (lambda a, b, scale_a: 0, {"scales": "row"}, "needs a parameter named scale_b"),
        (lambda a, b, c, scale_a, scale_b: 0, {}, "its formats, scales=, fast_accum="),
        (lambda a, b, scale_a, scale_b: 0, {}, "its formats, scales=, fast_accum="),
        (lambda a, b: 0, {"groups": True}, "needs a parameter named offsets"),
        (lambda a, b, offsets: 0, {"max_groups": 0}, "max_groups must be a whole number"),
        (lambda a, b: 0, {"groups": 8}, 'must be True, False or "also"'),
        (lambda a, b: 0, {"fast_accum": True, "types": "bf16"}, "for the types e4m3 and e5m2 only"),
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


def test_matmul_takes_block_scales_with_the_padding_of_scaled_mm(torch):
    a = torch.ones(2, 768).to(torch.float8_e4m3fn)
    b = torch.ones(256, 768).to(torch.float8_e4m3fn).T
    of_a, of_b = torch.ones(2, 6), torch.full((2, 12), torch.nan)
    of_b[:, :6] = torch.tensor([[1, 1, 1, 1, 1, 3], [2, 2, 2, 2, 4, 4]])
    padded = of_b[:, :8].contiguous().T
    result = gemm_suite.matmul(a, b, scale_a=of_a, scale_b=padded)
    assert result[:, ::128].tolist() == [[1024, 2048]] * 2
    for rows in (7, 12):
        with pytest.raises(ValueError, match=r"\(2, 6\) and \(8, 2\) for block scales"):
            gemm_suite.matmul(a, b, scale_a=of_a, scale_b=of_b.T[:rows])


def test_matmul_gives_each_group_its_own_matrix(torch):
    a, b = torch.tensor([[1.0], [2], [3]]), torch.tensor([[[10.0, 20]], [[30, 40]], [[50, 60]]])
    offsets = torch.tensor([1, 1, 3], dtype=torch.int32)
    assert gemm_suite.matmul(a, b, offsets=offsets).tolist() == [[10, 20], [100, 120], [150, 180]]
    for wrong in (offsets.long(), offsets[:2]):
        with pytest.raises(ValueError, match="contiguous int32 vector, one for each of b's 3"):
            gemm_suite.matmul(a, b, offsets=wrong)
    with pytest.raises(ValueError, match="b have one for each group"):
        gemm_suite.matmul(a, b[0], offsets=offsets)
