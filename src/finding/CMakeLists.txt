tilefuzz_library(finding
  SOURCES
    edited_text.cpp files.cpp finding.cpp glob.cpp json.cpp json_fields.cpp json_record.cpp lossy_path.cpp
    suppression.cpp wording.cpp
  LINKS tilefuzz::ptx nlohmann_json::nlohmann_json)
