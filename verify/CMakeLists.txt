add_subdirectory(oracle)
add_subdirectory(support)
add_subdirectory(app)
