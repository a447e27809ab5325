#!/usr/bin/env bash
# Measures the suite in shards as a Slurm array job, and judges them in a job that follows it.
# Usage, in a checkout that the nodes share: examples/slurm_array.sh SHARDS [FLAG_OF_CI_BENCH...]
# sbatch takes its settings from the environment, such as SBATCH_PARTITION and SBATCH_GRES=gpu:h100:1.
set -euo pipefail

shards=$1
shift
ci/build.sh # once, so that the jobs do not build in one folder at the same time
export GEMM_SKIP_BUILD=1
mkdir -p build
out=$(mktemp -d "$PWD/build/slurm-XXXX")

# The job's own shell expands these.
# shellcheck disable=SC2016
measure='#!/bin/sh
exec ci/bench.sh "--shard=$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" "$@"'
array=$(sbatch --parsable "--array=1-$shards" "--output=$out/shard-%a.log" /dev/stdin "--out=$out" "$@" <<<"$measure")

# After any end of the shards, since the merge names one that is missing. It needs a GPU too, for suspects.
status=0
sbatch --wait "--dependency=afterany:${array%;*}" "--output=$out/judge.log" /dev/stdin "--merge=$out" "--out=$out" "$@" \
  <<<$'#!/bin/sh\nexec ci/bench.sh "$@"' || status=$?
cat "$out/judge.log"
exit "$status"
