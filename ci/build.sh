#!/usr/bin/env bash
# Usage: ci/build.sh [--install=FOLDER]
# Sets the machine up and builds everything, without running it.
#   --install=FOLDER  also install the programs, library, headers and CMake package there
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

prefix=''
for argument; do
  case $argument in
    -h | --help) usage && exit ;;
    --install=?*) prefix=${argument#*=} ;;
    *) die "unknown argument $argument; see --help" ;;
  esac
done

build_project all
if [[ $prefix ]]; then
  install_project "${prefix/#\~/$HOME}"
  say "Installed in $prefix; put its bin folder on PATH"
fi
