tilefuzz_library(finding
  SOURCES files.cpp finding.cpp glob.cpp json.cpp suppression.cpp wording.cpp
  LINKS tilefuzz::ptx nlohmann_json::nlohmann_json)
