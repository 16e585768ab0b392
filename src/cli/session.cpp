#include "cli/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "finding/files.hpp"
#include "report/json_report.hpp"
#include "report/summary.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

// Said now, it costs the user no run.
void check_writable(const fs::path& file) {
  if (fs::is_directory(file)) {
    throw std::runtime_error(fmt::format("--json {}: that is a folder", file.string()));
  }
  fs::path existing = fs::absolute(file);
  while (!fs::exists(existing)) existing = existing.parent_path();
  const bool has_place = existing == fs::absolute(file) || fs::is_directory(existing);
  if (!has_place || access(existing.c_str(), W_OK) != 0) {
    throw std::runtime_error(
        fmt::format("--json {}: cannot write to {}", file.string(), existing.string()));
  }
}

Status status_of(const report::Report& report) {
  const bool has_error = std::ranges::any_of(report.entries, [&](const report::Entry& entry) {
    // Only fuzzing forgives the finding that a target expects.
    const bool is_forgiven = entry.diagnosis.expected && !report.targets.empty();
    return severity_of(entry.diagnosis.finding.kind) == Severity::Error && !is_forgiven;
  });
  if (has_error || !report.missed.empty()) return Status::Findings;
  const bool is_stale = std::ranges::count(report.replays, "stale", &report::Replay::verdict) != 0;
  return is_stale || !report.unchecked.empty() ? Status::Incomplete : Status::Clean;
}

}  // namespace

Session::Session(Options given) : options(std::move(given)) {
  if (!options.build.empty()) build::check_build_name(options.build);
  if (!options.arch.empty()) build::check_arch_name(options.arch);
  if (!options.json.empty()) check_writable(options.json);
}

void Session::stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { is_stopping = true; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;  // a second one ends the process at once
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

Status Session::finish(const report::Report& report) {
  console.print(report::summary_of(report));
  write_json(report);
  return status_of(report);
}

void Session::write_json(const report::Report& report) const {
  if (!options.json.empty()) write_file(options.json, report::json_text_of(report));
}

std::vector<std::string> words_of(const build::UserFlags& flags) {
  const auto absolute = [](const std::string& folder) {
    return fs::absolute(folder).lexically_normal().string();
  };
  std::vector<std::string> words;
  words.reserve(flags.defines.size());
  for (const std::string& define : flags.defines) words.push_back("-D" + define);
  for (const std::string& folder : flags.include_folders) words.push_back("-I" + absolute(folder));
  for (const std::string& folder : flags.library_folders) words.push_back("-L" + absolute(folder));
  for (const std::string& library : flags.libraries) words.push_back("-l" + library);
  return words;
}

}  // namespace tilefuzz::cli
