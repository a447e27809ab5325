# The pack with which ci/selftest.sh plants a slowdown. It implements the pack ABI itself.
add_library(gemm_delay MODULE delay.cu delay_pack.cpp)
target_compile_definitions(gemm_delay PRIVATE GEMM_VERSION="${PROJECT_VERSION}")
target_include_directories(gemm_delay PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(gemm_delay PRIVATE gemm_host)
target_link_options(gemm_delay PRIVATE "LINKER:--no-undefined"
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/kernels/core/pack.map")

# libgemm_inside.so: the library once more, from copies in which every GEMM kernel begins with a wait.
# Only the self-test builds it.
set(kernels "${PROJECT_SOURCE_DIR}/kernels")
set(copies "${CMAKE_CURRENT_BINARY_DIR}/inside")
add_library(gemm_inside MODULE EXCLUDE_FROM_ALL inside.cpp "${kernels}/core/dispatch.cpp"
            "${PROJECT_BINARY_DIR}/kernels/builtin.cpp")
foreach(folder IN LISTS GEMM_KERNEL_SUPPORT)
  target_sources(gemm_inside PRIVATE $<TARGET_OBJECTS:gemm_${folder}>)
endforeach()
target_include_directories(gemm_inside PRIVATE "${kernels}")
target_link_libraries(gemm_inside PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,gemm_sdk>")
target_link_options(gemm_inside PRIVATE "LINKER:--version-script=${kernels}/core/pack.map"
                                        "LINKER:-Bsymbolic" "LINKER:--no-undefined")
set(families ${GEMM_KERNEL_FAMILIES})
list(REMOVE_ITEM families reference)
foreach(family IN LISTS families)
  file(GLOB sources RELATIVE "${kernels}" "${kernels}/${family}/*.*")
  list(TRANSFORM sources PREPEND "${copies}/" OUTPUT_VARIABLE copied)
  foreach(source IN LISTS sources)
    add_custom_command(OUTPUT "${copies}/${source}"
      COMMAND "${CMAKE_COMMAND}" "-DFROM=${kernels}/${source}" "-DTO=${copies}/${source}"
              -P "${CMAKE_CURRENT_SOURCE_DIR}/plant.cmake"
      DEPENDS "${kernels}/${source}" plant.cmake VERBATIM)
  endforeach()
  add_library(gemm_inside_${family} OBJECT EXCLUDE_FROM_ALL ${copied})
  get_target_property(architectures gemm_${family} CUDA_ARCHITECTURES)
  set_target_properties(gemm_inside_${family} PROPERTIES CUDA_ARCHITECTURES "${architectures}"
    CUDA_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(gemm_inside_${family} PRIVATE "${copies}" "${kernels}" .)
  target_compile_options(gemm_inside_${family} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--pre-include=inside.cuh>")
  target_link_libraries(gemm_inside_${family} PRIVATE gemm_host)
  target_sources(gemm_inside PRIVATE $<TARGET_OBJECTS:gemm_inside_${family}>)
endforeach()
