# Packs of kernels that are wrong on purpose, to test that gemm_verify and gemm_bench catch them.
add_library(planted_registry OBJECT pack.cpp)
target_include_directories(planted_registry PUBLIC ..)
target_link_libraries(planted_registry PUBLIC gemm_host)
gemm_add_pack(planted_host SOURCES host.cpp LIBRARIES planted_registry)
gemm_add_pack(planted_gpu SOURCES gpu.cu LIBRARIES planted_registry)

# Kernels that are right, given the declarations that real ones need.
gemm_add_pack(declarations SOURCES declarations.cu)

# Kernels with epilogues, right and wrong.
gemm_add_pack(fused SOURCES fused.cu)

# The same with scales, fast accumulation or groups.
gemm_add_pack(scaled SOURCES scaled.cu)

# The same in quantized formats.
gemm_add_pack(quantized SOURCES quantized.cu)

# Kernels that are right alone.
gemm_add_pack(neighbours SOURCES neighbours.cu)
