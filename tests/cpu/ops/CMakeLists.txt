target_sources(cpu_test PRIVATE compute_test.cpp float_formats_test.cpp matrix_test.cpp)
