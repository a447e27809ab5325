# gemm_add_pack(<name> SOURCES <files> [LIBRARIES <targets>]) builds lib<name>.so, a pack of kernels
# that the programs take with --load or --against. This file is also part of the installed package.
function(gemm_add_pack name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gemm_add_pack(${name} SOURCES <files> [LIBRARIES <targets>])")
  endif()
  if(arg_SOURCES MATCHES "\\.cu(;|$)" AND NOT CMAKE_CUDA_COMPILE_OBJECT)
    message(FATAL_ERROR "The pack ${name} has .cu files: add CUDA to the LANGUAGES of project()")
  endif()
  get_property(version_script GLOBAL PROPERTY GEMM_PACK_VERSION_SCRIPT)

  add_library(${name} SHARED ${arg_SOURCES})
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
  # Nothing in a pack calls its entry point, so the linker would otherwise drop it.
  target_link_libraries(${name} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,gemm::sdk>" ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE
    "$<HOST_LINK:LINKER:--version-script=${version_script}>" "$<HOST_LINK:LINKER:--no-undefined>")
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${version_script}")
endfunction()
