#include "report/json_report.hpp"

#include <nlohmann/json.hpp>

namespace tilefuzz::report {
namespace {

Json json_of(const Entry& entry) {
  Json json = search::json_of(entry.diagnosis);
  json["build"] = entry.build;
  json["arch"] = entry.arch;
  if (!entry.target.empty()) {
    json["target"] = entry.target;
    json["config"] = search::json_of(entry.config);
  }
  if (!entry.crash_file.empty()) json["crash_file"] = entry.crash_file;
  if (!entry.suppression.empty()) json["suppression"] = entry.suppression;
  return json;
}

Json json_of(const TargetSummary& target) {
  Json json = {{"target", target.target},
               {"build", target.build},
               {"cases", target.cases},
               {"rejected", target.rejected},
               {"points", target.points_allowed},
               {"points_run", target.points_run},
               {"points_unsupported", target.points_unsupported},
               {"corpus", target.corpus_size},
               {"findings", target.findings},
               {"seconds", target.seconds}};
  if (!target.skipped.empty()) json["skipped"] = target.skipped;
  return json;
}

Json json_of(const Replay& replay) {
  return {{"file", replay.file}, {"verdict", replay.verdict}, {"detail", replay.detail}};
}

Json json_of(const SuppressionUse& use) {
  return {{"file", use.file},
          {"line", use.suppression.line},
          {"rule", use.suppression.rule()},
          {"reason", use.suppression.reason},
          {"findings", use.findings}};
}

Json json_of(Kind kind) { return name_of(kind); }

template <class Item>
Json array_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

std::string json_text_of(const Report& report) {
  Json json = {{"version", kReportVersion},
               {"device", report.device},
               {"model", report.model},
               {"arch", report.arch},
               {"checks", array_of(report.checks)}};
  if (report.seed) json["seed"] = *report.seed;
  json["cases"] = report.cases.value_or(1);  // a program is one case
  json["rejected"] = report.rejected;
  json["launches"] = report.launches;
  json["fallback_sites"] = report.fallback_sites;
  json["skipped"] = {{"launches", report.skipped_launches}, {"findings", report.skipped_findings}};
  json["suppressions"] = array_of(report.suppressions);
  json["unchecked"] = report.unchecked;
  json["findings"] = array_of(report.entries);
  json["targets"] = array_of(report.targets);
  json["replays"] = array_of(report.replays);
  json["missed"] = report.missed;
  json["notes"] = report.notes;
  return to_text(json, 2) + '\n';
}

}  // namespace tilefuzz::report
