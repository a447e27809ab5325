# `cmake --install` and the CPack archive. Everything is found relative to the programs, so the
# installed tree can be moved; only the CUDA Toolkit's libraries stay outside it.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gemm")
set(data_folder "${CMAKE_INSTALL_DATADIR}/gemm")
set(private_folder "${CMAKE_INSTALL_LIBDIR}/gemm")
set(cuda_libraries "")
if(NOT GEMM_WHEEL_TOOLKIT)  # which is gone after the build
  set(cuda_libraries "${CUDAToolkit_LIBRARY_DIR}")
endif()
if(GEMM_WHEEL)
  # Those that come with PyTorch, as seen from site-packages/gemm_suite/installation/{bin,lib}.
  list(PREPEND cuda_libraries "$ORIGIN/../../../nvidia/cu13/lib")
endif()

foreach(program IN ITEMS gemm_bench gemm_verify gemm_tune gemm_gate gemm_compare)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES
      INSTALL_RPATH "$ORIGIN/../${private_folder};${cuda_libraries}")
    install(TARGETS ${program} RUNTIME_DEPENDENCY_SET program_libraries)
    set(has_programs TRUE)
  endif()
  if(TARGET ${program}_code)
    string(REPLACE "$ORIGIN" "$ORIGIN/.." from_private_folder "${cuda_libraries}")
    set_target_properties(${program}_code PROPERTIES INSTALL_RPATH "$ORIGIN;${from_private_folder}")
    install(TARGETS ${program}_code RUNTIME_DEPENDENCY_SET program_libraries
            LIBRARY DESTINATION "${private_folder}")
  endif()
endforeach()
if(has_programs)
  # These differ in name and ABI from one distribution to the next, so the programs bring their own.
  install(RUNTIME_DEPENDENCY_SET program_libraries DESTINATION "${private_folder}"
          PRE_INCLUDE_REGEXES "^lib(benchmark|csv|fmt|gtest|gmock|pugixml|zstd)" PRE_EXCLUDE_REGEXES ".")
endif()

if(TARGET gemm)
  if(GEMM_WHEEL)
    # A wheel holds no links, so each further name would be a whole copy.
    set_property(TARGET gemm PROPERTY VERSION)
    set_property(TARGET gemm PROPERTY SOVERSION)
  endif()
  set_target_properties(gemm PROPERTIES INSTALL_RPATH "${cuda_libraries}")
  set_target_properties(gemm_host PROPERTIES EXPORT_NAME host)
  set_target_properties(gemm_sdk PROPERTIES EXPORT_NAME sdk)
  install(TARGETS gemm gemm_host gemm_sdk EXPORT gemmTargets)
  install(EXPORT gemmTargets NAMESPACE gemm:: DESTINATION "${package_folder}")
  install(DIRECTORY kernels/include/gemm TYPE INCLUDE)
  write_basic_package_version_file(gemmConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES cmake/gemmConfig.cmake cmake/GemmPack.cmake kernels/core/pack.map
                kernels/core/pack.ld kernels/core/pack_record.cpp.in
                "${PROJECT_BINARY_DIR}/gemmConfigVersion.cmake" DESTINATION "${package_folder}")
  install(DIRECTORY examples DESTINATION "${data_folder}")
endif()

if(TARGET gemm_bench)
  install(PROGRAMS ci/gemm_try.sh TYPE BIN RENAME gemm_try)
  install(FILES ci/gpu.sh DESTINATION "${data_folder}/ci")
  install(FILES ci/common.sh ci/setup.sh DESTINATION "${data_folder}/ci")
  install(FILES ci/compare/build.sh ci/compare/environment.sh DESTINATION "${data_folder}/ci/compare")
  install(DIRECTORY ci/explain DESTINATION "${data_folder}/ci" FILES_MATCHING PATTERN "*.py")
  file(GLOB suites CONFIGURE_DEPENDS common/suites/*.csv)
  install(FILES ${suites} DESTINATION "${data_folder}/suites")
endif()
if(TARGET gemm_python)
  install(TARGETS gemm_python LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  if(NOT GEMM_WHEEL)
    install(DIRECTORY python/gemm_suite DESTINATION "${CMAKE_INSTALL_LIBDIR}/python"
            PATTERN __pycache__ EXCLUDE)
  endif()
endif()
if(TARGET gemm_cutlass)
  install(TARGETS gemm_cutlass)
endif()
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "gemm-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
include(CPack)
