#!/usr/bin/env bash
# Usage: ci/release.sh [TAG]
# Builds the archive and the wheel into dist/ of the build folder. A TAG must be v<the version>.
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

[[ ${1:-} != @(-h|--help) ]] || { usage && exit; }
version=$(sed -nE 's/^project\(gemm VERSION ([0-9.]+).*/\1/p' "$root/CMakeLists.txt")
[[ ${1:-v$version} == "v$version" ]] || die "the tag is $1, but CMakeLists.txt has the version $version"

build_project all
rm -rf "$build/dist"
cpack --config "$build/CPackConfig.cmake" -B "$build/dist" >&2 || die "packing the archive failed"
rm -rf "$build/dist/_CPack_Packages"
python=$(pip_packages wheel pip) || die "the wheel needs Python with pip"
CMAKE_ARGS=${GEMM_CMAKE_ARGS:-} "$python/bin/pip" wheel --no-deps "--wheel-dir=$build/dist" "$root" >&2 ||
  die "building the wheel failed"
ls "$build"/dist/*
