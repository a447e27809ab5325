#!/usr/bin/env bash
# Runs pytest, or exits with the code for a skipped test.
export PYTHONDONTWRITEBYTECODE=1
python3 -c 'import numpy, pytest' || exit 77
exec python3 -m pytest -q -rs -p no:cacheprovider "$@"
