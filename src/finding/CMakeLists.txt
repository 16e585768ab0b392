tilefuzz_library(finding
  SOURCES files.cpp finding.cpp json.cpp
  LINKS tilefuzz::ptx nlohmann_json::nlohmann_json)
