# Makes NVIDIA's Python wheels, which pip has put beside the build, look like a CUDA Toolkit: they
# have no lib64, and name their libraries only with a version.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*sys.path, sep=';', end='')"
                OUTPUT_VARIABLE python_path COMMAND_ERROR_IS_FATAL ANY)
find_path(wheels bin/nvcc PATHS ${python_path} PATH_SUFFIXES nvidia/cu13 NO_DEFAULT_PATH NO_CACHE
          REQUIRED)
set(CUDAToolkit_ROOT "${PROJECT_BINARY_DIR}/toolkit")
file(MAKE_DIRECTORY "${CUDAToolkit_ROOT}/bin" "${CUDAToolkit_ROOT}/lib64")

file(GLOB parts RELATIVE "${wheels}" "${wheels}/bin/*" "${wheels}/include" "${wheels}/nvvm")
foreach(part IN LISTS parts)
  file(CREATE_LINK "${wheels}/${part}" "${CUDAToolkit_ROOT}/${part}" SYMBOLIC)
endforeach()
file(GLOB libraries RELATIVE "${wheels}/lib" "${wheels}/lib/lib*")
foreach(library IN LISTS libraries)
  string(REGEX REPLACE "\\.so\\.[0-9]+$" ".so" plain "${library}")
  foreach(name IN ITEMS ${library} ${plain})
    file(CREATE_LINK "${wheels}/lib/${library}" "${CUDAToolkit_ROOT}/lib64/${name}" SYMBOLIC)
  endforeach()
endforeach()
set(CMAKE_CUDA_COMPILER "${CUDAToolkit_ROOT}/bin/nvcc")
