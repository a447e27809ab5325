#!/usr/bin/env bash
# Each script's --help is its opening comment, and nothing else.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"

for script in bench build compare lint release selftest test; do
  expect 0 "$root/ci/$script.sh" --help
  printed "^Usage: ci/$script.sh"
  mv output help
  expect 1 grep -E '^shellcheck|^source ' help
done
