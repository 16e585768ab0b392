tilefuzz_library(report
  SOURCES json_report.cpp source_lines.cpp summary.cpp text.cpp wording.cpp
  LINKS tilefuzz::search)
