#!/usr/bin/env bash
# bench.sh from a first run to a failed gate, on a host kernel.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"
use_test_clock

bench() {
  "$root/ci/bench.sh" "--load=$build/libtest_host_kernel.so" --kernels=loaded --shapes=8x8x8,8x4x4 \
    --out=out --baselines=stored "$@"
}

# Each selection has a local baseline of its own.
first=--benchmark_context=first=$SRANDOM
TEST_SLOW=always expect 0 bench "$first"
printed 'no baseline for this device'
printed 'recorded as a local baseline'
printed '2 new'
expect 0 bench "$first"
printed 'REPORT ONLY: 2 faster'
TEST_WRONG=1 expect 1 bench

expect 0 bench --accept=3
expect 0 bench --accept=1 --allow-noisy --baselines=other
expect 2 bench --allow-noisy
printed 'goes with --accept'
echo damaged | tee other/*/baseline.json >/dev/null
expect 2 bench --accept=1 --baselines=other
printed 'runs are kept'
written out/run-1.json
expect 0 bench
for report in results.json summary.md junit.xml verdicts.json report.html; do written "out/$report"; done

TEST_SLOW=always expect 1 bench
printed 'suspects again'
touch once
TEST_SLOW=once expect 0 bench
printed 'suspects again'
TEST_WRONG=1 expect 1 bench
expect 1 bench --benchmark_filter=8x8x8
printed missing

expect 0 bench --shard=1/2
expect 2 bench --merge=out
expect 0 bench --shard=2/2
expect 0 bench --merge=out
for shard in 1 2 3; do expect 0 bench --shard=$shard/3; done
expect 0 bench --merge=out

expect 2 bench --no-such-flag
expect 2 bench --benchmark_list_tests
printed 'did not write'
CUDA_VISIBLE_DEVICES='' expect 4 bench --require-gpu
