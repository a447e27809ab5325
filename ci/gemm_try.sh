#!/usr/bin/env bash
# Usage: gemm_try FILE... [--pack=FILE] [--nvcc=FLAG]... [--build-only] [GEMM_BENCH_FLAG...]
# Verifies the kernels of .cu and .py files, and times them beside cuBLAS. The .cu files are first
# compiled into one pack.
#   --pack=FILE   where the pack goes (default: lib<first file's name>.so in this folder)
#   --nvcc=FLAG   one more flag for nvcc, such as --nvcc=-Iinclude
#   --build-only  stop once the pack is built and the .py files are imported
# Other flags go to gemm_bench; without --suite or --shapes, the sizes are 1024 and 4096 cubed.
# Exit codes are gemm_bench's; 2 if the files do not compile or import.
# Examples:
#   gemm_try my_sgemm.cu
#   gemm_try my_matmul.py
#   gemm_try my_sgemm.cu --shapes=512x512x512,4096x4096x4096 --benchmark_out=results.json
set -euo pipefail

self=$(realpath "$0")
prefix=${self%/*/*}

die() {
  printf 'gemm_try: %s\n' "$*" >&2
  exit 2
}

compile_pack() {
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  command -v nvcc >/dev/null || die "nvcc is missing: put the CUDA Toolkit's bin folder on PATH"

  local name=${sources[0]##*/}
  pack=${pack:-lib${name%.*}.so}
  [[ $pack == *.so ]] || die "--pack must name a .so file, not $pack"

  # shellcheck source=ci/gpu.sh
  source "$prefix/share/gemm/ci/gpu.sh"
  mapfile -d '' nvcc_flags < <(with_architectures "${nvcc_flags[@]}")

  # nvcc splits linker flags at spaces and commas, so it is given the installation by a plain name.
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  ln -s "$prefix" "$scratch/gemm"
  local lib=$scratch/gemm/lib record

  # The pack records how it was built. The seed and the layout give the same code the same hash.
  nvcc_flags=(-std=c++17 -O3 -lineinfo --frandom-seed=1 "${nvcc_flags[@]}")
  record=$(<"$lib/cmake/gemm/pack_record.cpp.in")
  printf '%s\n' "${record%@flags@*}" "${nvcc_flags[@]}" "${record#*@flags@}" >"$scratch/gemm_record.cpp"
  [[ ${nvcc_flags[*]} == *-fuse-ld=@(gold|mold)* ]] || nvcc_flags+=("-Xlinker=-T,$lib/cmake/gemm/pack.ld")

  echo "Compiling $pack" >&2
  nvcc -shared --threads=0 -Xcompiler=-fPIC,-fvisibility=hidden \
    "-I$scratch/gemm/include" "${sources[@]}" "$scratch/gemm_record.cpp" -o "$scratch/pack.so" \
    "-Xlinker=--whole-archive,$lib/libgemm_sdk.a,--no-whole-archive,$lib/libgemm_host.a" \
    "-Xlinker=--version-script=$lib/cmake/gemm/pack.map,--no-undefined" "${nvcc_flags[@]}" ||
    die "the kernel did not compile"
  mv -T -- "$scratch/pack.so" "$pack" || die "cannot write $pack"
}

sources=() loads=() nvcc_flags=() bench_flags=() pack='' build_only=0
for argument; do
  case $argument in
    -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$self" && exit ;;
    --version) exec "$prefix/bin/gemm_bench" --version ;;
    --pack=*) pack=${argument#*=} ;;
    --nvcc=*) nvcc_flags+=("${argument#*=}") ;;
    --build-only) build_only=1 ;;
    -*) bench_flags+=("$argument") ;;
    *)
      [[ -f $argument ]] || die "there is no file $argument (a flag's value follows an =)"
      [[ $argument != *.ipynb ]] || die "$argument is a notebook: save its kernel as a .py file"
      if [[ $argument == *.py ]]; then loads+=("--load=$argument"); else sources+=("$argument"); fi
      ;;
  esac
done
((${#sources[@]} + ${#loads[@]})) || die "name a .cu or .py file; --help has examples"
((${#sources[@]} || !(${#nvcc_flags[@]} + ${#pack}))) || die "--pack and --nvcc are for .cu files"
[[ -f $prefix/lib/libgemm_sdk.a ]] || die "this runs from an installed gemm: ci/build.sh --install=FOLDER"

if ((build_only && ${#loads[@]})); then
  "$prefix/bin/gemm_bench" "${loads[@]}" --kernels=loaded --benchmark_list_tests >/dev/null
fi
if ((${#sources[@]})); then
  compile_pack
  loads+=("--load=$pack")
fi
[[ " ${bench_flags[*]}" == *" --kernels="* ]] || bench_flags+=(--kernels=loaded)
[[ " ${bench_flags[*]}" == *\ --@(suite|shapes)=* ]] || bench_flags+=(--suite=ladder)
((build_only)) || "$prefix/bin/gemm_bench" "${loads[@]}" "${bench_flags[@]}"
