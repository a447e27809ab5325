#!/usr/bin/env bash
# Usage: ci/lint.sh [FILE...]
# Checks the files (default: all that git does not ignore) with clang-format, clang-tidy, shellcheck,
# actionlint, ruff and mypy, installing those it needs. It builds nothing.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || { usage && exit; }

if (($#)); then
  files=$(realpath -e --relative-to="$root" -- "$@") || die "no such file"
  cd "$root"
else
  cd "$root"
  files=$(git ls-files --cached --others --exclude-standard --deduplicate | grep -vxFf <(git ls-files --deleted))
fi

# tidy_flags FILE: the build's definitions and include folders, in a form that clang takes. Its
# compile command will not do, since clang does not know nvcc's flags.
tidy_flags() {
  jq -r --arg file "$root/$1" 'first(.[] | select(.file == $file) | .command)' "$build/compile_commands.json" |
    xargs -r printf '%s\n' | awk '/^-(D|I|isystem$)/ || last == "-isystem" { print } sub(/^-isystem=/, "-isystem") { print } { last = $0 }'
  printf '%s\n' "-I$root/kernels/include" "-I$root/kernels" -isystem "$cuda_include" -isystem "$cuda_include/cccl"
  case $1 in
    *.c) echo -std=c11 ;;
    *.cpp) echo -std=c++17 ;;
    # The device pass parses host code too, and only it sees what __CUDA_ARCH__ guards.
    *.cu) printf '%s\n' -std=c++17 -xcuda --cuda-device-only --cuda-gpu-arch=sm_90a \
      "--cuda-path=$cuda_root" -nocudalib -Wno-unknown-cuda-version -Xclang -target-sdk-version=13.0 ;;
  esac
  if [[ $1 == kernels/cutlass/* ]]; then
    # CUTLASS offers its Hopper kernels only to a compiler that states nvcc's version.
    printf '%s\n' -isystem "$cutlass_include" -D__CUDACC_VER_MAJOR__=13 -D__CUDACC_VER_MINOR__=0
  elif [[ $1 == kernels/tile/*.cu ]]; then
    # clang knows no tile code, but can read it as device code.
    printf '%s\n' -std=c++20 -idirafter "$tile_include" -D__tile__=__device__ -D__tile_global__=__global__ -D__tile_builtin__=
  fi
}

tidy_one() {
  local flags output
  mapfile -t flags < <(tidy_flags "$1")
  output=$("$clang_tidy" --quiet "$root/$1" -- "${flags[@]}" 2>&1) || { echo "$output" && return 1; }
}

check_tidy() {
  if [[ ${GEMM_SKIP_BUILD:-0} == 0 ]]; then
    set_up_build
    configure "$root" "$build"
  fi
  [[ -f $build/compile_commands.json ]] || die "$build is not a configured build folder"
  clang_tidy=$(tool clang-tidy-22 clang-tools=22 clang-tidy)
  cuda_include=$(nvcc --dryrun -c -x cu /dev/null 2>&1 | sed -nE 's/^#\$ INCLUDES="-I([^"]*)".*/\1/p')
  cuda_include=$(realpath "$cuda_include")
  cuda_root=$(dirname "$cuda_include")
  if [[ $* == *kernels/cutlass/* ]]; then
    cutlass_include=${CUTLASS_ROOT:-$(conda_package cutlass=4.3)}/include ||
      die "CUTLASS is missing: set CUTLASS_ROOT, or install a conda client to get it with"
  fi
  if [[ $* == *kernels/tile/* ]]; then tile_include=$(tile_toolkit)/include; fi
  export root build clang_tidy cuda_include cuda_root cutlass_include tile_include
  export -f tidy_flags tidy_one
  # shellcheck disable=SC2016
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy_one "$1"' _
}

check_format() { "$(tool clang-format-22 clang-tools=22 clang-format)" --dry-run --Werror "$@"; }
check_shell() { "$(tool shellcheck shellcheck)" --external-sources "$@"; }
check_workflows() { "$(tool actionlint actionlint)" "$@"; }

check_python() {
  local ruff sources
  ruff=$(tool ruff ruff)
  "$ruff" check --no-cache "$@"
  "$ruff" format --no-cache --diff "$@"
  mapfile -t sources < <(printf '%s\n' "$@" | grep -vE '/tests/|_test\.py$')
  ((${#sources[@]})) || return 0
  MYPYPATH=python "$(tool mypy mypy)" --strict --ignore-missing-imports --cache-dir=/dev/null "${sources[@]}"
}

# check NAME PATTERN: runs check_NAME on the files that match, and goes on if it fails.
failed=()
check() {
  local matching
  mapfile -t matching < <(grep -E "$2" <<<"$files")
  ((${#matching[@]})) || return 0
  say "Checking $1: ${#matching[@]} files"
  # In the background, since `set -e` does not apply inside a condition.
  "check_$1" "${matching[@]}" &
  wait $! || failed+=("$1")
}

apt_install jq shellcheck clang-format-22 clang-tidy-22 || true
check format '\.(c|h|cpp|hpp|cu|cuh)$'
check shell '\.sh$|^\.ci/run$'
check workflows '^\.github/workflows/.*\.yml$'
check python '\.py$'
check tidy '\.(c|cpp|cu)$'

if ((${#failed[@]})); then
  say "Failed: ${failed[*]}"
  exit 1
fi
say "All checks passed"
