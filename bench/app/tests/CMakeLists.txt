gemm_add_pack(paced_base SOURCES paced_pack.cpp)
gemm_add_pack(paced_changed SOURCES paced_pack.cpp)
target_compile_definitions(paced_base PRIVATE CHANGED=false)
target_compile_definitions(paced_changed PRIVATE CHANGED=true)

gemm_add_test(gemm_bench_test SOURCES program_test.cpp released_test.cpp table_test.cpp
              LIBRARIES gemm_bench_app nlohmann_json::nlohmann_json)
target_compile_definitions(gemm_bench_test PRIVATE RELEASED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/released")
add_dependencies(gemm_bench_test gemm_bench paced_base paced_changed test_clock)
