"""Grouped kernels, right and wrong."""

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

FEW_GROUPS = """
import gemm_suite
import numpy as np

np.seterr(invalid="ignore", over="ignore")

@gemm_suite.kernel("silent", types="f32", device="cpu")
@gemm_suite.kernel("declared", types="f32", device="cpu", max_groups=512)
def experts(a, b, c, offsets):
    for group, (first, end) in enumerate(zip([0, *offsets], offsets)):
        c[first:end] = a[first:end] @ b[group % 512]

@gemm_suite.kernel("capped", types="f32", device="cpu")
def drops_rows_past_its_capacity(a, b, c, offsets):
    c[:] = 0
    for weights, first, end in zip(b, [0, *offsets], offsets):
        end = min(end, first + 250)
        c[first:end] = a[first:end] @ weights

@gemm_suite.kernel("stops", types="f32", device="cpu", max_groups=4)
def stops_at_an_empty_group(a, b, c, offsets):
    for weights, first, end in zip(b, [0, *offsets], offsets):
        if first == end:
            break
        c[first:end] = a[first:end] @ weights
"""

UNDECLARED = """
import gemm_suite
import numpy as np

@gemm_suite.kernel("linear", types="f32", device="cpu")
def takes_weights_as_stored_in_whole_steps(a, b, c, offsets):
    groups, k, n = b.shape
    stored = b.ravel(order="K").reshape(groups, n, k)
    k -= k % 16
    for weights, first, end in zip(stored, [0, *offsets], offsets):
        c[first:end] = a[first:end, :k] @ weights.T[:k]
"""

TILES = """
import gemm_suite
import numpy as np

np.seterr(invalid="ignore", over="ignore")

@gemm_suite.kernel("silent", types="f32", device="cpu")
@gemm_suite.kernel("declared", types="f32", device="cpu", group_multiple=32)
def one_group_for_each_tile(a, b, c, offsets):
    for first in range(0, len(a), 32):
        c[first : first + 32] = a[first : first + 32] @ b[np.searchsorted(offsets, first, "right")]
"""


def test_grouped_kernels_are_verified_and_timed(run, bench, write):
    file = write("mine.py", GROUPED)
    done = run("gemm_verify", f"--load={file}", "--kernels=experts,own_parameters", "--quick")
    assert done.returncode == 0, done.stdout
    done = bench(file, shapes="24x40x56/groups:3,24x40x56")
    assert "4 measured, 1 skipped, 1 failed" in done.output, done.output
    (failed,) = (row for row in done.rows if row.get("error_occurred"))
    assert "/first_expert/nn/24x40x56/groups:3" in failed["run_name"]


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


def test_a_limit_on_the_size_of_a_group_gets_no_time(bench, write):
    done = bench(write("mine.py", FEW_GROUPS), kernels="capped", shapes="256x8x8")
    assert "so that one has every row" in done.row("capped")["error_message"]


def test_missing_declarations_are_named(bench, write):
    done = bench(write("mine.py", UNDECLARED), shapes="24x40x56")
    assert 'right if declared with transposes="nt", multiples=(1, 1, 16)\n' in done.output


def test_a_kernel_may_need_groups_of_whole_tiles(run, bench, write):
    file = write("mine.py", TILES)
    done = run("gemm_verify", f"--load={file}", "--kernels=declared", "--quick")
    assert done.returncode == 0, done.stdout
    done = bench(file, shapes="256x8x8")
    assert "/256x8x8/groups:8/group_multiple:32/" in done.row("declared")["run_name"]
    assert "1 measured, 0 skipped, 1 failed" in done.output
    assert "right if declared with group_multiple=32\n" in done.output
