#include "search/stored_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "finding/files.hpp"

namespace tilefuzz::search {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxNesting = 32;

// The library's message without its "[json.exception...]" prefix.
std::string_view cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2);
}

// Reads an optional field, and names it if it is damaged.
template <class T>
T field(const Json& json, const char* key) {
  if (!json.contains(key) || json[key].is_null()) return {};
  try {
    return json[key].get<T>();
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("\"{}\" is damaged: {}", key, cause_of(error)));
  }
}

Value value_from(const std::string& axis, const Json& json) {
  if (json.is_boolean()) return json.get<bool>() ? 1 : 0;
  if (json.is_string()) return parse_value(json.get<std::string>());
  if (json.is_number_float()) return parse_value(fmt::format("{}", json.get<double>()));
  if (json.is_number()) return parse_value(json.dump());
  throw std::runtime_error(
      fmt::format("the value of axis \"{}\" must be a number or a string", axis));
}

Config config_from(const Json& json) {
  if (!json.is_object()) throw std::runtime_error("\"config\" must map axes to their values");
  Config config;
  for (const auto& [axis, value] : json.items()) config.push_back({axis, value_from(axis, value)});
  return config;
}

Diagnosis diagnosis_from(const Json& stored) {
  const Json& json = stored["finding"];
  using Names = std::vector<std::string>;
  Diagnosis diagnosis{field<Finding>(stored, "finding"),
                      field<Names>(json, "source_lines"),
                      field<std::string>(json, "device"),
                      field<bool>(json, "expected"),
                      field<bool>(json, "minimal"),
                      {field<Names>(json, "matters"), field<Names>(json, "irrelevant")}};
  for (const Json& passing : field<Json>(json, "passes")) {
    diagnosis.explanation.passes.push_back(config_from(passing));
  }
  diagnosis.explanation.passing_builds = field<Names>(json, "passing_builds");
  return diagnosis;
}

void check_version(const Json& json) {
  if (!json.is_object() || !json.contains("version")) {
    throw std::runtime_error("it has no \"version\", so it is not a crash file or a corpus entry");
  }
  const int version = field<int>(json, "version");
  if (version < 1 || version > kStoredCaseVersion) {
    throw std::runtime_error(fmt::format("its format version is {}, and this tilefuzz reads {}",
                                         version, kStoredCaseVersion));
  }
  if (json.contains("findings") && !json.contains("target")) {
    throw std::runtime_error("it is a report; give one of the files that it names as crash_file");
  }
}

StoredCase stored_case_from(const Json& json) {
  check_version(json);
  for (const char* key : {"target", "config"}) {
    if (!json.contains(key)) throw std::runtime_error(fmt::format("it has no \"{}\"", key));
  }
  StoredCase stored{field<std::string>(json, "target"),
                    field<std::string>(json, "harness"),
                    field<std::string>(json, "harness_relative"),
                    field<std::string>(json, "build"),
                    field<std::string>(json, "arch"),
                    field<std::vector<std::string>>(json, "flags"),
                    config_from(json["config"]),
                    field<std::uint32_t>(json, "data_seed")};
  if (json.contains("finding")) stored.diagnosis = diagnosis_from(json);
  return stored;
}

Json parse_json(const std::string& text) {
  const auto limit_nesting = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMaxNesting) {
      throw std::runtime_error(fmt::format("it is nested more than {} deep", kMaxNesting));
    }
    return true;
  };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw std::runtime_error("it is UTF-16; save it as UTF-8");
  }
  try {
    return Json::parse(text, limit_nesting, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("it is not valid JSON: {}", cause_of(error)));
  }
}

}  // namespace

StoredCase read_stored_case(const fs::path& file) {
  if (fs::is_regular_file(file) && fs::file_size(file) > kMaxStoredCaseBytes) {
    throw std::runtime_error(fmt::format("{}: a crash file is at most {} MiB", file.string(),
                                         kMaxStoredCaseBytes >> 20));
  }
  const std::string text = read_file(file);
  try {
    return stored_case_from(parse_json(text));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void write_stored_case(const fs::path& file, const StoredCase& stored) {
  Json json = {{"version", kStoredCaseVersion}, {"target", stored.target}};
  const auto add_unless_empty = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  add_unless_empty("harness", stored.harness);
  add_unless_empty("harness_relative", stored.harness_relative);
  add_unless_empty("build", stored.build);
  add_unless_empty("arch", stored.arch);
  add_unless_empty("flags", stored.flags);
  json["config"] = json_of(stored.config);
  json["data_seed"] = stored.data_seed;
  if (stored.diagnosis) json["finding"] = json_of(*stored.diagnosis);
  write_file(file, to_text(json, 2) + '\n');
}

std::string file_name_for(const StoredCase& stored) {
  if (!stored.diagnosis) return fmt::format("{:016x}.json", hash_of(text_of(stored.config)));
  const Finding& finding = stored.diagnosis->finding;
  const std::uint64_t hash =
      hash_of(fmt::format("{} {} {}", identity_of(finding), stored.build, stored.arch));
  return fmt::format("{}-{:06x}.json", name_of(finding.kind), hash >> 40);
}

std::vector<fs::path> stored_cases_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().extension() == ".json") files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

Json json_of(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json json_of(const Config& config) {
  Json json = Json::object();
  for (const Setting& setting : config) json[setting.axis] = json_of(setting.value);
  return json;
}

Json json_of(const Diagnosis& diagnosis) {
  Json json = diagnosis.finding;
  json["source_lines"] = diagnosis.source_lines;
  json["device"] = diagnosis.device;
  json["expected"] = diagnosis.expected;
  json["minimal"] = diagnosis.is_minimal;
  json["matters"] = diagnosis.explanation.matters;
  json["irrelevant"] = diagnosis.explanation.irrelevant;
  Json& passes = json["passes"] = Json::array();
  for (const Config& passing : diagnosis.explanation.passes) passes.push_back(json_of(passing));
  json["passing_builds"] = diagnosis.explanation.passing_builds;
  return json;
}

}  // namespace tilefuzz::search
