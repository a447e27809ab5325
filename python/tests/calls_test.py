"""A suite's column `calls` weighs its cases in a total."""

import re

import pytest

TIMED = """
import ctypes, gemm_suite

@gemm_suite.kernel("mine", types="f32", device="cpu", multiples=(8, 1, 1))
def mine(a, b):
    ctypes.CDLL(None).test_clock_advance(len(a) * {us_per_row})
    return a @ b
"""
# The second product comes twice, the third is declined, and the last has no calls.
SUITE = "m,n,k,Calls\n8,8,8,10\n16,8,8,2\n16,8,8,3\n9,8,8,7\n24,8,8,\n"


def figures(text):
    (line,) = (line for line in text.splitlines() if "Total of mine" in line)
    return [float(x) for x in re.findall(r"[-+]?[0-9.]+", line.partition("Total")[2])]


def test_bench_and_reports_give_the_total_beside_the_baselines(
    bench, run, write, test_clock, tmp_path
):
    suite = f"--suite={write('model.csv', SUITE)}"
    done = bench(write("mine.py", TIMED.format(us_per_row=100)), suite, shapes=None)
    assert figures(done.output) == pytest.approx([15, 16, 7], rel=0.01)
    assert run("gemm_gate", "accept", "base.json", "results.json").returncode == 0
    bench(write("mine.py", TIMED.format(us_per_row=150)), suite, shapes=None)
    judged = run("gemm_gate", "compare", "base.json", "results.json", "--markdown=summary.md")
    for report in (judged.stdout, (tmp_path / "summary.md").read_text()):
        assert figures(report) == pytest.approx([15, 24, 16, 50, 7], rel=0.01)


def test_calls_that_are_no_number_are_refused(bench, write):
    done = bench(
        write("mine.py"), f"--suite={write('model.csv', SUITE + '8,8,8,many')}", shapes=None
    )
    assert (done.status, 'model.csv:7: calls is "many"' in done.output) == (2, True), done.output
