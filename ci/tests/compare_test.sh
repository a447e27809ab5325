#!/usr/bin/env bash
# compare.sh on a user's repository: the two sides must really be built from different code.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"

compare() { "$root/ci/compare.sh" "$1" --source=kernel.cpp --shapes=8x8x8 --threshold=100 --out=../out; }
commit() { git add . && git -c user.name=test -c user.email=test@example.com commit -q --no-gpg-sign --allow-empty -m "$1"; }

git init -q
commit empty
mkdir src && cd src
cp "$root/ci/tests/host_kernel.cpp" kernel.cpp
expect 2 compare no-such-commit
expect 0 compare HEAD
printed 'not compared'

commit kernel
expect 0 compare HEAD
sed -i 's/usual_microseconds = 500/usual_microseconds = 2000/' kernel.cpp
expect 1 compare HEAD
printed slower
