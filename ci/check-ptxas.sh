#!/usr/bin/env bash
# Usage: check-ptxas.sh ALLOWED_SPILLS NVCC_COMMAND...
# A compiler launcher that fails when `ptxas --verbose` reports a spill or serialized wgmma.
# Both cost speed silently, and neither needs a GPU to be seen.
set -uo pipefail

allowed=$1
shift
output=$("$@" 2>&1)
status=$?

awk -v allowed="$allowed" '
  function allowance(name,    pattern, most) {
    most = 0
    for (pattern in limits) if (name ~ pattern && limits[pattern] > most) most = limits[pattern]
    return most
  }
  function fail(message) { print "error: " message; failed = 1 }
  BEGIN { while ((getline < allowed) > 0) if (NF && $1 !~ /^#/) limits[$2] = $1 + 0 }
  /instructions are serialized/ { fail($0); next }
  /Compiling entry function/ { architecture = $NF }
  /Function properties for/ { function_name = $NF }
  /bytes spill stores/ {
    if ($5 > allowance(function_name)) {
      fail(function_name " spills " $5 " bytes on " architecture ". Use fewer registers, or allow it in " allowed)
    }
    next
  }
  /^ptxas info/ && !/Performance Loss/ { next }
  NF { print }
  END { exit failed }
' <<<"$output" | c++filt >&2 || exit 1
exit "$status"
