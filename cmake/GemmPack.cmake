# Packs of kernels, which the programs take with --load or --against. This file is also part of the
# installed package.
include(CheckLinkerFlag)

# gemm_add_pack(<name> SOURCES <files> [LIBRARIES <targets>]) builds lib<name>.so.
function(gemm_add_pack name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gemm_add_pack(${name} SOURCES <files> [LIBRARIES <targets>])")
  endif()
  set(language CXX)
  if(arg_SOURCES MATCHES "\\.cu(;|$)")
    set(language CUDA)
    if(NOT CMAKE_CUDA_COMPILE_OBJECT)
      message(FATAL_ERROR "The pack ${name} has .cu files: add CUDA to the LANGUAGES of project()")
    endif()
  endif()
  get_property(version_script GLOBAL PROPERTY GEMM_PACK_VERSION_SCRIPT)

  add_library(${name} SHARED ${arg_SOURCES})
  # Without a seed, nvcc puts its process ID into the names of a file's private kernels.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--frandom-seed=1>")
  # Nothing in a pack calls its entry point, so the linker would otherwise drop it.
  target_link_libraries(${name} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,gemm::sdk>" ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE
    "$<HOST_LINK:LINKER:--version-script=${version_script}>" "$<HOST_LINK:LINKER:--no-undefined>")
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${version_script}")
  # The folder's flags may still change.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _gemm_record_build [[${name}]] ${language})")
endfunction()

# Records in a pack the compiler and the flags of <language>, with any others that are given.
function(_gemm_record_build name language)
  if(NOT CMAKE_${language}_COMPILE_OBJECT)
    return()
  endif()
  get_property(folder GLOBAL PROPERTY GEMM_PACK_VERSION_SCRIPT)
  cmake_path(GET folder PARENT_PATH folder)

  separate_arguments(flags UNIX_COMMAND "${CMAKE_${language}_FLAGS}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" config)
    separate_arguments(config_flags UNIX_COMMAND "${CMAKE_${language}_FLAGS_${config}}")
    set_property(TARGET ${name} PROPERTY GEMM_FLAGS_${config} ${config_flags})
  endforeach()
  set(definitions "$<TARGET_PROPERTY:COMPILE_DEFINITIONS>")
  list(APPEND flags
    "$<JOIN:$<TARGET_PROPERTY:GEMM_FLAGS_$<UPPER_CASE:$<CONFIG>>>,\n>"
    "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},\n-D>>"
    "$<JOIN:$<TARGET_PROPERTY:COMPILE_OPTIONS>,\n>" ${ARGN})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_record$<CONFIG>.cpp")
  if(language STREQUAL "CUDA")
    list(APPEND flags "CUDA_ARCHITECTURES=$<JOIN:$<TARGET_PROPERTY:CUDA_ARCHITECTURES>,$<COMMA>>")
    cmake_path(REPLACE_EXTENSION source LAST_ONLY cu)
  endif()
  list(JOIN flags "\n" flags)
  file(READ "${folder}/pack_record.cpp.in" record)
  string(CONFIGURE "${record}" record @ONLY)
  file(GENERATE OUTPUT "${source}" CONTENT "${record}" TARGET ${name}
       CONDITION "$<COMPILE_LANGUAGE:${language}>")
  target_sources(${name} PRIVATE "${source}")

  # gold and mold cannot extend their own layout. The check sees only the default linker.
  set(layout "LINKER:-T,${folder}/pack.ld")
  check_linker_flag(${language} "${layout}" GEMM_LINKER_TAKES_LAYOUT)
  get_target_property(link_options ${name} LINK_OPTIONS)
  get_target_property(link_flags ${name} LINK_FLAGS)
  get_target_property(linker ${name} LINKER_TYPE)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(linking ${CMAKE_CXX_FLAGS} ${CMAKE_CUDA_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS}
              ${CMAKE_SHARED_LINKER_FLAGS_${config}} ${link_options} ${link_flags} ${linker})
  if(GEMM_LINKER_TAKES_LAYOUT AND NOT linking MATCHES "[=./][gm]old|[GM]OLD")
    target_link_options(${name} PRIVATE "$<HOST_LINK:${layout}>")
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${folder}/pack.ld")
  endif()
endfunction()
