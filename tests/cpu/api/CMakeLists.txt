# These call the library as a program does, so they link it in CUDA's place.
add_executable(cpu_api_test
  cuda12_test.cpp early_start_test.cpp graphs_test.cpp held_work_test.cpp host_watch_test.cpp
  launch_test.cpp library_test.cpp memory_test.cpp ordering_test.cpp streams_test.cpp
  textures_test.cpp)
target_link_libraries(cpu_api_test PRIVATE
  tilefuzz_cpu_device tilefuzz::finding tilefuzz_options GTest::gmock_main)
target_include_directories(cpu_api_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(cpu_api_test PRIVATE -O0)
set_target_properties(cpu_api_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin"
  UNITY_BUILD ON)
gtest_discover_tests(cpu_api_test TEST_PREFIX "cpu_api." DISCOVERY_MODE PRE_TEST)
