#!/usr/bin/env bash
# A mock of Nsight Compute 2025.3. It runs the program, and prints the lines of $MOCK_NCU_BASE or
# $MOCK_NCU_HEAD as launches. $MOCK_NCU_ERROR makes it fail.
echo "$*" >>"$MOCK_LOG"
[[ $* == *'--clock-control none'* ]] || exit 9
echo '==PROF== Connected to process 7 (gemm_bench)'
if [[ ${MOCK_NCU_ERROR:-} ]]; then echo "==ERROR== $MOCK_NCU_ERROR" && exit 1; fi
while [[ $1 != --nvtx-include ]]; do shift; done
"${@:3}" || exit
echo '==PROF== Disconnected from process 7'
echo '"ID","Kernel Name","Block Size","gpu__time_duration.sum","launch__func_cache_config","launch__registers_per_thread","smsp__inst_executed.sum","smsp__sass_inst_executed_op_local_ld.sum","lts__t_sector_hit_rate.pct"'
echo '"","","","ns","","register/thread","inst","inst","%"'
if [[ $* == *base* ]]; then launches=${MOCK_NCU_BASE:-}; else launches=${MOCK_NCU_HEAD:-}; fi
while read -r name time registers instructions spills hits; do
  echo "\"0\",\"$name\",\"(32, 1, 1)\",\"$time\",\"CachePreferNone\",\"$registers\",\"$instructions\",\"$spills\",\"$hits\""
done <<<"${launches:-kernel 1 1 1 1 1}"
