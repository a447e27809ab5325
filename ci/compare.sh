#!/usr/bin/env bash
# Usage: ci/compare.sh BASE_REF [FLAG...] [GEMM_BENCH_FLAG...]
# Builds the kernels of the commit BASE_REF and of the working tree, alternates the two launch by
# launch, and judges the pairs. It needs no baseline. Suspects are measured again before it fails.
#   --source=FILE   verify and compare your own kernels, in the current repository (repeatable)
#   --nvcc=FLAG     one more flag for compiling those (repeatable)
#   --require-gpu   fail without a GPU, rather than measure host kernels
#   --out=FOLDER    for results and reports (default: build/results)
#   --threshold=PERCENT, --policy=FILE, --report-only  as for gemm_gate compare
# Exit codes: 0 pass; 1 slower, wrong or missing; 2 could not run; 3 too noisy; 4 no GPU.
# Examples:
#   ci/compare.sh origin/main --threshold=0.5
#   path/to/gemm/ci/compare.sh origin/main --source=my_sgemm.cu --shapes=4096x4096x4096
# shellcheck source=ci/gating.sh
source "$(dirname "$0")/gating.sh"

base_ref='' sources=() nvcc_flags=()
for argument; do
  case $argument in
    --source=?*)
      [[ -f ${argument#*=} ]] || die "there is no file ${argument#*=}"
      # Relative, so that the same name means the base's copy in the base's tree.
      sources+=("./$(realpath --relative-to=. -- "${argument#*=}")")
      ;;
    --nvcc=*) nvcc_flags+=("$argument") ;;
    [^-]*) if [[ $base_ref ]]; then take_flag "$argument"; else base_ref=$argument; fi ;;
    *) take_flag "$argument" ;;
  esac
done
[[ $base_ref ]] || die "name the commit to compare with, as in: ci/compare.sh origin/main"

repository=$root
if ((${#sources[@]})); then
  repository=$(git rev-parse --show-toplevel) || die "--source needs the current folder to be in git"
  for source in "${sources[@]}"; do
    [[ $(realpath "$source") == "$repository"/* ]] || die "$source is outside $repository"
  done
fi
commit=$(git -C "$repository" rev-parse --quiet --verify "$base_ref^{commit}") ||
  die "$repository has no commit $base_ref; a shallow clone must fetch it first"

export_base() {
  mkdir -p "$1"
  git -C "$repository" archive "$commit" | tar -x -C "$1"
}

# The last base is kept, since a branch is compared with the same one many times.
build_base_library() {
  local base=$build/base/$commit settings
  if [[ ! -f $base/exported ]]; then
    rm -rf "$build/base"
    export_base "$base/source"
    touch "$base/exported"
  fi
  mapfile -t settings < <(sed -nE \
    's/^(GEMM_CUDA_ARCHITECTURES|GEMM_KERNEL_FAMILIES|CMAKE_BUILD_TYPE|CMAKE_CUDA_FLAGS):/-D&/p' "$build/CMakeCache.txt")
  say "Building $base_ref"
  configure "$base/source" "$base/build" "${settings[@]}" -DGEMM_PARTS=kernels -DGEMM_BUILD_TESTS=OFF
  compile "$base/build" gemm
  bench_flags+=("--against=$base/build/libgemm.so")
}

build_both_packs() {
  local try=$build/gemm_try packs here source in_base=()
  packs=$(realpath -- "$out")
  if [[ ! -x $try ]]; then
    install_project "$build/installed"
    try=$build/installed/bin/gemm_try
  fi
  "$try" "${sources[@]}" "${nvcc_flags[@]}" --build-only "--pack=$packs/libhead.so"
  ((selected)) || bench_flags+=(--suite=ladder)
  [[ " ${bench_flags[*]}" == *" --kernels="* ]] || bench_flags+=(--kernels=loaded)
  bench_flags+=("--load=$packs/libhead.so") selected=1

  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  export_base "$scratch"
  here=$scratch/$(git rev-parse --show-prefix)
  mkdir -p "$here"
  for source in "${sources[@]}"; do
    if [[ -f $here/$source ]]; then in_base+=("$source"); fi
  done
  ((${#in_base[@]})) || return 0
  (cd "$here" && "$try" "${in_base[@]}" "${nvcc_flags[@]}" --build-only "--pack=$packs/libbase.so")
  bench_flags+=("--against=$packs/libbase.so")
}

build_project all
prepare_out
if ((${#sources[@]})); then
  build_both_packs
  choose_device
  "$build/gemm_verify" "--load=$out/libhead.so" || (($? != 1)) || wrong=1
else
  choose_device
  build_base_library
fi
measure "$out/results.json"
if [[ ${bench_flags[*]} != *--against=* ]]; then
  echo "The base has none of these kernels, so they were verified and measured, and not compared." |
    tee "$out/summary.md"
  exit "$wrong"
fi
judge --paired
