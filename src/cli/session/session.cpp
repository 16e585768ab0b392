#include "cli/session/session.hpp"

#include <csignal>
#include <utility>

#include "report/standing.hpp"
#include "report/summary.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

Status status_of(const report::Report& report) {
  const report::Verdict verdict = report::verdict_of(report);
  if (verdict == report::Verdict::Failed) return Status::Findings;
  return verdict == report::Verdict::Incomplete ? Status::Incomplete : Status::Clean;
}

}  // namespace

Session::Session(Options given) : options(std::move(given)) {
  if (!options.build.empty()) build::check_build_name(options.build);
  if (!options.arch.empty()) build::check_arch_name(options.arch);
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
  report_files.write(report);
  return status_of(report);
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
