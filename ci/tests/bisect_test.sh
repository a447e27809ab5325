#!/usr/bin/env bash
# gemm_compare --bisect and git bisect run, on histories of mock kernels.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"
install_with_mocks

git init -q repository
cd repository
bisect() { : >"$MOCK_LOG" && gemm_compare --bisect "$@" --source=k.cu; }
found() { printed "first slower commit is $(git rev-parse "$1")"; }

# version NAME TIME [STATE]: a commit in which the kernel a takes that long.
version() {
  printf 'a %s 0 %s\nb 1000\n' "$2" "${3:-}" >k.cu
  commit "$1"
}
merge() {
  git -c user.name=test -c user.email=test@example.com merge -q --no-commit --no-ff -s ours "$1" 2>/dev/null
  version "${@:2}"
}
start_at() { git checkout -q --detach "$1"; }

version good 1000
version wrong 1000 wrong
version broken 1000 broken
version fine 1000
version slow 2000
version last 2000

# The user's edits, index and own bisection stay as they are.
git bisect start last good >/dev/null
echo 'staged and broken' >k.cu && git add k.cu && echo edited >>k.cu
state() { git status --porcelain --ignored && git diff HEAD && git for-each-ref && cat .git/{HEAD,BISECT_*}; }
before=$(state)
expect 0 bisect good last
found slow
printed 'broken .* does not build'
[[ $(state) == "$before" ]] || fail 'the repository changed'
[[ $(grep -c /b/ "$MOCK_LOG") == 1 ]] || fail 'a case that is not slower was measured again'
expect 0 grep "$(git rev-parse slow)" .git/gemm/results/summary.md
expect 1 bisect good fine
expect 2 bisect last good
expect 2 bisect good broken
expect 2 bisect good
git reset -q --hard

expect 0 git bisect run gemm_compare good --source=k.cu --benchmark_filter=/./
printed 'exit code is 125'
printed "$(git rev-parse slow) is the first bad commit"
expect 128 gemm_compare no-such-commit --source=k.cu
git bisect reset broken &>/dev/null
expect 2 gemm_compare good --source=k.cu

start_at good
version hides 1000 wrong
version noisy 1000 noisy
version behind 2000
expect 3 bisect good behind
printed "$(git rev-parse hides) \(has a wrong"
printed "$(git rev-parse noisy) \(too noisy"

start_at good
seq 3 >../noisy-runs
version calms 1000 ../noisy-runs
version after 2000
expect 0 bisect good after
found after
[[ ! -s ../noisy-runs ]] || fail 'the noisy commit was not measured again'

# A branch that forked before a gain is not to blame for lacking it.
start_at slow
version side1 2000
version side2 3000
start_at slow
version gain 1000
merge side2 merged 1500
expect 0 bisect gain merged
found side2
start_at gain
merge side1 clash 1500
expect 0 bisect gain clash
found clash
expect 0 bisect gain side2
printed 'where they fork'
found side2

# The library, in a checkout whose build is as much of a mock.
expect 2 gemm_compare --bisect good last
printed 'not a checkout of gemm'
start_at good
mkdir -p kernels/include/gemm && touch kernels/include/gemm/pack.h
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(gemm NONE)
add_custom_command(OUTPUT libgemm.so DEPENDS k.cu VERBATIM
  COMMAND gemm_try "${PROJECT_SOURCE_DIR}/k.cu" --pack=libgemm.so)
add_custom_target(gemm DEPENDS libgemm.so)
END
version library 1000
version library-slow 2000
version library-broken 2000 broken
version library-last 2000
expect 0 gemm_compare --bisect library library-last
found library-slow
expect 0 gemm_compare library-slow
expect 1 gemm_compare library
echo '#define GEMM_PACK_ABI_VERSION 3' >kernels/include/gemm/pack.h
expect 2 gemm_compare library
printed 'another pack ABI'
