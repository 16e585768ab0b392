tilefuzz_test(finding SOURCES finding_test.cpp files_test.cpp json_record_test.cpp suppression_test.cpp)
