add_subdirectory(oracle)
add_subdirectory(isolation)
add_subdirectory(app)
