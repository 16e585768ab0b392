#include "report/json_report.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include "report/checks.hpp"
#include "search/edited_json.hpp"
#include "search/field_lists.hpp"
#include "search/stored_json.hpp"
#include "support/files.hpp"

namespace tilefuzz::report {

using enum Presence;

// `names` has the name of each enumerator, in order.
template <class Enum>
void list_verdict(auto& field, Enum& verdict, const auto& names) {
  std::string name(name_of(verdict));
  field("verdict", name, Required);
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error(fmt::format("unknown verdict \"{}\"", name));
  verdict = static_cast<Enum>(found - names.begin());
}

struct FileAndLine {
  std::string file;
  int line = 0;
};

void list_fields(auto& field, FileAndLine& place) {
  field("file", place.file, Required);
  field("line", place.line, Required);
}

void list_lines(auto& field, const char* name, std::vector<Frame>& frames) {
  std::vector<FileAndLine> places;
  places.reserve(frames.size());
  for (const Frame& frame : frames) places.push_back({frame.file, frame.line});
  field(name, places, OmittedIfEmpty);
  frames.clear();
  for (const auto& [file, line] : places) frames.push_back({file, line});
}

void list_fields(auto& field, Entry& entry) {
  list_fields(field, entry.diagnosis);
  field("build", entry.build, Optional);
  field("arch", entry.arch, Optional);
  field("target", entry.target, OmittedIfEmpty);
  if (!entry.target.empty()) field("config", entry.config, Optional);
  field("crash_file", entry.crash_file, OmittedIfEmpty);
  field("replay_arguments", entry.replay_arguments, OmittedIfEmpty);
  field("suppression", entry.suppression, OmittedIfEmpty);
}

void list_fields(auto& field, BodySkips& skips) {
  field("cases", skips.cases, Optional);
  field("reason", skips.reason, Optional);
}

void list_fields(auto& field, TargetSummary& target) {
  field("target", target.target, Required);
  field("build", target.build, Optional);
  field("cases", target.cases, Optional);
  field("rejected", target.rejected, Optional);
  field("points", target.points_allowed, Optional);
  field("points_run", target.points_run, Optional);
  field("points_unsupported", target.points_unsupported, Optional);
  field("corpus", target.corpus_size, Optional);
  field("findings", target.findings, Optional);
  field("seconds", target.seconds, Optional);
  field("points_planned", target.points_planned, Optional);
  field("points_built", target.points_built, OmittedIfEmpty);
  field("cpu_cases", target.cpu_cases, OmittedIfEmpty);
  field("skipped", target.skipped, OmittedIfEmpty);
  field("needs_arch", target.needed_arch, OmittedIfEmpty);
  field("body_skips", target.body_skips, OmittedIfEmpty);
}

void list_fields(auto& field, ShardRun& shard) {
  field("index", shard.place.index, Required);
  field("count", shard.place.count, Required);
  field("campaign", shard.campaign, Optional);
  field("finished", shard.is_finished, Optional);
  field("awaited", shard.awaited, Optional);
}

void list_fields(auto& field, Replay& replay) {
  field("file", replay.file, Optional);
  list_verdict(field, replay.verdict, kReplayVerdictNames);
  field("detail", replay.detail, Optional);
}

void list_fields(auto& field, SweepPoint& point) {
  field("config", point.config, Required);
  list_verdict(field, point.verdict, kVerdictNames);
}

void list_fields(auto& field, SweepCell& cell) {
  field("subject", cell.subject, Optional);
  field("build", cell.build, Optional);
  field("arch", cell.arch, Optional);
  field("device", cell.device, Optional);
  list_verdict(field, cell.verdict, kVerdictNames);
  field("reason", cell.reason, OmittedIfEmpty);
  field("cases", cell.cases, Optional);
  field("rejected", cell.rejected, Optional);
  field("launches", cell.launches, Optional);
  field("findings", cell.entries, Optional);
  field("points", cell.points, Optional);
}

void list_fields(auto& field, SweepFault& fault) {
  field("subject", fault.subject, Optional);
  field("findings", fault.entries, Optional);
  field("pattern", fault.pattern, Optional);
}

void list_fields(auto& field, Sweep& sweep) {
  field("builds", sweep.builds, Optional);
  field("archs", sweep.archs, Optional);
  field("cells", sweep.cells, Optional);
  field("faults", sweep.faults, Optional);
  field("compiled", sweep.compiled, Optional);
  field("cached", sweep.cached, Optional);
}

// The object "skipped" of a report.
struct SkippedCounts {
  std::uint64_t launches = 0;
  std::uint64_t findings = 0;
};

void list_fields(auto& field, SkippedCounts& skipped) {
  field("launches", skipped.launches, Optional);
  field("findings", skipped.findings, Optional);
}

void list_fields(auto& field, Report& report) {
  // These three are converted to their stored form, listed, and converted back.
  std::vector<std::string> checks = check_names(report);
  std::uint64_t cases = report.cases.value_or(1);  // a program is one case
  std::optional skipped = SkippedCounts{report.skipped_launches, report.skipped_findings};

  field("device", report.device, Optional);
  field("model", report.model, Optional);
  field("arch", report.arch, Optional);
  field("checks", checks, Optional);
  field("program", report.program, OmittedIfEmpty);
  field("seed", report.seed, OmittedIfEmpty);
  field("cases", cases, Optional);
  field("cpu_cases", report.cpu_cases, OmittedIfEmpty);
  field("shard", report.shard, OmittedIfEmpty);
  field("rejected", report.rejected, Optional);
  field("launches", report.launches, Optional);
  field("library_calls", report.library_calls, OmittedIfEmpty);
  field("vendor_launches", report.vendor_launches, OmittedIfEmpty);
  field("fallback_sites", report.fallback_sites, Optional);
  list_lines(field, "fallback_lines", report.fallback_lines);
  field("skipped", skipped, Optional);
  field("suppressions", report.suppressions, Optional);
  field("unchecked", report.unchecked, Optional);
  field("findings", report.entries, Optional);
  field("targets", report.targets, Optional);
  field("replays", report.replays, Optional);
  field("missed", report.missed, Optional);
  field("fixed", report.fixed, Optional);
  field("notes", report.notes, Optional);
  field("sweep", report.sweep, OmittedIfEmpty);
  field("lines", report.lines, Optional);
  field("samples", report.samples, Optional);

  report.cases = report.program.empty() ? std::optional(cases) : std::nullopt;
  report.skipped_launches = skipped->launches;
  report.skipped_findings = skipped->findings;
  report.checks.clear();
  // A later release may have kinds that this one does not know.
  for (const std::string& name : checks) {
    if (const std::optional<Kind> kind = kind_named(name)) report.checks.push_back(*kind);
  }
}

// The stored form of each of the following types differs from its members.

void to_json(Json& json, const SuppressionUse& use) {
  json = {{"file", use.file},
          {"line", use.suppression.line},
          {"rule", use.suppression.rule()},
          {"reason", use.suppression.reason},
          {"findings", use.findings}};
}

void from_json(const Json& json, SuppressionUse& use) {
  use = {.file = field<std::string>(json, "file"),
         .findings = field<std::uint64_t>(json, "findings")};
  const std::string line =
      fmt::format("{}  # {}", field<std::string>(json, "rule"), field<std::string>(json, "reason"));
  const std::vector<Suppression> parsed = parse_suppressions(line, use.file);
  if (parsed.empty()) throw std::runtime_error("a suppression has no \"rule\"");
  use.suppression = parsed.front();
  use.suppression.line = field<int>(json, "line");
}

// A case is a row with a value for each of the axes, or null where it did not draw one.
void to_json(Json& json, const TargetSample& sample) {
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
  json = {{"target", sample.target},
          {"build", sample.build},
          {"arch", sample.arch},
          {"axes", axes},
          {"cases", rows}};
}

void from_json(const Json& json, TargetSample& sample) {
  sample = {field<std::string>(json, "target"), field<std::string>(json, "build"),
            field<std::string>(json, "arch")};
  const auto axes = field<std::vector<std::string>>(json, "axes");
  for (const auto& [verdict, rows] : json.at("cases").items()) {
    for (const Json& row : rows) {
      search::SampledCase sampled{.verdict = verdict};
      for (std::size_t i = 0; i < axes.size(); ++i) {
        if (row.at(i).is_null()) continue;
        sampled.config.push_back({axes[i], search::value_from(axes[i], row[i])});
      }
      sample.cases.add(sampled);
    }
  }
}

void to_json(Json& json, const FileLines& lines) {
  json = {{"file", lines.file},
          {"digest", lines.digest},
          {"unreached", Json::array()},
          {"reached", Json::array()}};
  for (const auto& [line, has_run] : lines.has_run) {
    json[has_run ? "reached" : "unreached"].push_back(line);
  }
}

void from_json(const Json& json, FileLines& lines) {
  using Numbers = std::vector<std::uint32_t>;
  lines = {field<std::string>(json, "file"), field<std::string>(json, "digest")};
  for (const std::uint32_t line : field<Numbers>(json, "unreached")) lines.has_run[line] = false;
  for (const std::uint32_t line : field<Numbers>(json, "reached")) lines.has_run[line] = true;
}

namespace {

void check_sweep_entries(const Sweep& sweep, std::size_t entry_count) {
  const auto is_damaged = [&](const auto& owner) {
    return std::ranges::any_of(owner.entries, [&](std::size_t i) { return i >= entry_count; });
  };
  if (std::ranges::any_of(sweep.cells, is_damaged) ||
      std::ranges::any_of(sweep.faults, is_damaged)) {
    throw std::runtime_error("its sweep names a finding that it does not hold");
  }
}

}  // namespace

Json json_of(const Report& report) {
  Json json = {{"version", kReportVersion}};
  json.update(tilefuzz::json_of(report));
  return json;
}

std::string json_text_of(const Report& report) { return to_text(json_of(report), 2) + '\n'; }

Report parse_report(std::string_view bytes) {
  const Json json = search::parse_json(bytes);
  if (!json.is_object() || !json.contains("version") || !json.contains("findings")) {
    throw std::runtime_error("it is not a report that --json wrote");
  }
  search::check_format_version(json, kReportVersion);

  auto report = converted<Report>(json);
  for (const TargetSummary& target : report.targets) search::check_target_name(target.target);
  if (report.sweep) check_sweep_entries(*report.sweep, report.entries.size());
  if (report.shard) {
    search::Shard& place = report.shard->place;
    place = search::parse_shard(fmt::format("{}/{}", place.index, place.count));
  }
  return report;
}

Json top_level_of(const std::string& text) {
  const auto keeps = [](int depth, Json::parse_event_t, const Json&) { return depth <= 1; };
  return Json::parse(text, keeps, /*allow_exceptions=*/false);
}

bool is_own_json(const std::string& text) {
  const Json json = top_level_of(text);
  return std::ranges::all_of(
      std::array{"version", "device", "checks", "launches", "unchecked", "findings"},
      [&](const char* key) { return json.contains(key); });
}

Report read_report(const std::filesystem::path& file) {
  const std::string bytes = read_at_most(file, kMaxReportBytes, "a report");
  try {
    return parse_report(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(search::message_about(file, error));
  }
}

}  // namespace tilefuzz::report
