#!/usr/bin/env bash
# A mock. A pack's lines are "KERNEL MICROSECONDS [REGISTERS [noisy|wrong|FILE]]"; with FILE, the
# kernel is noisy in as many runs as that file has lines. $MOCK_LOG gets each case that is measured.
set -euo pipefail
head=${0%/*}/libgemm.so filter=. flags=''
for argument; do
  case $argument in
    --profile) [[ $* != *cublas* ]] && exit || exit 4 ;;
    --load=*) head=${argument#*=} flags+=" '$argument'" ;;
    --against=*) base=${argument#*=} flags+=" '$argument'" ;;
    --pair=*) flags+=" $argument" ;;
    --benchmark_filter=*) filter=${argument#*=} ;;
    --benchmark_out=*) exec >"${argument#*=}" ;;
  esac
done

printf '{"context": {"gemm_format_version": "1", "gpu_name": "mock", "gpu_capability": "9.0", "against": "base"},'
printf '"complete": true, "benchmarks": ['
comma='' status=0
while read -r kernel time registers state; do
  name=f32/$kernel/nn/8x8x8
  [[ $kernel != "#"* && $name =~ $filter ]] || continue
  echo "$name" >>"$MOCK_LOG"
  read -r _ base_time base_registers _ < <(awk -v kernel="$kernel" '$1 == kernel' "$base")
  if [[ -s $state ]]; then sed -i 1d "$state" && state=noisy; fi
  for percent in 100 20 500 40 250; do
    [[ $state == noisy ]] || percent=100
    printf '%s{"name": "%s", "run_name": "%s/iterations:1/manual_time", "run_type": "iteration", ' "$comma" "$name" "$name"
    if [[ $state == wrong ]]; then printf '"error_occurred": true, "error_message": "wrong", ' && status=1; fi
    printf '"real_time": %d, "time_unit": "us", "against_us": %d, "against_ratio": %de-4, ' \
      $((time * percent / 100)) "$base_time" $((100 * percent * time / base_time))
    printf '"registers": %d, "against_registers": %d, ' "${registers:-0}" "${base_registers:-0}"
    printf '"kernel": "%s", "against_kernel": "%s", "reproduce": "%s"}' "$kernel" "$kernel" "'$0' '--kernels=$kernel'$flags"
    comma=,
  done
done <"$head"
echo ']}'
exit "$status"
