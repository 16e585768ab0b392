#include "search/stored_json.hpp"

namespace tilefuzz::search {
namespace {

constexpr int kMaxNesting = 32;

Finding finding_from(const Json& json) {
  try {
    return json.get<Finding>();
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("\"finding\" is damaged: {}", cause_of(error)));
  }
}

}  // namespace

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

std::string_view cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2);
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

Diagnosis diagnosis_from(const Json& json) {
  using Names = std::vector<std::string>;
  Diagnosis diagnosis{finding_from(json),
                      field<Names>(json, "source_lines"),
                      field<std::string>(json, "device"),
                      field<bool>(json, "expected"),
                      field<bool>(json, "minimal"),
                      {field<Names>(json, "matters"), field<Names>(json, "irrelevant")}};
  for (const Json& passing : field<Json>(json, "passes")) {
    diagnosis.explanation.passes.push_back(config_from(passing));
  }
  diagnosis.explanation.passing_builds = field<Names>(json, "passing_builds");
  diagnosis.differs_from = field<std::string>(json, "differs_from");
  return diagnosis;
}

}  // namespace tilefuzz::search
