# The CUDA Toolkit, a compiler and every library, from conda-forge. The scripts in ci/ create this
# environment where nvcc is missing.
name: gemm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcurand-dev  # clang-tidy includes one of its headers
  - gxx=13
  - cmake>=3.25
  - ninja
  - jq
  - python
  - benchmark>=1.7.1,<1.10
  - gtest
  - gmock
  - nlohmann_json
  - rapidjson
  - pugixml
  - xxhash
  - zstd
  - fmt
  - cli11
