tilefuzz_test(report SOURCES report_test.cpp)
