#!/usr/bin/env bash
# An installed gemm_try and gemm_compare on a Python kernel whose work is in a sibling module.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"

python3 -c 'import numpy' || exit 77
install_project "$scratch/gemm"
use_test_clock
PATH=$scratch/gemm/bin:$PATH
compare() { gemm_compare "$@" --source=mine.py --shapes=8x8x8; }

# parts MICROSECONDS [TERM]
parts() {
  printf '%s\n' 'import ctypes' 'def product(a, b):' "    ctypes.CDLL(None).test_clock_advance($1)" \
    "    return a @ b ${2:-}" >parts.py
}

git init -q project
mkdir project/src && cd project/src
echo __pycache__ >.gitignore
parts 500
echo 'from parts import product' >mine.py
commit undecorated
expect 2 gemm_try mine.py
printed gemm_suite.kernel

cat >>mine.py <<'END'
import gemm_suite
gemm_suite.kernel("mine", types="f32", device="cpu")(product)
END
expect 0 gemm_try mine.py --build-only
absent measured
expect 0 gemm_try mine.py --shapes=8x8x8
printed '1 measured'
expect 2 gemm_try mine.py --nvcc=-O2
printed 'are for .cu files'
touch mine.ipynb
expect 2 gemm_try mine.ipynb
printed notebook
rm mine.ipynb

expect 0 compare undecorated
printed 'not compared'
commit decorated
expect 0 compare decorated
printed unchanged
printed 'leave out --quick'
expect 2 compare decorated --source=parts.py
printed 'must be the only --source'

printf 'm,n,k\n8,8,8\n' >"$scratch/suite.csv"
expect 0 "$root/ci/selftest.sh" --pack=mine.py --kernel=mine "--suite=$scratch/suite.csv" "--out=$scratch/self" \
  --runs=1 --slowdowns=6/3 --benchmark_min_time=30x
printed '\| 0/1 \| 1/1 at [23]\.[0-9]+% \| 3% \|'

parts 500 '+ 1'
expect 1 compare decorated
printed wrong

# Right at the timed K, and wrong on whichever edges --quick draws.
out=../.git/gemm/results
parts 500 '+ (len(b) != 8)'
expect 1 compare decorated
printed 'gemm_verify edges.f32/mine: wrong'
absent PASS
expect 0 grep -E '^### Performance gate, FAIL: [0-9]+ wrong, 1 unchanged' $out/summary.md
expect 0 grep -E '<h1[^>]*>FAIL' $out/report.html
expect 0 grep '"outcome": "fail"' $out/verdicts.json
expect 1 compare undecorated
expect 0 grep '^FAIL' $out/summary.md

parts 500 '+ (a.shape[1] > 4096)'
expect 0 compare decorated
expect 1 compare decorated --verify=full
printed 'gemm_verify accuracy.f32/mine: wrong'
expect 2 compare decorated --verify=none
printed 'takes quick or full'

parts 500 '+ undefined'
expect 1 compare decorated
printed '^  \| +NameError'
written $out/report.html

parts 500 '# a comment'
commit innocent
parts 525
expect 1 compare decorated
printed slower
commit guilty
echo 'not Python' >mine.py
commit broken
git checkout -q guilty -- mine.py
commit last
expect 0 compare --bisect decorated last --explain
printed "first slower commit is $(git rev-parse guilty)"
written $out/explanation.md
expect 0 git diff --quiet
