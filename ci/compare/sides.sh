# shellcheck shell=bash disable=SC2034,SC2154
# Builds the two sides of a comparison, head and base: packs of the user's .cu files, links to a
# Python file, or libgemm.so. Part of compare.sh, whose variables it shares.

in_python() { [[ ${sources[0]:-} == *.py ]]; }

find_repository() {
  local source
  repository=$root
  if ((installed || ${#sources[@]})); then
    repository=$(git rev-parse --show-toplevel) || die "the current folder must be in a git repository"
  fi
  for source in "${sources[@]}"; do
    [[ $(realpath -m "$source") == "$repository"/* ]] || die "$source is outside $repository"
  done
  ((${#sources[@]})) || [[ -f $repository/kernels/include/gemm/pack.h ]] ||
    die "$repository is not a checkout of gemm; name your kernels with --source=FILE"
}

# An installation keeps what it makes where it dirties neither itself nor the working tree.
own_folder() {
  if ((!installed)); then echo "$build" && return; fi
  local folder
  folder=$(git rev-parse --absolute-git-dir) || die "the current folder must be in a git repository"
  echo "$folder/gemm"
}

default_out() {
  local folder
  folder=$(own_folder) && echo "$folder/results"
}

# Sets head_pack and base_pack, the files that are measured, and the flags that select the head.
prepare_sides() {
  prepare_out
  if ((!${#sources[@]})); then
    prepare_libraries
  else
    if in_python; then prepare_python; else prepare_packs; fi
    ((selected)) || bench_flags+=(--suite=ladder)
    [[ " ${bench_flags[*]}" == *" --kernels="* ]] || bench_flags+=(--kernels=loaded)
    bench_flags+=("--load=$head_pack") selected=1
  fi
  choose_device
}

# work_in FOLDER: takes it for this comparison alone.
work_in() {
  local lock
  work=$1
  mkdir -p "$work" || die "cannot create $work"
  exec {lock}>"$work/lock"
  flock --nonblock "$lock" || die "another comparison is using $work"
}

prepare_packs() {
  work=$scratch try=$build/gemm_try
  if [[ ! -x $try ]]; then
    install_project "$build/installed"
    try=$build/installed/bin/gemm_try
  fi
  head_pack=$(realpath -- "$out")/libhead.so
  base_pack=${head_pack%/*}/libbase.so
}

# A Python file runs among its commit's other files, so each commit keeps its export. They lie
# inside the repository, by which gemm_suite knows a module that both sides would share.
prepare_python() {
  work_in "$(git rev-parse --absolute-git-dir)/gemm/python"
  rm -rf "$work/commits"
  head_pack=$(realpath -- "$out")/head.py
  base_pack=${head_pack%/*}/base.py
}

# gemm_bench takes the libgemm.so that lies beside it, so each side gets a copy of the program.
prepare_libraries() {
  local side
  work_in "$(own_folder)/compare"
  mkdir -p "$work"/{head,base}
  for side in head base; do cp --remove-destination "$build/gemm_bench" "$work/$side"; done
  # An installed program looks there for its own libraries.
  ln -sfn "$build/../lib" "$work/lib"
  head_pack=$work/head/libgemm.so base_pack=$work/base/libgemm.so
  if ((installed || bisect)); then bench=$work/head/gemm_bench; fi
}

# build_library SOURCE FOLDER FILE, with the settings of the checkout's own build.
build_library() {
  local settings=()
  if [[ -f $build/CMakeCache.txt ]]; then
    mapfile -t settings < <(sed -nE \
      's/^(GEMM_CUDA_ARCHITECTURES|GEMM_KERNEL_FAMILIES|CMAKE_BUILD_TYPE|CMAKE_CUDA_FLAGS):/-D&/p' \
      "$build/CMakeCache.txt")
  fi
  # Another commit's defaults must not linger. Objects whose commands are the same are kept.
  rm -f "$2/CMakeCache.txt"
  configure "$1" "$2" "${settings[@]}" -DGEMM_PARTS=kernels -DGEMM_BUILD_TESTS=OFF
  # As in cmake/GemmChecks.cmake, for commits older than that.
  CCACHE_DEPEND=1 compile "$2" gemm
  cp --remove-destination "$2/libgemm.so" "$3" || die "cannot write $3"
}

# build_pack FILE SOURCE...
build_pack() {
  if in_python; then
    ln -sfT "$PWD/$2" "$1" || die "cannot write $1"
  else
    "$try" "${@:2}" "${nvcc_flags[@]}" --build-only "--pack=$1"
  fi
}

# A failed test reaches the reports through verify.xml. gemm_bench checks what it times, so a kernel
# that gemm_verify could not test goes on.
verify_head() {
  local flags=("--load=$head_pack" "--gtest_output=xml:$out/verify.xml") status=0
  # An autotuner may tune again for each of the full run's hundreds of shapes.
  if in_python; then : "${verification:=quick}"; fi
  [[ $verification != quick ]] || flags+=(--quick)
  "$build/gemm_verify" "${flags[@]}" || status=$?
  case $status in
    0) ;;
    1) wrong=1 ;;
    2 | 4) unverified=1 ;;
    *) die "gemm_verify was cut off, with the exit code $status" ;;
  esac
  ((wrong)) || rm -f -- "$out/verify.xml"
}

build_working_tree() {
  if ((${#sources[@]})); then
    build_pack "$head_pack" "${sources[@]}"
    verify_head
  elif ((installed)); then
    say "Building the working tree"
    build_library "$repository" "$work/build-head" "$head_pack"
  fi
}

# Prints those of the sources that a commit has, each ended by a NUL.
sources_in() {
  local source
  for source in "${sources[@]}"; do
    if git cat-file -e "$1:$source" 2>/dev/null; then printf '%s\0' "$source"; fi
  done
}

has_kernels() { ((!${#sources[@]} || $(sources_in "$1" | wc -c))); }

# The change that first registers a kernel has a base with its file, and nothing to compare.
registers_kernels() {
  ((!${#sources[@]})) ||
    [[ $("$build/gemm_verify" "--load=$1" --gtest_list_tests 2>&1) != *"$1 registers no kernel"* ]]
}

# Through an index of its own, git leaves the user's alone, and rewrites only the files that differ
# from the last commit exported, so that only those are compiled again.
export_commit() {
  mkdir -p "$work/source"
  GIT_INDEX_FILE=$work/index git -C "$repository" "--work-tree=$work/source" -c core.fsmonitor= \
    -c core.hooksPath=/dev/null -c core.sparseCheckout=false -c core.splitIndex=false \
    read-tree --reset -u --no-recurse-submodules "$1" || die "cannot export the commit $1"
}

# build_commit COMMIT FILE
build_commit() {
  local present here work=$work
  has_kernels "$1" || die "the commit $1 has none of the sources"
  if in_python; then work=$work/commits/$1; fi
  export_commit "$1"
  if ((${#sources[@]})); then
    mapfile -d '' present < <(sources_in "$1")
    here=$work/source/$(git rev-parse --show-prefix)
    mkdir -p "$here"
    (cd "$here" && build_pack "$2" "${present[@]}")
  else
    build_library "$work/source" "$work/build" "$2"
  fi
}
