#include "report/json_report.hpp"

#include <algorithm>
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
  if (!entry.replay_arguments.empty()) json["replay_arguments"] = entry.replay_arguments;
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
  json["points_planned"] = target.points_planned;
  if (target.points_built) json["points_built"] = *target.points_built;
  if (target.cpu_cases) json["cpu_cases"] = *target.cpu_cases;
  if (!target.skipped.empty()) json["skipped"] = target.skipped;
  return json;
}

Json json_of(const ShardRun& shard) {
  return {{"index", shard.place.index},
          {"count", shard.place.count},
          {"campaign", shard.campaign},
          {"finished", shard.is_finished},
          {"awaited", shard.awaited}};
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

Json json_of(const SweepCell& cell) {
  Json json = {{"subject", cell.subject},
               {"build", cell.build},
               {"arch", cell.arch},
               {"device", cell.device},
               {"verdict", name_of(cell.verdict)}};
  if (!cell.reason.empty()) json["reason"] = cell.reason;
  json["cases"] = cell.cases;
  json["rejected"] = cell.rejected;
  json["launches"] = cell.launches;
  json["findings"] = cell.entries;
  json["points"] = Json::array();
  for (const SweepPoint& point : cell.points) {
    json["points"].push_back(
        {{"config", search::json_of(point.config)}, {"verdict", name_of(point.verdict)}});
  }
  return json;
}

Json json_of(const SweepFault& fault) {
  return {{"subject", fault.subject}, {"findings", fault.entries}, {"pattern", fault.pattern}};
}

// A case is a row with a value for each of the axes, or null where it did not draw one.
Json json_of(const TargetSample& sample) {
  const std::vector<search::SampledCase> cases = sample.cases.cases();
  std::vector<std::string> axes;
  for (const search::SampledCase& sampled : cases) {
    for (const search::Setting& setting : sampled.config) {
      if (std::ranges::count(axes, setting.axis) == 0) axes.push_back(setting.axis);
    }
  }
  Json rows = Json::object();
  for (const search::SampledCase& sampled : cases) {
    Json& row = rows[sampled.verdict].emplace_back(Json::array());
    for (const std::string& axis : axes) {
      const search::Value* value = search::find_value(sampled.config, axis);
      row.push_back(value != nullptr ? search::json_of(*value) : Json());
    }
  }
  return {{"target", sample.target},
          {"build", sample.build},
          {"arch", sample.arch},
          {"axes", axes},
          {"cases", rows}};
}

Json json_of(const FileLines& lines) {
  Json json = {{"file", lines.file},
               {"digest", lines.digest},
               {"unreached", Json::array()},
               {"reached", Json::array()}};
  for (const auto& [line, has_run] : lines.has_run) {
    json[has_run ? "reached" : "unreached"].push_back(line);
  }
  return json;
}

template <class Item>
Json array_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

Json json_of(const Report& report) {
  Json json = {{"version", kReportVersion},
               {"device", report.device},
               {"model", report.model},
               {"arch", report.arch},
               {"checks", array_of(report.checks)}};
  if (!report.program.empty()) json["program"] = report.program;
  if (report.seed) json["seed"] = *report.seed;
  json["cases"] = report.cases.value_or(1);  // a program is one case
  if (report.cpu_cases) json["cpu_cases"] = *report.cpu_cases;
  if (report.shard) json["shard"] = json_of(*report.shard);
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
  json["fixed"] = report.fixed;
  json["notes"] = report.notes;
  if (const auto& sweep = report.sweep) {
    json["sweep"] = {{"builds", sweep->builds},         {"archs", sweep->archs},
                     {"cells", array_of(sweep->cells)}, {"faults", array_of(sweep->faults)},
                     {"compiled", sweep->compiled},     {"cached", sweep->cached}};
  }
  json["lines"] = array_of(report.lines);
  json["samples"] = array_of(report.samples);
  return json;
}

std::string json_text_of(const Report& report) { return to_text(json_of(report), 2) + '\n'; }

}  // namespace tilefuzz::report
