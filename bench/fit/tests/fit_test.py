"""gemm_fit and its helpers, on a part of a real survey that the built-in model has not seen."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
BUILD = Path(os.environ["GEMM_BUILD_DIR"])
LOG = HERE / "survey.csv"
sys.path.insert(0, str(HERE.parent))


@pytest.fixture
def run(tmp_path):
    (tmp_path / "log.csv").write_bytes(LOG.read_bytes())
    path = os.pathsep.join([str(BUILD), str(HERE.parent), os.environ["PATH"]])

    def shell(command):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, check=False,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        )  # fmt: skip
        return done.returncode, done.stdout

    return shell


@pytest.fixture
def fit(monkeypatch):
    import fit

    monkeypatch.setattr(sys, "argv", [str(BUILD / "gemm_fit")])
    return fit


def mean_regrets(text):
    return [float(mean) for mean in re.findall(r"^all +\d+ +([\d.]+)%", text, re.MULTILINE)]


def with_times(tmp_path, slowness):
    """Writes x, in which each time is multiplied by slowness(problem, config)."""
    header, *rows = (line.split(",") for line in LOG.read_text().splitlines())
    problem, config, us = map(header.index, ("problem", "config", "measured_us"))
    for row in rows:
        row[us] = str(float(row[us]) * slowness(row[problem], row[config]))
    (tmp_path / "x").write_text("".join(",".join(row) + "\n" for row in [header, *rows]))


def test_the_built_in_model_fits_its_features(run, fit):
    data = fit.stack(fit.read_logs([str(LOG)]))
    assert data.regrets(data.estimated_us).mean() < 0.02
    assert (data.estimated_us / data.measured_us).log().abs()[data.real].median() < 0.05
    code, text = run("gemm_fit --steps=0 log.csv")
    assert code == 0 and mean_regrets(text)[0] < 2, text


def test_regret_is_what_the_choice_loses_to_the_fastest(fit):
    searches = fit.read_logs([str(LOG)])[:3]
    data = fit.stack(searches)
    slowest = data.regrets(-data.measured_us)
    times = [search.columns[0] for search in searches]
    assert slowest.tolist() == pytest.approx([float(us.max() / us.min()) - 1 for us in times])
    assert data.regrets(data.measured_us).tolist() == [0, 0, 0]


def test_it_learns_of_a_gpu_with_slow_clusters(run, tmp_path):
    with_times(tmp_path, lambda _, config: 1.5 if re.search("_share|_cluster", config) else 1)
    code, text = run("gemm_fit x --steps=60 --out=new.inc")
    before, after = mean_regrets(text)
    assert code == 0 and after < before / 2, text
    assert "NVIDIA H100" in (tmp_path / "new.inc").read_text().splitlines()[0]


def test_it_writes_nothing_that_chooses_worse_on_the_shapes_held_out(run, fit, tmp_path):
    held_out = {search.problem for search in fit.read_logs([str(LOG)]) if search.is_held_out()}
    with_times(tmp_path, lambda p, config: 1 if p in held_out or "split" in config else 3)
    code, text = run("gemm_fit x --steps=20 --out=new.inc")
    assert code == 1 and "nothing is written" in text
    assert not (tmp_path / "new.inc").exists()


def test_the_library_computes_what_was_learned(run, fit, tmp_path):
    searches = fit.read_logs([str(LOG)])
    estimator = fit.Estimator(fit.stack(searches[::2]), 10)
    (tmp_path / "cost").mkdir()
    (tmp_path / "cost/learned.inc").write_text(fit.source_text(estimator, searches))
    data = fit.stack(searches)
    features = torch.cat([data.model[..., None], data.terms, data.common, data.own], -1)[data.real]
    (tmp_path / "features").write_bytes(features.numpy().tobytes())
    kernels = ROOT / "kernels"
    code, text = run(
        f"nvcc -std=c++17 -I. -I'{kernels}' -I'{kernels}/include' '{HERE}/estimate.cpp' "
        f"'{kernels}/cost/learned.cpp' -o estimate && ./estimate <features"
    )
    assert code == 0, text
    expected = (estimator.us(data) - data.outside_us)[data.real].tolist()
    assert [float(us) for us in text.split()] == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    "saved",
    [
        "cat log.csv log.csv >x",
        "sed -e '1s/gpu/GPU/g; $a,,,,,,' log.csv | tr , ';' >x",
        r"sed 's/$/\r/' log.csv | iconv -t UTF-16 >x",
    ],
)
def test_it_reads_a_log_however_it_was_saved(run, saved):
    assert run(f"{saved}; gemm_describe x | cksum") == run("gemm_describe log.csv | cksum")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("3s/cold/warm/", "x:3: it was timed with --cache=warm"),
        ("3s/,1,cold/,2,cold/", 'x:3: log_version is "2"'),
        ("3s/,[0-9.]*,1,cold/,0,1,cold/", "x:3: measured_us is not above 0"),
        ("3s/,auto//", "x:3: it has 7 cells for 8 columns"),
        ("3s/^/q/", "x:3: problem is"),
        ("3s/ [0-9]*$//", "x:3: gpu_facts is not"),
        ("1s/config/other/", "there is no column config"),
        ("s/,auto,/,mine,/", "0 searches to fit"),
        ("2,40s/,90 /,89 /", "different compute capabilities"),
        ("d", "x is empty"),
    ],
)
def test_it_names_what_is_wrong_with_a_log(run, edit, cause):
    code, text = run(f"sed '{edit}' log.csv >x; gemm_fit x")
    assert code == 2 and cause in text, text


def test_it_replaces_only_its_own_output(run, tmp_path):
    code, text = run("gemm_fit log.csv --out=./log.csv")
    assert code == 2 and "which gemm_fit did not write" in text
    assert (tmp_path / "log.csv").read_bytes() == LOG.read_bytes()


def test_it_reads_what_gemm_tune_writes(run):
    tune = "gemm_tune --kernels=cpu_reference --shapes=8,8/beta:2/lda:9 --out=t.tsv --log=x"
    assert run(tune)[0] == 0
    code, text = run("gemm_fit x")
    assert code == 2 and "0 searches to fit" in text


def test_drawn_shapes_make_a_suite_that_follows_its_seed(run):
    def cases(arguments):
        return run(f"draw_shapes.py {arguments} >x; gemm_bench --suite=x --benchmark_list_tests")[1]

    first = cases("1 300")
    assert len(first.splitlines()) == 300
    for part in ("tf32/auto/tt/", "/beta:1", "/batch:", "/scales:block", "/weights:", "/groups:"):
        assert part in first
    assert cases("1 300") == first != cases("2 300")
    assert "/tt/" not in cases("--layers 1 300")
