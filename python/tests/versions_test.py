"""Two versions of one file alternate under --against, and share none of their modules."""

import pytest

PARTS = """
import time

def product(a, b):
    time.sleep({seconds})
    return a @ b
"""
KERNEL = """
import gemm_suite
{at_import}

@gemm_suite.kernel("mine", types="f32", device="cpu")
def mine(a, b):
    {at_launch}
    return product(a, b)
"""
ON_PATH = "import sys, pathlib; sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / 'lib'))"
# Where the parts lie, and how the kernel imports them.
LAYOUTS = {
    "sibling": ("src/parts.py", "from parts import product", ""),
    "lazy": ("src/parts.py", "", "from parts import product"),
    "package": ("src/parts/__init__.py", "from parts import product", ""),
    "namespace": ("src/parts/tile.py", "from parts.tile import product", ""),
    "lazy_submodule": ("src/parts/tile.py", "import parts", "from parts.tile import product"),
    "sys_path": ("lib/parts.py", f"{ON_PATH}; from parts import product", ""),
    "lazy_sys_path": ("lib/parts.py", ON_PATH, "from parts import product"),
}


@pytest.fixture
def version(write):
    def version(folder, seconds, layout=LAYOUTS["sibling"]):
        parts, at_import, at_launch = layout
        write(f"{folder}/{parts}", PARTS.format(seconds=seconds))
        text = KERNEL.format(at_import=at_import, at_launch=at_launch)
        return write(f"{folder}/src/mine.py", text)

    return version


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_slowed_copy_alone_is_slow(bench, version, layout):
    old, new = version("old", 0, layout), version("new", 0.02, layout)
    row = bench(new, f"--against={old}").row("mine")
    assert row["real_time"] >= 20_000 > row["against_us"]
    assert row["code_hash"] != row["against_code_hash"]


def test_a_copy_elsewhere_has_the_same_hash(bench, version):
    row = bench(version("new", 0), f"--against={version('old', 0)}").row("mine")
    assert row["code_hash"] == row["against_code_hash"]


def test_two_versions_in_one_folder(bench, write):
    old, new = (
        write(name, KERNEL.format(at_import=PARTS.format(seconds=seconds), at_launch=""))
        for name, seconds in (("old.py", 0.02), ("mine.py", 0))
    )
    row = bench(new, f"--against={old}").row("mine")
    assert row["against_us"] >= 20_000 > row["real_time"]


def test_a_module_that_both_would_take_from_one_side_is_an_error(bench, version, tmp_path):
    layout = ("lib/parts.py", "from parts import product", "")
    old, new = version("old", 0, layout), version("new", 0.02, layout)
    (tmp_path / "new/.git").mkdir()
    done = bench(new, f"--against={old}", PYTHONPATH=str(tmp_path / "new/lib"))
    assert done.status == 1, done.output
    assert "both versions would run the one parts" in done.row("mine")["error_message"]


def test_a_wrong_old_version_does_not_fail_the_new_one(bench, version, write):
    old, new = version("old", 0), version("new", 0)
    write("old/src/parts.py", "def product(a, b): raise ValueError('old fault')")
    done = bench(new, f"--against={old}")
    assert done.status == 0
    assert "old fault" in done.row("mine")["remark"]
