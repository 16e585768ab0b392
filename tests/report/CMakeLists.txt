tilefuzz_test(report SOURCES json_reader_test.cpp report_test.cpp sweep_pattern_test.cpp)
