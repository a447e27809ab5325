# gemm_compare, which ci/bench.sh and ci/compare.sh call. It runs the other programs, and needs no CUDA.
add_library(gemm_compare_core STATIC
  bench.cpp bisect.cpp checkout.cpp options.cpp process.cpp repository.cpp search.cpp settler.cpp
  settling.cpp sides.cpp verdicts.cpp with_baseline.cpp with_commit.cpp workshop.cpp)
target_include_directories(gemm_compare_core PUBLIC .)
target_link_libraries(gemm_compare_core PUBLIC gemm_gate_core)
# It spends its time waiting.
target_compile_options(gemm_compare_core PRIVATE -O0)
gemm_precompile(gemm_compare_core <fmt/format.h>)

set(manual "")
foreach(script IN ITEMS compare.sh bench.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "../${script}")
  file(READ "../${script}" text)
  string(REGEX REPLACE "^[^\n]*(\n.*\n)# shellcheck source.*" "\\1" text "${text}")
  string(REGEX REPLACE "\n# ?" "\n" text "${text}")
  string(APPEND manual "${text}")
endforeach()
string(REPLACE "ci/compare.sh" "gemm_compare" manual "${manual}")
string(REGEX REPLACE "ci/bench.sh( --baselines=[^ ]*)?" "gemm_compare --baselines=FOLDER" manual "${manual}")
string(REPLACE "build/results" ".git/gemm/results" manual "${manual}")
string(SUBSTRING "${manual}" 1 -1 manual)
configure_file(manual.hpp.in manual.hpp @ONLY)

add_executable(gemm_compare main.cpp)
target_include_directories(gemm_compare PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(gemm_compare PRIVATE gemm_compare_core)

gemm_add_test(gemm_compare_tests
  SOURCES tests/checkout_test.cpp tests/options_test.cpp tests/search_test.cpp tests/settling_test.cpp
          tests/verdicts_test.cpp
  LIBRARIES gemm_compare_core)
