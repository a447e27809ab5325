#!/usr/bin/env bash
# The ways in which gemm is used from outside its checkout: the archive, moved elsewhere, with
# gemm_try and find_package; and FetchContent and pip, from the checkout's last commit.
# shellcheck source=ci/tests/harness.sh
source "$(dirname "$0")/harness.sh"

expect 0 cpack --config "$build/CPackConfig.cmake" -B archive
tar -xzf archive/gemm-*.tar.gz
mv gemm-* moved
rm -r archive
PATH=$PWD/moved/bin:$PATH
for program in gemm_{bench,verify,tune,gate,try,compare}; do
  expect 0 "$program" --version
  expect 0 "$program" --help
  printed Examples
done
written moved/lib/libgemm.so.1
written moved/share/gemm/suites/standard.csv
expect 1 grep -rlF -e "$root/" -e "$build/" moved/lib/cmake

cp -r moved/share/gemm/examples .
cp "$root/ci/tests/host_kernel.cpp" mine.cu
expect 0 gemm_try mine.cu --benchmark_out=mine.json
printed timed
written mine.json
TEST_WRONG=1 expect 1 gemm_bench --load=libmine.so --kernels=loaded --shapes=8x8x8
echo 'not C++' >broken.cu
expect 2 gemm_try broken.cu --pack=libmine.so
written libmine.so

git init -q mine
cp mine.cu mine
(
  cd mine
  use_test_clock
  commit kernel
  sed -i 's/usual_microseconds = 500/usual_microseconds = 525/' mine.cu
  commit slower
  expect 0 gemm_compare --bisect HEAD^ HEAD --source=mine.cu --shapes=8x8x8 --explain
  printed "first slower commit is $(git rev-parse HEAD)"
  written .git/gemm/results/explanation.md
)

# build_examples FOLDER CMAKE_ARGUMENT...
build_examples() {
  expect 0 cmake -S examples -B "$@"
  expect 0 cmake --build "$1" --parallel "$(nproc)"
  expect 0 ctest --test-dir "$1" --no-tests=error
  expect 0 gemm_bench "--load=$1/libmy_sgemm.so" --benchmark_list_tests
  printed f32/my_sgemm/
}

build_examples found "-DCMAKE_PREFIX_PATH=$PWD/moved"
# Without a GPU the examples only link, so the slow kernel families are left out.
families=()
find_gpu 0 || families=(-DGEMM_KERNEL_FAMILIES=reference)
build_examples fetched "-DGEMM_GIT_URL=file://$root" "-DGEMM_GIT_TAG=$(git -C "$root" rev-parse HEAD)" \
  -DGEMM_PARTS=kernels "${families[@]}"

set_up_python || die "pip needs Python"
expect 0 python3 -m venv environment
expect 0 environment/bin/pip install "git+file://$root" "${families[@]/#-D/--config-settings=cmake.define.}"
rm -r moved
unset VIRTUAL_ENV CONDA_PREFIX
for program in gemm_{bench,verify,tune,gate,try,compare}; do expect 0 "environment/bin/$program" --version; done
cat >mine.py <<'END'
import gemm_suite
mine = gemm_suite.kernel("in_python", types="f32", device="cpu")(lambda a, b: a @ b)
END
expect 0 environment/bin/gemm_try mine.py mine.cu --shapes=8x8x8
printed '2 measured'
expect 0 environment/bin/python -c 'import gemm_suite, mine; gemm_suite.verify(mine.mine, quick=True)'
expect 0 ls environment/lib/python3*/site-packages/gemm_suite/py.typed
echo "The archive, find_package, FetchContent and pip all work"
