# What the programs share. Nothing here depends on verify/, bench/, python/ or ci/.
add_subdirectory(plumbing)
if(GEMM_PARTS MATCHES "verify|bench")
  add_subdirectory(isolation)
  add_subdirectory(suites)
endif()
