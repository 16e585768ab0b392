tilefuzz_test(report SOURCES checks_test.cpp formats_test.cpp json_reader_test.cpp replay_verdict_test.cpp report_test.cpp sweep_pattern_test.cpp)
