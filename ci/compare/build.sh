#!/usr/bin/env bash
# What gemm_compare has built: `project TARGET...`, `install PREFIX` or `library SOURCE FOLDER`.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/../common.sh"

# With the settings of the checkout's own build.
build_library() {
  local settings=()
  if [[ -f $build/CMakeCache.txt ]]; then
    mapfile -t settings < <(sed -nE \
      's/^(GEMM_CUDA_ARCHITECTURES|GEMM_KERNEL_FAMILIES|GEMM_HOST_RUN|CMAKE_BUILD_TYPE|CMAKE_CUDA_(COMPILER|FLAGS)):/-D&/p' \
      "$build/CMakeCache.txt")
  fi
  # Another commit's defaults must not linger. Objects whose commands are the same are kept.
  rm -f "$2/CMakeCache.txt"
  configure "$1" "$2" "${settings[@]}" -DGEMM_PARTS=kernels -DGEMM_BUILD_TESTS=OFF
  # As in cmake/GemmChecks.cmake, for commits older than that.
  CCACHE_DEPEND=1 compile "$2" gemm
}

case $1 in
  project) build_project "${@:2}" ;;
  install) install_project "$2" ;;
  library) build_library "$2" "$3" ;;
esac
