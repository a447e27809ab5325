# shellcheck shell=bash
# Measuring and judging, as bench.sh and compare.sh both do it.
# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

bench_flags=() gate_flags=() limit_flags=() filter=()
bench=$build/gemm_bench out=$build/results require_gpu=0 selected=0 wrong=0

# Takes a flag that both scripts have. Those of no script are gemm_bench's.
take_flag() {
  case $1 in
    -h | --help) usage && exit ;;
    --require-gpu) require_gpu=1 ;;
    --out=?*) out=${1#*=} ;;
    --threshold=* | --policy=*) limit_flags+=("$1") ;;
    --subset | --report-only) gate_flags+=("$1") ;;
    --benchmark_out*) die "this script names the result files; choose their folder with --out=FOLDER" ;;
    --benchmark_filter=*) filter=("$1") selected=1 ;;
    --suite=* | --shapes=* | --types=* | --kernels=* | --transposes=*) bench_flags+=("$1") selected=1 ;;
    -*) bench_flags+=("$1") ;;
    *) die "unexpected argument $1 (a flag's value follows an =); see --help" ;;
  esac
}

# Without a GPU, the host reference goes the same way as a GPU kernel would.
choose_device() {
  if find_gpu "$require_gpu"; then return; fi
  say "There is no GPU here: only host kernels can be verified and measured"
  ((selected)) || bench_flags+=(--suite=ladder --kernels=cpu_reference)
}

# Reports of an earlier run must not pass for this one's.
prepare_out() {
  mkdir -p -- "$out" || die "cannot create $out"
  rm -f -- "$out"/{summary.md,junit.xml,verdicts.json,report.html,suspects.txt,recheck.json,verify.xml,explanation.md}
}

# measure FILE. A wrong kernel is remembered, and left for the gate to report.
measure() {
  local status=0
  "$bench" "${bench_flags[@]}" "${filter[@]}" "--benchmark_out=$1" || status=$?
  ((status <= 1)) || exit "$status"
  wrong=$((wrong | status))
}

# judge BASELINE|--paired: compares results.json, measures the suspects again, writes the reports
# and sets `verdict` to the exit code.
judge() {
  local compare=("$build/gemm_gate" compare "$1" "$out/results.json" "${limit_flags[@]}" "${gate_flags[@]}")
  local status=0
  [[ ! -f $out/verify.xml ]] || compare+=("--verification=$out/verify.xml")
  "${compare[@]}" "--suspects=$out/suspects.txt" >/dev/null || status=$?
  ((status != 2)) || exit 2
  if ((status != 0)) && [[ -s $out/suspects.txt ]]; then
    say "Measuring the suspects again"
    filter=("--benchmark_filter=$(<"$out/suspects.txt")")
    measure "$out/recheck.json"
    compare+=("--recheck=$out/recheck.json")
  fi
  status=0
  "${compare[@]}" "--markdown=$out/summary.md" "--junit=$out/junit.xml" "--json=$out/verdicts.json" || status=$?
  write_page "$1"
  say "Results and reports are in $out"
  # shellcheck disable=SC2034
  verdict=$((wrong ? 1 : status))
}

write_page() {
  local inputs=()
  [[ $1 == --paired ]] || inputs=("--baseline=$1")
  [[ ! -f $out/recheck.json ]] || inputs+=("--recheck=$out/recheck.json")
  [[ ! -f $out/verify.xml ]] || inputs+=("--verification=$out/verify.xml")
  "$build/gemm_gate" report "--out=$out/report.html" "${inputs[@]}" "${limit_flags[@]}" "$out/results.json" ||
    say "The HTML report was not written; the verdict stands"
}
