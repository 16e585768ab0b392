# The executor stands in for a GPU here. The library under test does not know it.
tilefuzz_test(gpu
  SOURCES assembly_test.cpp channel_test.cpp passes_test.cpp refusal_test.cpp verdict_test.cpp
          generated_test.cpp inline_test_test.cpp narrow_atomics_test.cpp wait_test.cpp
          blackwell_test.cpp
  LINKS tilefuzz::cpu)
target_compile_definitions(gpu_test PRIVATE TILEFUZZ_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
