# Third-party libraries: an installed copy where there is one, else a pinned release.
include(FetchContent)

# Gives <package>'s targets, and sets <package>_SOURCE_DIR if it had to be fetched.
# OPTIONS configure a fetched copy; other arguments go to FetchContent_Declare.
function(gemm_dependency package minimum url sha256)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "" "OPTIONS")
  find_package(${package} ${minimum} CONFIG QUIET)
  if(${package}_FOUND)
    return()
  endif()
  message(STATUS "${package} ${minimum} or later is not installed: fetching ${url}")
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # so that these variables override its option()s
  foreach(option IN LISTS arg_OPTIONS)
    string(REPLACE "=" ";" name_and_value "${option}")
    set(${name_and_value})
  endforeach()
  # CMake 3.25 takes SYSTEM for part of any value that it follows.
  FetchContent_Declare(${package} SYSTEM URL ${url} URL_HASH SHA256=${sha256}
                       ${arg_UNPARSED_ARGUMENTS})
  FetchContent_MakeAvailable(${package})
  string(TOLOWER ${package} lower_case)
  set(${package}_SOURCE_DIR "${${lower_case}_SOURCE_DIR}" PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)

if("bench" IN_LIST GEMM_PARTS)
  gemm_dependency(benchmark 1.7.1
    https://github.com/google/benchmark/archive/refs/tags/v1.8.3.tar.gz
    6bc180a57d23d4d9515519f92b0c83d61b05b5bab188961f36ac7b06b0d9e9ce
    OPTIONS BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF BENCHMARK_ENABLE_WERROR=OFF)

  # Not every distribution gives these two a CMake package. xxHash is used as a header.
  find_path(GEMM_XXHASH_HEADERS xxhash.h NO_CACHE)
  if(NOT GEMM_XXHASH_HEADERS)
    gemm_dependency(xxHash 0.8
      https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.2.tar.gz
      baee0c6afd4f03165de7a4e67988d16f0f2b257b51d0e3cb91909302a26a79c4)
    set(GEMM_XXHASH_HEADERS "${xxHash_SOURCE_DIR}")
  endif()
  find_path(GEMM_ZSTD_HEADERS zstd.h NO_CACHE)
  find_library(GEMM_ZSTD_LIBRARY zstd NO_CACHE)
  if(NOT GEMM_ZSTD_HEADERS OR NOT GEMM_ZSTD_LIBRARY)
    gemm_dependency(zstd 1.4
      https://github.com/facebook/zstd/releases/download/v1.5.6/zstd-1.5.6.tar.gz
      8c29e06cf42aacc1eafc4077ae2ec6c6fcb96a626157e0593d5e82a34fd403c1
      SOURCE_SUBDIR lib)
    file(GLOB sources "${zstd_SOURCE_DIR}/lib/common/*.c" "${zstd_SOURCE_DIR}/lib/decompress/*.c")
    add_library(gemm_zstd STATIC ${sources})
    target_compile_definitions(gemm_zstd PRIVATE ZSTD_DISABLE_ASM)
    set(GEMM_ZSTD_HEADERS "${zstd_SOURCE_DIR}/lib")
    set(GEMM_ZSTD_LIBRARY gemm_zstd)
  endif()
endif()

if(GEMM_BUILD_TESTS OR "verify" IN_LIST GEMM_PARTS)
  gemm_dependency(GTest 1.12
    https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
    8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7
    OPTIONS INSTALL_GTEST=OFF)
endif()

if(GEMM_PARTS STREQUAL "kernels" AND NOT GEMM_BUILD_TESTS)
  return()  # The library itself needs only CUDA.
endif()

gemm_dependency(nlohmann_json 3.11
  https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
  d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d
  OPTIONS JSON_Install=OFF)

# Only headers, and its release defines no target.
gemm_dependency(RapidJSON 1.1
  https://github.com/Tencent/rapidjson/archive/v1.1.0.tar.gz
  bf7ced29704a1e696fbccf2a2b4ea068e7774fa37f6d7dd4039d0787f8bed98e
  SOURCE_SUBDIR include)
find_path(GEMM_RAPIDJSON_HEADERS rapidjson/reader.h HINTS "${RapidJSON_SOURCE_DIR}/include"
          NO_CACHE REQUIRED)
add_library(gemm_rapidjson INTERFACE IMPORTED)
target_include_directories(gemm_rapidjson INTERFACE "${GEMM_RAPIDJSON_HEADERS}")

if("ci/gate" IN_LIST GEMM_PARTS)
  gemm_dependency(pugixml 1.11
    https://github.com/zeux/pugixml/releases/download/v1.15/pugixml-1.15.tar.gz
    655ade57fa703fb421c2eb9a0113b5064bddb145d415dd1f88c79353d90d511a
    OPTIONS PUGIXML_INSTALL=OFF)
endif()

# libcsv has no CMake package, and its release is one C file.
if(GEMM_PARTS MATCHES "verify|bench")
  find_path(GEMM_CSV_HEADERS csv.h)
  find_library(GEMM_CSV_LIBRARY csv)
  if(GEMM_CSV_HEADERS AND GEMM_CSV_LIBRARY)
    add_library(gemm_csv INTERFACE IMPORTED)
    target_include_directories(gemm_csv INTERFACE "${GEMM_CSV_HEADERS}")
    target_link_libraries(gemm_csv INTERFACE "${GEMM_CSV_LIBRARY}")
  else()
    gemm_dependency(libcsv 3.0.3
      https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz
      d9c0431cb803ceb9896ce74f683e6e5a0954e96ae1d9e4028d6e0f967bebd7e4)
    add_library(gemm_csv STATIC "${libcsv_SOURCE_DIR}/libcsv.c")
    target_include_directories(gemm_csv SYSTEM PUBLIC "${libcsv_SOURCE_DIR}")
  endif()
endif()

gemm_dependency(fmt 9
  https://github.com/fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz
  1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811
  OPTIONS FMT_INSTALL=OFF)

gemm_dependency(CLI11 2.1
  https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
  f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
