#include "search/stored_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "finding/files.hpp"
#include "search/stored_json.hpp"

namespace tilefuzz::search {
namespace {

namespace fs = std::filesystem;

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
    throw IsReportError("it is a report; give one of the files that it names as crash_file");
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
  if (json.contains("finding")) stored.diagnosis = diagnosis_from(json["finding"]);
  return stored;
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
  } catch (const IsReportError& error) {
    throw IsReportError(fmt::format("{}: {}", file.string(), error.what()));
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

StoredCase portable(StoredCase stored) {
  stored.harness = fs::path(stored.harness).filename();
  std::erase_if(stored.flags, [](const std::string& flag) {
    return flag.starts_with("-I") || flag.starts_with("-L");
  });
  return stored;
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
  if (!diagnosis.differs_from.empty()) json["differs_from"] = diagnosis.differs_from;
  return json;
}

}  // namespace tilefuzz::search
