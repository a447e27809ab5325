# The pack with which ci/selftest.sh plants a slowdown. It implements the pack ABI itself.
add_library(gemm_delay MODULE delay.cu delay_pack.cpp)
target_compile_definitions(gemm_delay PRIVATE GEMM_VERSION="${PROJECT_VERSION}")
target_include_directories(gemm_delay PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(gemm_delay PRIVATE gemm_host)
target_link_options(gemm_delay PRIVATE "LINKER:--no-undefined"
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/kernels/core/pack.map")
