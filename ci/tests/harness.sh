# shellcheck shell=bash
# What the tests of the scripts share. Each runs in an empty folder whose name holds a space.
# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

scratch=$(mktemp -d --suffix=' test')
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
export GEMM_BUILD_DIR=$build GEMM_SKIP_BUILD=1

fail() {
  cat "$scratch/output" >&2
  echo "FAILED at line ${BASH_LINENO[1]}: $*" >&2
  exit 1
}

# expect STATUS COMMAND...
expect() {
  local status=0
  "${@:2}" &>"$scratch/output" || status=$?
  ((status == $1)) || fail "${*:2} exited with $status, not $1"
}

printed() { grep -qE -- "$1" "$scratch/output" || fail "the output lacks $1"; }
written() { [[ -s $1 ]] || fail "$1 was not written"; }
