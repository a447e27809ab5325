#!/usr/bin/env bash
# Usage: ci/compare.sh BASE_REF [FLAG...] [GEMM_BENCH_FLAG...]
#        ci/compare.sh --bisect GOOD BAD [FLAG...] [GEMM_BENCH_FLAG...]
#        ci/compare.sh --explain [--out=FOLDER]
# Builds the kernels of the commit BASE_REF and of the working tree, alternates the two launch by
# launch, and judges the pairs. It needs no baseline. Suspects are measured again before it fails.
#   --source=FILE   verify and compare your own kernels, in the current repository: .cu files
#                   (repeatable), or one .py file
#   --nvcc=FLAG     one more flag for compiling those (repeatable)
#   --verify=quick|full  how much of gemm_verify they must pass (default: full; for .py, quick)
#   --bisect        find the first commit after GOOD that is slower; nothing is checked out
#   --explain[=N]   show both builds' instructions and ncu metrics, for the 3 or N cases that lost
#                   most. Without a commit, it explains the last comparison
#   --require-gpu   fail without a GPU, rather than measure host kernels
#   --out=FOLDER    for results and reports (default: build/results)
#   --threshold=PERCENT, --policy=FILE, --report-only  as for gemm_gate compare
# Exit codes: 0 pass; 1 slower, wrong or missing; 2 could not run; 3 too noisy; 4 no GPU.
#   With --bisect: 0 found; 1 BAD is not slower; 3 the answer is open; 2 and 4 as above.
#   During a git bisect: 125, which skips the commit, or 128, which stops, in place of 2, 3 and 4.
# Examples:
#   ci/compare.sh origin/main --threshold=1
#   ci/compare.sh origin/main --source=my_sgemm.cu --shapes=4096x4096x4096 --explain
#   ci/compare.sh --bisect v1.0 HEAD --source=my_sgemm.cu
self=$(realpath "$0")
scripts=${self%/*} installed=0
# This file is also installed as bin/gemm_compare, which uses the programs beside it.
if [[ ! -f $scripts/gating.sh ]]; then
  GEMM_BUILD_DIR=$scripts GEMM_SKIP_BUILD=1 scripts=${self%/*/*}/share/gemm/ci installed=1
fi
# shellcheck source=ci/gating.sh
source "$scripts/gating.sh"
# shellcheck source=ci/compare/sides.sh
source "$scripts/compare/sides.sh"
# shellcheck source=ci/compare/bisect.sh
source "$scripts/compare/bisect.sh"

refs=() sources=() nvcc_flags=() bisect=0 explained=0 out='' verification='' unverified=0
scratch=$(mktemp -d) || die "cannot create a temporary folder"

# git bisect takes every code from 1 to 124 for a bad commit.
skip=125 stop=128
on_failure=$stop
# shellcheck disable=SC2317
finish() {
  local status=$? state
  rm -rf "$scratch"
  ((!bisect && status >= 2 && status <= 4)) || return 0
  state=$(git rev-parse --git-path BISECT_START 2>/dev/null) && [[ -f $state ]] || return 0
  status=$((status == 2 ? on_failure : status == 3 ? skip : stop))
  say "A git bisect is under way and this commit has no verdict, so the exit code is $status"
  exit "$status"
}
trap finish EXIT

show_help() {
  if ((installed)); then
    usage | sed 's,ci/compare.sh,gemm_compare,; s,build/results,.git/gemm/results,'
  else
    usage
  fi
}

for argument; do
  case $argument in
    -h | --help) show_help && exit ;;
    --version) "$bench" --version && exit || exit 2 ;;
    # Relative, so that the same name means the base's copy in the base's tree.
    --source=?*) sources+=("./$(realpath -m --relative-to=. -- "${argument#*=}")") ;;
    --nvcc=*) nvcc_flags+=("$argument") ;;
    --verify=quick | --verify=full) verification=${argument#*=} ;;
    --verify | --verify=*) die "--verify takes quick or full, as in --verify=quick" ;;
    --bisect) bisect=1 ;;
    --explain) explained=3 ;;
    --explain=*)
      explained=${argument#*=}
      [[ $explained =~ ^[1-9][0-9]{0,3}$ ]] || die "--explain takes 1 to 9999 cases, not $explained"
      ;;
    [^-]*) refs+=("$argument") ;;
    *) take_flag "$argument" ;;
  esac
done
((${#refs[@]} <= 1 + bisect)) || take_flag "${refs[1 + bisect]}"
if ((bisect)); then
  ((${#refs[@]} == 2)) || die "--bisect takes two commits, as in: --bisect v1.0 HEAD"
  [[ ${gate_flags[*]} != *--report-only* ]] || die "--bisect needs verdicts, which --report-only withholds"
fi
for source in "${sources[@]}"; do
  [[ $source == *.py ]] || continue
  ((${#sources[@]} == 1)) || die "$source must be the only --source; it may import other files' kernels"
  ((!${#nvcc_flags[@]})) || die "--nvcc is for .cu files"
done
[[ -z $verification ]] || ((${#sources[@]} && !bisect)) || die "--verify is for --source, without --bisect"
((${#refs[@]} || explained)) || die "name the commit to compare with, such as origin/main"
((!bisect && !explained)) || have python3 || die "--bisect and --explain need python3"
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

explain() { python3 -B "$scripts/compare/explain.py" "$out" "$explained"; }

explain_in_summary() {
  ((explained)) || return 0
  if explain; then
    cat -- "$out/explanation.md" >>"$out/summary.md"
  else
    say "The slowdown was not explained; the verdict stands"
  fi
}

# Prints a sentence, and adds it to the summary.
remark() { printf '\n%s\n' "$*" | tee -a -- "$out/summary.md"; }

compare_working_tree() {
  local source
  on_failure=$skip
  for source in "${sources[@]}"; do [[ -f $source ]] || die "there is no file $source"; done
  # These programs are part of the commit only when the library is compared.
  ((!${#sources[@]})) || on_failure=$stop
  build_project all
  on_failure=$stop
  prepare_sides
  on_failure=$skip
  build_working_tree
  on_failure=$stop
  if has_kernels "$1"; then
    say "Building ${refs[0]}"
    build_commit "$1" "$base_pack"
    if registers_kernels "$base_pack"; then bench_flags+=("--against=$base_pack"); fi
  fi

  on_failure=$skip
  measure "$out/results.json"
  if [[ ${bench_flags[*]} == *--against=* ]]; then
    judge --paired
    explain_in_summary
  else
    remark "The base has none of these kernels, so they were checked and measured, and not compared."
    ((!wrong)) || remark "FAIL: a kernel is wrong. The log names it."
    verdict=$wrong
  fi
  ((!unverified)) || remark "Warning: gemm_verify could not test every kernel, and the log says why. What was timed was checked."
  exit "$verdict"
}

if ((!${#refs[@]})); then
  [[ $out ]] || out=$(default_out)
  explain || exit 2
  exit
fi

find_repository
[[ $out ]] || out=$(default_out)
commits=()
for ref in "${refs[@]}"; do
  commits+=("$(git -C "$repository" rev-parse --quiet --verify "$ref^{commit}")") ||
    die "$repository has no commit $ref; a shallow clone must fetch it first"
done
if ((bisect)); then find_slower_commit "${commits[@]}"; else compare_working_tree "${commits[@]}"; fi
