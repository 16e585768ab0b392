add_executable(bare_replay bare_replay.cpp)
target_link_libraries(bare_replay PRIVATE tilefuzz::harness CUDA::cudart)
set_target_properties(bare_replay PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
