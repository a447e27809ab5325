# These programs link the library's kernels as its tests do, so they are built with those.
if(NOT TARGET gemm_linked)
  return()
endif()

add_executable(gemm_survey survey.cpp)
add_executable(gemm_describe describe.cpp log.cpp)
foreach(program IN ITEMS gemm_survey gemm_describe)
  target_link_libraries(${program} PRIVATE gemm_linked gemm_tune_search CLI11::CLI11 fmt::fmt)
  target_compile_options(${program} PRIVATE -O1)
endforeach()
target_link_libraries(gemm_describe PRIVATE nlohmann_json::nlohmann_json)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/fit.py" "${PROJECT_BINARY_DIR}/gemm_fit" SYMBOLIC)

if(TARGET gemm_simt AND TARGET gemm_tensor AND TARGET gemm_hopper)
  add_test(NAME Python.fit COMMAND "${PROJECT_SOURCE_DIR}/python/tests/run.sh"
                                   "${CMAKE_CURRENT_SOURCE_DIR}/tests/fit_test.py")
  set_tests_properties(Python.fit PROPERTIES SKIP_RETURN_CODE 77
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in " ENVIRONMENT "GEMM_BUILD_DIR=${PROJECT_BINARY_DIR}")
endif()
