# A kernel in CUDA Tile C++: gemm_bench --load=libgemm_tile.so
# Only its device code needs the newer nvcc, so it goes into the pack as a cubin.
cmake_path(GET GEMM_TILE_NVCC PARENT_PATH tools)
add_custom_command(OUTPUT cubin.c BYPRODUCTS matmul.cubin
  COMMAND "${GEMM_TILE_NVCC}" -std=c++20 --enable-tile --tilecubin -Werror=all-warnings
          -gencode arch=compute_90a,code=sm_90a "${CMAKE_CURRENT_SOURCE_DIR}/matmul.cu" -o matmul.cubin
  COMMAND "${tools}/bin2c" --const --type longlong --name gemm_tile_cubin matmul.cubin > cubin.c
  DEPENDS matmul.cu shapes.hpp "${GEMM_TILE_NVCC}"
  VERBATIM)

gemm_add_pack(gemm_tile SOURCES pack.cpp cubin.c)
target_include_directories(gemm_tile PRIVATE ..)

if(GEMM_BUILD_TESTS AND TARGET gemm_verify)
  add_test(NAME Tile.Verifies COMMAND gemm_verify --load=$<TARGET_FILE:gemm_tile> --kernels=cuda_tile)
  set_tests_properties(Tile.Verifies PROPERTIES SKIP_RETURN_CODE 4)
endif()
