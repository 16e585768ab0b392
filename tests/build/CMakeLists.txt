tilefuzz_test(build SOURCES compiler_test.cpp depfile_test.cpp process_test.cpp)
