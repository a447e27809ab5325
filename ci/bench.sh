#!/usr/bin/env bash
# Usage: ci/bench.sh [FLAG...] [GEMM_BENCH_FLAG...]
# Builds, verifies and measures the suite, and judges it against this GPU model's baseline. Suspects
# are measured again. Against another card's baseline, cases that changed or are noisy are paired
# with the baseline's commit. Without a baseline for the device, it records a local one and only reports.
#   --baselines=FOLDER   your own baselines
#   --accept[=RUNS]      store that many runs (default 5) as the baseline, and judge nothing
#   --allow-noisy        with --accept: store cases that are too noisy as well
#   --subset             do not miss the baseline's cases that the run leaves out
#   --source=FILE, --nvcc=FLAG, --build=COMMAND, --verify=quick|full, --require-gpu, --out=FOLDER,
#   --shard=I/N, --merge=FOLDER, --threshold=PERCENT, --policy=FILE, --report-only  as for ci/compare.sh
# Exit codes: 0 pass; 1 slower, wrong or missing; 2 could not run; 3 too noisy or not paired; 4 no GPU.
# Examples:
#   ci/bench.sh --benchmark_filter=warptile
#   ci/bench.sh --baselines=baselines --source=my_sgemm.cu --accept
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

# Without a GPU it runs no kernel but the host's, so it builds no others, unless they are named or
# the build folder has them already.
if [[ ! -e /dev/nvidiactl && ! -e /dev/dxg && " $*" != *\ --@(benchmark_filter|kernels)=* ]] &&
  { [[ ! -f $build/CMakeCache.txt ]] || grep -qx 'GEMM_HOST_RUN:BOOL=ON' "$build/CMakeCache.txt"; }; then
  export GEMM_HOST_RUN=ON
fi
build_gemm_compare "$@"
exec "$build/gemm_compare" "--checkout=$root" --baselines "$@"
