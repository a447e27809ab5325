# shellcheck shell=bash
# What every script in this folder shares: folders, messages, set-up and the build.
#   GEMM_BUILD_DIR     the build folder (default: build/ in the checkout)
#   GEMM_SKIP_BUILD=1  use the programs in that folder as they are; install and build nothing
#   GEMM_CMAKE_ARGS    more arguments for configuring, separated by spaces
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${GEMM_BUILD_DIR:-$root/build}")

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# Prints the running script's opening comment, which is its manual.
usage() { sed -n '/^# shellcheck/d; 2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# shellcheck source=ci/gpu.sh
source "$root/ci/gpu.sh"
# shellcheck source=ci/setup.sh
source "$root/ci/setup.sh"

# configure SOURCE FOLDER [CMAKE_ARGUMENT...]: for the GPUs present, or else the default ones.
configure() {
  local source=$1 folder=$2 arguments=() extra architectures
  shift 2
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    if have ninja; then arguments+=(-G Ninja); fi
    if have ccache; then arguments+=(-DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache); fi
    architectures=$(gpu_architectures | sed 's/$/-real/' | paste -sd';')
    arguments+=(${architectures:+"-DGEMM_CUDA_ARCHITECTURES=$architectures"})
  fi
  read -ra extra <<<"${GEMM_CMAKE_ARGS:-}"
  cmake -S "$source" -B "$folder" --log-level=WARNING "${arguments[@]}" "${extra[@]}" "$@" >&2 ||
    die "configuring $source failed"
}

# compile FOLDER [TARGET...]
compile() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}" >&2 ||
    die "building in $folder failed"
}

# build_project [TARGET...]: sets the machine up, then builds this checkout.
build_project() {
  if [[ ${GEMM_SKIP_BUILD:-0} != 0 ]]; then return; fi
  set_up_build
  say "Building in $build"
  configure "$root" "$build" "-DGEMM_HOST_RUN=${GEMM_HOST_RUN:-OFF}"
  compile "$build" "$@"
}

install_project() { cmake --install "$build" --prefix "$1" >/dev/null || die "installing in $1 failed"; }

# build_gemm_compare ARGUMENT...: it builds the rest itself, once it has read its arguments.
build_gemm_compare() {
  if [[ " $* " == *\ @(-h|--help)\ * ]]; then usage && exit; fi
  build_project gemm_compare
  [[ -x $build/gemm_compare ]] || die "$build/gemm_compare is missing; build it, or unset GEMM_SKIP_BUILD"
}

# find_gpu REQUIRED: asks gemm_bench, since a GPU that nvidia-smi lists may still be unusable.
# Without one it fails, or if REQUIRED is 1, exits with gemm_bench's code for that.
# A GPU that is there and cannot be used always ends the script, so that it never passes for none.
find_gpu() {
  local name
  [[ -x $build/gemm_bench ]] || die "$build/gemm_bench is missing; build it, or unset GEMM_SKIP_BUILD"
  name=$("$build/gemm_bench" --find-gpu) || exit
  [[ $name == none ]] || return 0
  (($1)) || return 1
  printf '%s: --require-gpu was given, and there is no usable GPU\n' "${0##*/}" >&2
  exit 4
}
