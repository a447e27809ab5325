# gemm_host: problems, tuning tables and the pack loader, for programs.
add_library(gemm_host STATIC core/device.cu core/formats.cpp core/gpu_status.cpp
                             core/kernel_loading.cpp core/loader.cpp core/operand_list.cpp
                             core/pack_types.cpp core/problem.cpp core/problem_name.cpp
                             core/tuning.cpp core/validate.cpp)
file(RELATIVE_PATH libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(gemm_host PRIVATE GEMM_LIBDIR_FROM_BINDIR="${libdir_from_bindir}")
target_include_directories(gemm_host
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  PRIVATE .)
target_compile_features(gemm_host PUBLIC cxx_std_17)
target_link_libraries(gemm_host PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})

# gemm_sdk: what turns a shared library of kernels into a pack, when linked whole.
add_library(gemm_sdk STATIC core/context.cpp core/epilogue_pass.cu core/execution.cpp
                            core/pack_entry.cpp core/plan_cache.cpp core/planner.cpp core/registry.cpp
                            core/workspace.cpp)
target_compile_definitions(gemm_sdk PRIVATE GEMM_VERSION="${PROJECT_VERSION}")
target_include_directories(gemm_sdk PRIVATE .)
target_link_libraries(gemm_sdk PUBLIC gemm_host)

# The tuning tables under baselines/ are compiled into the library.
file(GLOB tuning_tables CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/baselines/*/tuning.tsv")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tuning_tables})
set(GEMM_ADD_TABLES "")
foreach(table IN LISTS tuning_tables)
  file(READ "${table}" text)
  file(RELATIVE_PATH source "${PROJECT_SOURCE_DIR}" "${table}")
  string(APPEND GEMM_ADD_TABLES "  add_table(\"${source}\", R\"table(${text})table\");\n")
endforeach()
configure_file(core/builtin.cpp.in builtin.cpp @ONLY)

add_library(gemm SHARED core/api.cpp core/dispatch.cpp "${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp")
target_include_directories(gemm
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
  PRIVATE .)
target_link_libraries(gemm PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,gemm_sdk>" CUDA::cublas CUDA::cublasLt)
target_link_options(gemm PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core/pack.map"
                                 "LINKER:-Bsymbolic" "LINKER:--no-undefined")
set_target_properties(gemm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
# The seed keeps nvcc's process ID out of kernels' names, and so out of the hash of the code.
list(APPEND GEMM_KERNEL_CUDA_FLAGS --frandom-seed=1)
_gemm_record_build(gemm CUDA ${GEMM_KERNEL_CUDA_FLAGS})

# Each family is a folder of kernels; adding a file there adds its kernels.
foreach(family IN LISTS GEMM_KERNEL_SUPPORT GEMM_KERNEL_FAMILIES)
  file(GLOB sources CONFIGURE_DEPENDS ${family}/*.cu ${family}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_library(gemm_${family} OBJECT ${sources})
  target_include_directories(gemm_${family} PRIVATE .)
  target_link_libraries(gemm_${family} PRIVATE gemm_host)
  target_compile_options(gemm_${family} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${GEMM_KERNEL_CUDA_FLAGS}>")
  target_sources(gemm PRIVATE $<TARGET_OBJECTS:gemm_${family}>)
endforeach()
target_compile_options(gemm_cost PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(TARGET gemm_hopper)
  # Always built, so that other GPUs list these kernels and say why they cannot run them.
  set_target_properties(gemm_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
endif()

if(NOT GEMM_BUILD_TESTS)
  return()
endif()

# gemm_linked: the library's kernels as part of a program, for its tests and for gemm_fit.
add_library(gemm_linked OBJECT core/dispatch.cpp "${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp")
target_include_directories(gemm_linked PUBLIC .)
target_link_libraries(gemm_linked PUBLIC gemm_sdk CUDA::cublas CUDA::cublasLt)
set(test_folders core/tests)
foreach(family IN LISTS GEMM_KERNEL_SUPPORT GEMM_KERNEL_FAMILIES)
  list(APPEND test_folders ${family}/tests)
  target_sources(gemm_linked INTERFACE $<TARGET_OBJECTS:gemm_${family}>)
endforeach()
if(TARGET gemm_simt AND TARGET gemm_tensor)
  list(APPEND test_folders library_tests)
endif()
list(TRANSFORM test_folders APPEND /*_test.cpp OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
gemm_add_test(gemm_kernels_test SOURCES ${sources} core/tests/fake_gpu.cpp LIBRARIES gemm_linked)
target_link_options(gemm_kernels_test PRIVATE "LINKER:--allow-multiple-definition")
target_compile_definitions(gemm_kernels_test PRIVATE GEMM_KERNELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  GEMM_HAS_ALL_FAMILIES=$<AND:$<TARGET_EXISTS:gemm_simt>,$<TARGET_EXISTS:gemm_tensor>>)
add_subdirectory(api_tests)
