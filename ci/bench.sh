#!/usr/bin/env bash
# Usage: ci/bench.sh [FLAG...] [GEMM_BENCH_FLAG...]
# Sets the machine up, builds, verifies and measures the suite, and judges it against this GPU's
# baseline. Suspects are measured again before it fails. Where there is no baseline for the device,
# it records a local one and only reports.
#   --require-gpu        fail without a GPU, rather than measure the host reference
#   --out=FOLDER         for results and reports (default: build/results)
#   --baselines=FOLDER   instead of the project's baselines/
#   --accept[=RUNS]      store that many runs (default 5) as the baseline, and judge nothing
#   --allow-noisy        with --accept: store cases that are too noisy as well
#   --shard=I/N          only measure one part of the suite, into shard-I.json
#   --merge=FOLDER       judge that folder's shard-*.json files instead of a new run
#   --threshold=PERCENT, --policy=FILE, --subset, --report-only  as for gemm_gate compare
# Exit codes: 0 pass; 1 slower, wrong or missing; 2 could not run; 3 too noisy; 4 no GPU.
# Example: ci/bench.sh --benchmark_filter=warptile
# shellcheck source=ci/gating.sh
source "$(dirname "$0")/gating.sh"

baselines='' accept_runs=0 accept_flags=() shard='' shards=''
for argument; do
  case $argument in
    --baselines=?*) baselines=${argument#*=} ;;
    --accept) accept_runs=5 ;;
    --accept=*)
      accept_runs=${argument#*=}
      [[ $accept_runs =~ ^[1-9][0-9]?$ ]] || die "--accept takes 1 to 99 runs, not $accept_runs"
      ;;
    --allow-noisy) accept_flags+=("$argument") ;;
    --shard=*) shard=${argument#*=} bench_flags+=("$argument") ;;
    --merge=?*) shards=${argument#*=} ;;
    *) take_flag "$argument" ;;
  esac
done
if [[ -z $baselines ]]; then
  baselines=$root/baselines
  # The project's baselines hold the default suites, of which any selection is a part.
  ((!selected)) || gate_flags+=(--subset)
fi
((!!accept_runs + !!${#shard} + !!${#shards} <= 1)) || die "give one of --accept, --shard and --merge"

((accept_runs || !${#accept_flags[@]})) || die "--allow-noisy goes with --accept"

accept() {
  local runs=() run
  for ((run = 1; run <= accept_runs; ++run)); do
    say "Run $run of $accept_runs"
    runs+=("$out/run-$run.json")
    measure "${runs[-1]}"
    ((!wrong)) || exit 1
  done
  [[ " ${gate_flags[*]} " != *" --subset "* ]] || accept_flags+=(--subset)
  mkdir -p -- "$baselines"
  local command=("$build/gemm_gate" accept "$baselines" "${runs[@]}" "${limit_flags[@]}" "${accept_flags[@]}")
  "${command[@]}" && return
  say "The runs are kept. To store them with other flags, or with more runs of the noisy cases, extend:"
  printf '%q ' "${command[@]}" >&2
  echo >&2
  exit 2
}

has_baseline() { [[ -d $1 ]] && "$build/gemm_gate" locate "$1" "$out/results.json" >/dev/null; }

# One for each selection and setting, since the gate compares only like with like.
use_local_baseline() {
  say "$baselines has no baseline for this device, so changes are only reported (--accept stores one)"
  baselines=$build/local-baselines/$(cksum <<<"${bench_flags[*]} ${filter[*]}" | cut -d' ' -f1)
  gate_flags+=(--report-only)
  if has_baseline "$baselines"; then return; fi
  ((!wrong)) || exit 1
  mkdir -p "$baselines"
  "$build/gemm_gate" accept "$baselines" "$out/results.json" --allow-noisy
}

build_project gemm_bench gemm_gate
choose_device
prepare_out

if ((accept_runs)); then
  accept
  exit
elif [[ $shard ]]; then
  measure "$out/shard-${shard%%/*}.json"
  exit "$wrong"
elif [[ $shards ]]; then
  "$build/gemm_gate" merge "--out=$out/results.json" "$shards"/shard-*.json
else
  measure "$out/results.json"
fi
has_baseline "$baselines" || use_local_baseline
judge "$baselines"
exit "$verdict"
