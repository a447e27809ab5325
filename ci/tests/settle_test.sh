#!/usr/bin/env bash
# Against another card's baseline, uncertainty is settled by pairing with the baseline's commit.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"
install_with_mocks

check() { : >"$MOCK_LOG" && gemm_compare --baselines=stored --source=k.cu "--out=$scratch/out" --threshold=1 "$@"; }
elsewhere() { MOCK_CARD=away MOCK_SPEED=$1 check "${@:2}"; }
built() { [[ $(grep -c built "$MOCK_LOG") == "$1" ]] || fail "it did not build $1 times"; }
kernels() { printf 'a %s\nb 1000\n' "$1" >k.cu; }

git init -q repository
cd repository
kernels 1000
commit recorded
expect 0 check --accept=3
commit stored

expect 0 elsewhere 105
built 1
kernels 1015
expect 1 check
built 1
for speed in 95 100 105; do
  expect 1 elsewhere $speed
  printed "paired with commit $(git rev-parse --short=12 recorded)"
  [[ $(grep -c /b/ "$MOCK_LOG") == 1 ]] || fail 'a case with the same launches was paired'
done
expect 0 grep -F '"compared_with": "other_build"' ../out/verdicts.json
expect 0 elsewhere 105 --report-only
built 1
kernels 1001
expect 0 elsewhere 108
built 2
commit changed

git clone -q --depth=1 "file://$PWD" ../shallow
(
  cd ../shallow
  expect 3 elsewhere 100
  printed 'git fetch --unshallow'
  built 1
  git fetch -q --unshallow
  expect 0 elsewhere 100
  rm -rf .git
  expect 3 elsewhere 100
  printed 'no git repository'
)

# A baseline of a dirty tree is paired with the commit that brought both.
kernels 2000
expect 0 check --accept=3
commit both
kernels 2030
expect 1 elsewhere 95
printed "paired with commit $(git rev-parse --short=12 both)"

# One whose code was never committed has no commit to speak for it.
kernels 500
expect 0 check --accept=3
kernels 510
commit other
expect 3 elsewhere 100
printed not_paired

# The library, through the script of a checkout whose build is as much of a mock.
cp -r "$root/ci" .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(gemm NONE)
add_custom_target(gemm VERBATIM COMMAND gemm_try "${PROJECT_SOURCE_DIR}/k.cu" --pack=libgemm.so)
END
library() { cp k.cu ../gemm/bin/libgemm.so && GEMM_BUILD_DIR=$scratch/gemm/bin ci/bench.sh --threshold=1 "$@"; }
kernels 1000
commit library
expect 0 library --accept=3
MOCK_CARD=away MOCK_SPEED=104 expect 0 library
absent 'Building commit'
kernels 1015
MOCK_CARD=away MOCK_SPEED=96 expect 1 library
printed "paired with commit $(git rev-parse --short=12 library)"
