# One test for each file, run by the python3 on PATH. ci/test.sh provides one with NumPy and pytest.
file(GLOB tests CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS tests)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "_test$" "" name "Python.${name}")
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${file}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
    ENVIRONMENT "PYTHONPATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python")
endforeach()
# It expects short launches to look short, which they do not while other tests share the GPU.
set_tests_properties(Python.gpu PROPERTIES RUN_SERIAL ON)
