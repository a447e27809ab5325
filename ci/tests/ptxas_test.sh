#!/usr/bin/env bash
# check-ptxas.sh on what the real compiler says of kernels with planted faults.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"

check() { "$root/ci/check-ptxas.sh" allowed.txt "$CUDACXX" -cubin -arch=sm_90a -Xptxas=--verbose "$@"; }

cat >spills.cu <<'SOURCE'
__global__ void hoarder(volatile float* data) {
  float held[64];
  for (int i = 0; i < 64; ++i) held[i] = data[i];
  for (int i = 0; i < 64; ++i) data[63 - i] = held[i];
}
SOURCE
cat >serialized.cu <<'SOURCE'
__device__ void elsewhere(float* data);
__global__ void impatient(float* data, unsigned long long tile) {
  float a = data[0], b = data[1], c = data[2], d = data[3];
  asm volatile("wgmma.fence.sync.aligned;");
  for (int i = 0; i < 2; ++i) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3},%4,%4,1,1,1,0,0;"
                 : "+f"(a), "+f"(b), "+f"(c), "+f"(d) : "l"(tile));
    elsewhere(data);
  }
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  data[0] = a + b + c + d;
}
SOURCE

: >allowed.txt
expect 0 check spills.cu
expect 1 check spills.cu -maxrregcount=32
printed 'hoarder.* spills [0-9]+ bytes'
echo '4 hoarder' >allowed.txt
expect 1 check spills.cu -maxrregcount=32
echo '4096 hoarder' >allowed.txt
expect 0 check spills.cu -maxrregcount=32

expect 1 check serialized.cu -rdc=true
printed 'error: .*wgmma.*serialized'
expect 1 check no-such-file.cu
printed no-such-file
