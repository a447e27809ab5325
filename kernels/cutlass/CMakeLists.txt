# CUTLASS as a second peer: gemm_bench --load=libgemm_cutlass.so
find_path(CUTLASS_INCLUDE_DIR cutlass/cutlass.h PATHS "${CUTLASS_ROOT}" ENV CUTLASS_ROOT
          PATH_SUFFIXES include)
if(NOT CUTLASS_INCLUDE_DIR)
  message(FATAL_ERROR "GEMM_CUTLASS needs CUTLASS 4.3 (conda-forge has it): set CUTLASS_ROOT")
endif()

add_library(gemm_cutlass_flags INTERFACE)
target_include_directories(gemm_cutlass_flags SYSTEM INTERFACE "${CUTLASS_INCLUDE_DIR}")
# With assertions on, ptxas serializes CUTLASS's wgmma.
target_compile_definitions(gemm_cutlass_flags INTERFACE NDEBUG)
target_compile_options(gemm_cutlass_flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)

add_library(gemm_cutlass_hopper OBJECT hopper_bf16.cu)
target_link_libraries(gemm_cutlass_hopper PRIVATE gemm_cutlass_flags gemm_host)
set_target_properties(gemm_cutlass_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)

gemm_add_pack(gemm_cutlass SOURCES driver_version.cpp sgemm.cu
              LIBRARIES gemm_cutlass_flags gemm_cutlass_hopper)
