#!/usr/bin/env bash
# selftest.sh plants a slowdown that is really there, and can judge its files again later.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"
use_test_clock

printf 'm,n,k\n8,8,8\n' >suite.csv
expect 0 "$root/ci/selftest.sh" "--pack=$build/libtest_host_kernel.so" --kernel=timed --suite=suite.csv \
  --runs=2 --slowdowns=6/3 --out=out --benchmark_min_time=30x
printed '\| 0/2 \| 2/2 at (5\.[5-9]|6\.[0-4])[0-9]?% \| 6% \|'
printed '\| 0/2 \| 2/2 at (2\.[5-9]|3\.[0-4])[0-9]?% \| 3% \|'

mv out/summary.md first.md
expect 0 "$root/ci/selftest.sh" --judge-only --out=out
expect 0 cmp first.md out/summary.md
expect 2 "$root/ci/selftest.sh" --slowdowns=1/3
expect 2 "$root/ci/selftest.sh" --plant=before

# The pack that plants them passes every operand on.
printf 'm,n,k,scales,groups\n8,8,8,row,2\n' >scaled.csv
expect 0 "$root/ci/selftest.sh" --suite=scaled.csv --kernel=cpu_reference --plant=after --runs=0 --out=scaled \
  --benchmark_min_time=2x --benchmark_repetitions=1

# A delay is found by all of its problem's keys.
name=bf16/auto/nt/8x8x8/epilogue:swiglu/groups:4/routing:even/beta:1/iterations:1/repeats:5/manual_time
jq -n --arg name "$name" '{benchmarks: [{run_name: $name, run_type: "iteration", real_time: 2, time_unit: "us"}]}' >keys.json
expect 0 jq -rs --argjson fraction 0.5 -f "$root/bench/selftest/delays.jq" keys.json
printed '^bf16/nt/8x8x8/epilogue:swiglu/groups:4 1000$'

# Baselines can come from another run of it, such as one on another card.
mkdir elsewhere
expect 2 "$root/ci/selftest.sh" --judge-only --out=out --baselines=elsewhere
printed 'elsewhere holds no baseline'
mv out/*baseline elsewhere/
sed -i 's/"gpu_name"/"gpu_id": "0000abcd", &/' elsewhere/baseline/1.json
expect 0 "$root/ci/selftest.sh" --judge-only --out=out --baselines=elsewhere
printed "Against another card's baseline"
