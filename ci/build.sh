#!/usr/bin/env bash
# Usage: ci/build.sh [--tile] [--install=FOLDER]
# Sets the machine up and builds everything, without running it.
#   --tile            also build the CUDA Tile pack, with nvcc 13.3 from PyPI
#   --install=FOLDER  also install the programs, library, headers and CMake package there
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

prefix='' tile=0
for argument; do
  case $argument in
    -h | --help) usage && exit ;;
    --tile) tile=1 ;;
    --install=?*) prefix=${argument#*=} ;;
    *) die "unknown argument $argument; see --help" ;;
  esac
done

if ((tile)); then
  toolkit=$(tile_toolkit)
  set_up_build
  configure "$root" "$build" "-DGEMM_TILE_NVCC=$toolkit/bin/nvcc"
fi
build_project all
if [[ $prefix ]]; then
  install_project "${prefix/#\~/$HOME}"
  say "Installed in $prefix; put its bin folder on PATH"
fi
