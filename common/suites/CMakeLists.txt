# Each CSV file here is a built-in suite: compiled into the programs, and installed as an example.
file(GLOB suite_files CONFIGURE_DEPENDS *.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suite_files})
set(GEMM_SUITE_ENTRIES "")
foreach(suite_file IN LISTS suite_files)
  cmake_path(GET suite_file STEM name)
  file(READ "${suite_file}" text)
  string(APPEND GEMM_SUITE_ENTRIES "\n      {\"${name}\", R\"csv(${text})csv\"},")
endforeach()
configure_file(builtin.cpp.in builtin.cpp @ONLY)

add_library(gemm_suites STATIC
  cases.cpp columns.cpp cublas_log.cpp names.cpp passed_over.cpp records.cpp row.cpp shape.cpp
  shapes_flag.cpp source.cpp table.cpp text.cpp tunable_op.cpp types.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp")
target_include_directories(gemm_suites PUBLIC ..)
target_link_libraries(gemm_suites PUBLIC gemm_host gemm_plumbing PRIVATE fmt::fmt gemm_csv)
target_compile_options(gemm_suites PRIVATE -O1)
gemm_precompile(gemm_suites <fmt/format.h>)

if(GEMM_BUILD_TESTS)
  gemm_add_test(gemm_suites_test
    SOURCES tests/cases_test.cpp tests/files_test.cpp tests/log_test.cpp tests/tools_test.cpp
    LIBRARIES gemm_suites)
  target_compile_definitions(gemm_suites_test PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/tests"
    BASELINES_FOLDER="${PROJECT_SOURCE_DIR}/baselines")
endif()
