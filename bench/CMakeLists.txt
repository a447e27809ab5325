foreach(folder IN ITEMS provenance measure app tune fit selftest)
  add_subdirectory(${folder})
endforeach()
