#!/usr/bin/env bash
# Turns the action's inputs into a call of ci/compare.sh.
set -euo pipefail

out=$RUNNER_TEMP/gemm-results
mapfile -t sources < <(sed -n 's/^./--source=&/p' <<<"$INPUT_SOURCES")
mapfile -t flags < <(sed '/^$/d' <<<"$INPUT_FLAGS")
flags+=(${INPUT_BUILD:+"--build=$INPUT_BUILD"} ${INPUT_BASE_PYTHON:+"--base-python=$INPUT_BASE_PYTHON"})
[[ ${INPUT_REQUIRE_GPU:-} == false ]] || flags+=(--require-gpu)
if ((${#sources[@]} == 0)); then
  echo "::error::The input 'sources' must name a .cu or .py file"
  exit 2
fi

if [[ $INPUT_INSTALLED ]]; then
  export GEMM_BUILD_DIR=$INPUT_INSTALLED/bin GEMM_SKIP_BUILD=1
else
  # Of the project's own kernels only cuBLAS is needed, which spares most of the build.
  export GEMM_BUILD_DIR=$RUNNER_TEMP/gemm-build
  export GEMM_CMAKE_ARGS="-DGEMM_KERNEL_FAMILIES=reference -DGEMM_BUILD_TESTS=OFF"
fi

rm -rf "$out"
status=0
"$(dirname "$0")/../../../ci/compare.sh" "$INPUT_BASE" "--out=$out" "${sources[@]}" "${flags[@]}" ||
  status=$?
if [[ -f $out/summary.md ]]; then cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
exit "$status"
