# find_package(gemm) gives gemm::gemm (the library) and gemm_add_pack().
include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 13.0)

include("${CMAKE_CURRENT_LIST_DIR}/gemmTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GemmPack.cmake")
set_property(GLOBAL PROPERTY GEMM_PACK_VERSION_SCRIPT "${CMAKE_CURRENT_LIST_DIR}/pack.map")
