# The examples, as a project of their own. Either of these finds gemm:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<where gemm is installed>
#   cmake -S examples -B build-examples -DGEMM_GIT_URL=<repository> [-DGEMM_GIT_TAG=<commit>]
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "GPU architectures of the pack")
project(gemm_examples LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
if(GEMM_GIT_URL)
  set(GEMM_GIT_TAG HEAD CACHE STRING "The commit of gemm to build")
  include(FetchContent)
  FetchContent_Declare(gemm GIT_REPOSITORY "${GEMM_GIT_URL}" GIT_TAG "${GEMM_GIT_TAG}")
  FetchContent_MakeAvailable(gemm)
elseif(NOT TARGET gemm::gemm)
  find_package(gemm REQUIRED)
endif()

gemm_add_pack(my_sgemm SOURCES my_sgemm.cu)

enable_testing()
foreach(name IN ITEMS small_gemm pitched driver_api)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE gemm::gemm)
  add_test(NAME Example.${name} COMMAND example_${name})
  set_tests_properties(Example.${name} PROPERTIES SKIP_RETURN_CODE 4)
endforeach()
target_link_libraries(example_small_gemm PRIVATE CUDA::cudart_static CUDA::cublas)
target_link_libraries(example_pitched PRIVATE CUDA::cudart_static)
target_link_libraries(example_driver_api PRIVATE CUDA::toolkit ${CMAKE_DL_LIBS})

find_program(GEMM_PYTHON python3)
if(GEMM_PYTHON)
  add_test(NAME Example.torch_strides
           COMMAND "${GEMM_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/torch_ctypes_test.py")
endif()
