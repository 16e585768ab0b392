target_sources(cpu_test PRIVATE compute_test.cpp float_formats_test.cpp matrix_test.cpp
  narrow_convert_test.cpp narrow_matrix_test.cpp wide_forms_test.cpp)
# The conversions are compared with the host code in CUDA's headers.
target_include_directories(cpu_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
