#!/usr/bin/env bash
# Usage: ci/selftest.sh [FLAG...] [GEMM_BENCH_FLAG...]
# Shows how often the gate fails unchanged code on this machine, and how small a real slowdown it
# sees, both against a stored baseline and against another build. Every run is a process of its own.
#   --runs=N             of unchanged code, and of each slowdown (default 20)
#   --slowdowns=S/P,...  percent slower than the baseline / than the other build (default 5/2,3/1,2.5/0.7);
#                        empty to count false alarms only
#   --pack=FILE --kernel=NAME  what to slow down (default: auto of libgemm.so)
#   --suite=FILE         the cases (default: ten of mixed type and size)
#   --out=FOLDER         keeps every result file (default: build/selftest)
#   --judge-only         measure nothing; judge the files that are in that folder
#   --require-gpu        fail without a GPU, rather than slow down the host reference
# It exits with 0 once it has written its report, whatever that says.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
shopt -s nullglob

here=$root/bench/selftest
baseline_runs=5 paired_threshold=0.5
runs=20 slowdowns=(5/2 3/1 2.5/0.7) pack=$build/libgemm.so kernel='' suite='' out=$build/selftest
judge_only=0 require_gpu=0 bench_flags=()
for argument; do
  case $argument in
    -h | --help) usage && exit ;;
    --runs=*) runs=${argument#*=} ;;
    --slowdowns=*) IFS=, read -ra slowdowns <<<"${argument#*=}" ;;
    --pack=*) pack=${argument#*=} ;;
    --kernel=*) kernel=${argument#*=} ;;
    --suite=*) suite=${argument#*=} ;;
    --out=?*) out=${argument#*=} ;;
    --judge-only) judge_only=1 ;;
    --require-gpu) require_gpu=1 ;;
    *) bench_flags+=("$argument") ;;
  esac
done
[[ $runs =~ ^[1-9][0-9]{0,3}$ ]] || die "--runs takes a number from 1 to 9999, not $runs"
for slowdown in "${slowdowns[@]}"; do
  if [[ ! $slowdown =~ ^[0-9]+(\.[0-9]+)?/[0-9]+(\.[0-9]+)?$ ]] || ! awk -F/ '{ exit !($1 >= $2) }' <<<"$slowdown"; then
    die "a slowdown is two percentages, the larger first, such as 3/1; not $slowdown"
  fi
done

# plant SIDE [EXPRESSION]: makes that side's own copy of the pack, slower than the baseline by the
# fraction that the jq expression gives.
plant() {
  mkdir -p "$packs/$1"
  cp "$build/libgemm_delay.so" "$packs/$1/"
  cp "$pack" "$packs/$1/wrapped.so"
  : >"$packs/$1/delays.txt"
  if (($# > 1)); then
    jq -rs --argjson fraction "$(jq -n "$2")" -f "$here/delays.jq" "$out"/zero-delay-baseline/*.json >"$packs/$1/delays.txt"
  fi
}

# measure SERIES RUN: one process, whose rows serve both methods. Unchanged code runs as it is, since
# even a delay of zero is a launch, which adds noise of its own to a short kernel.
measure() {
  local sides=("--kernels=delayed_$kernel" "--load=$packs/$1/new/libgemm_delay.so" "--against=$packs/$1/old/libgemm_delay.so")
  if [[ $1 == baseline || $1 == unchanged ]]; then
    sides=("--kernels=$kernel" "--against=$packs/copy.so")
    [[ $pack -ef $build/libgemm.so ]] || sides+=("--load=$pack")
  fi
  mkdir -p "$out/$1"
  "$build/gemm_bench" "--suite=$suite" "${sides[@]}" "${bench_flags[@]}" "--benchmark_out=$out/$1/$2.json" \
    &>"$out/last-run.log" || { cat "$out/last-run.log" >&2 && die "run $2 of $1 failed"; }
}

record_baseline() {
  local run
  say "Recording the $1 of $baseline_runs runs"
  for ((run = 1; run <= baseline_runs; ++run)); do measure "$1" "$run"; done
}

measure_all() {
  local series=(unchanged) slowdown name run
  [[ -f $pack ]] || die "there is no pack $pack"
  rm -rf -- "$out"/{baseline,zero-delay-baseline,unchanged} "$out"/slowed-*
  cp "$pack" "$packs/copy.so"
  record_baseline baseline
  if ((${#slowdowns[@]})); then
    for name in zero-delay-baseline/{new,old}; do plant "$name"; done
    record_baseline zero-delay-baseline
  fi

  for slowdown in "${slowdowns[@]}"; do
    name=slowed-${slowdown/\//-}
    series+=("$name")
    plant "$name/new" "${slowdown%/*} / 100"
    plant "$name/old" "(100 + ${slowdown%/*}) / (100 + ${slowdown#*/}) - 1"
  done
  # In turn, so that a drift of the card meets every series alike.
  for ((run = 1; run <= runs; ++run)); do
    say "Round $run of $runs, after $SECONDS s"
    for name in "${series[@]}"; do measure "$name" "$run"; done
  done
}

# verdicts SERIES GATE_ARGUMENT...: prints the gate's report, marked with the series.
verdicts() {
  local status=0
  "$build/gemm_gate" compare "${@:2}" "--json=$packs/verdicts.json" >/dev/null || status=$?
  ((status != 2)) || exit 2
  jq -c --arg series "$1" '. + {$series}' "$packs/verdicts.json"
}

judge_all() {
  local file series baseline
  [[ -d $out/unchanged ]] || die "$out holds no runs of the self-test"
  for baseline in "$out"/*baseline; do
    "$build/gemm_gate" accept "$packs/${baseline##*/}.json" "$baseline"/*.json --allow-noisy >/dev/null
  done
  for file in "$out"/unchanged/*.json "$out"/slowed-*/*.json; do
    series=$(basename "${file%/*}")
    baseline=zero-delay-baseline
    [[ $series != unchanged ]] || baseline=baseline
    verdicts "$series" "$packs/$baseline.json" "$file"
    verdicts "$series" --paired "$file" "--threshold=$paired_threshold"
  done >"$out/verdicts.jsonl"
  jq -rs -f "$here/report.jq" "$out/verdicts.jsonl" | tee "$out/summary.md"
}

build_project all
have jq || die "jq is missing; install it"
packs=$(mktemp -d)
trap 'rm -rf "$packs"' EXIT

if ((!judge_only)); then
  if find_gpu "$require_gpu"; then
    : "${kernel:=auto}" "${suite:=$here/gpu.csv}"
  else
    say "There is no GPU here: a host kernel is slowed down instead"
    : "${kernel:=cpu_reference}" "${suite:=$here/host.csv}"
  fi
  measure_all
fi
judge_all
