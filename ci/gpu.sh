# shellcheck shell=bash
# Which architectures to compile for. Sourced by the scripts here and by the installed gemm_try.

# Prints those of the GPUs present, one a line, such as 86 or 90a; nothing without a GPU.
gpu_architectures() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    sed -nE 's/^([0-9]+)\.([0-9])$/\1\2/p' | sed 's/^90$/90a/' | sort -u || true
}
