#!/usr/bin/env bash
# Usage: ci/test.sh [--require-gpu] [CTEST_FLAG...]
# Sets the machine up, builds, and runs every test. Without a GPU, those that need one are skipped.
#   --require-gpu  fail if there is no GPU
# Example: ci/test.sh -R Gate
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

flags=() require_gpu=0
for argument; do
  case $argument in
    -h | --help) usage && exit ;;
    --require-gpu) require_gpu=1 ;;
    *) flags+=("$argument") ;;
  esac
done

build_project all
[[ ${GEMM_SKIP_BUILD:-0} != 0 ]] || set_up_python || say "Without NumPy and pytest, the tests of Python kernels are skipped"
# Tests that time things or fill the card's memory cannot share a GPU.
jobs=1
if ! find_gpu "$require_gpu"; then
  say "There is no GPU here: the tests that need one will be skipped"
  jobs=$(nproc)
fi
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$jobs" "${flags[@]}"
