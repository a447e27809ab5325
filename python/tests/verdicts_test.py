"""What gemm_bench and gemm_verify make of right and wrong Python kernels."""

import platform
import re

import gemm_suite
import numpy as np
import planted as kernels
import pytest

RIGHT = [name for name in vars(kernels) if name.startswith("right_")]
WRONG = {
    "caches_by_address": "with one element of A changed",
    "rounds_to_tf32": r"\d+ of \d+ elements wrong",
    "returns_float64": "it returned float64, but C is float32",
    "returns_flat": r"it returned the shape \(\d+,\), but the output's is \(\d+, \d+\)",
    "returns_column_major": r"it returned the strides \(1, \d+\), but C is row-major",
    "returns_nothing": "returned NoneType, not an array",
    "rebinds_c": "never written",
    "overwrites_a": "changed A",
    "raises": "RuntimeError: out of <shared> memory",
    "calls_exit": "SystemExit",
    "ends_the_process": "exited with code 0",
    "crashes": "Segmentation fault",
    "hangs": "hung",
}


def timeout(name):
    return 5 if name == "hangs" else 100


def test_every_right_form_is_timed(bench, planted):
    done = bench(planted, kernels=",".join(RIGHT))
    assert done.status == 0, done.output
    for name in RIGHT:
        assert done.row(name)["real_time"] > 0
        assert done.row(name)["compiler"] == (
            f"Python {platform.python_version()}, numpy {np.__version__}"
        )


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_is_verified(name):
    gemm_suite.verify(getattr(kernels, name), quick=True, shapes=[(5, 1, 3), "1x7x2"])


@pytest.mark.parametrize("name", ["right_in_place", "right_returned", "right_column_major"])
def test_views_have_the_strides_of_every_layout(bench, planted, write, name):
    rows = [f"7,5,3,{t},{layout},11,13,17" for t in kernels.EVERY for layout in ("row", "col")]
    suite = write("suite.csv", "\n".join(["m,n,k,transposes,layout,lda,ldb,ldc", *rows]))
    done = bench(planted, f"--suite={suite}", "--types=f32", kernels=name, shapes=None)
    assert "8 measured, 0 skipped, 0 failed" in done.output


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_gets_no_time_and_costs_only_its_case(bench, planted, name):
    done = bench(planted, f"--timeout={timeout(name)}", kernels=f"{name},right_returned")
    assert done.status == 1
    assert re.search(WRONG[name], done.row(name)["error_message"])
    assert "tflops" not in done.row(name)
    assert done.row("right_returned")["real_time"] > 0


@pytest.mark.parametrize("name", WRONG)
def test_verify_raises_with_the_oracles_message(name):
    with pytest.raises(gemm_suite.VerificationError, match=WRONG[name]):
        gemm_suite.verify(getattr(kernels, name), quick=True, timeout=timeout(name))


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("rounds_scalars", "scalars"),
        ("takes_a_small_beta_for_0", "scalars"),
        ("keeps_stale_padding", "edges"),
    ],
)
def test_the_full_checks_catch_what_only_some_problems_show(name, check):
    with pytest.raises(gemm_suite.VerificationError, match=f"FAILED {check}"):
        gemm_suite.verify(getattr(kernels, name))


def test_a_traceback_shows_the_users_frames_alone_line_by_line(bench, planted):
    done = bench(planted, kernels="raises")
    headline, *details = done.row("raises")["error_message"].splitlines()
    assert headline.endswith("out of <shared> memory (normal values, seed 1)")
    assert [line.rpartition(" ")[2] for line in details if "File" in line] == ["raises"]
    assert re.search(r'^ +File ".*planted.py", line \d+, in raises$', done.output, re.MULTILINE)


def test_a_missing_declaration_is_named_as_python_spells_it(bench, planted):
    assert "right if declared with reads_c=True" in bench(planted, kernels="forgets_reads_c").output


def test_a_kernel_without_scalars_is_never_given_others(bench, planted, write):
    suite = write("suite.csv", "m,n,k,alpha,beta\n8,8,8,2,0.5\n")
    done = bench(
        planted, f"--suite={suite}", kernels="right_returned,right_with_scalars", shapes=None
    )
    assert done.row("right_returned")["skipped"]
    assert done.row("right_with_scalars")["real_time"] > 0


def test_compiling_for_a_problem_is_not_timed(bench, write):
    file = write(
        "lazy.py",
        """
        import functools, time, gemm_suite

        @functools.cache
        def compile_for(shape):
            time.sleep(1)

        @gemm_suite.kernel("lazy", types="f32", device="cpu")
        def lazy(a, b):
            compile_for(a.shape)
            return a @ b
        """,
    )
    done = bench(file)
    assert done.status == 0, done.output
    assert max(row["tail_us"] for row in done.rows if row["run_type"] == "iteration") < 1e6
