// tilefuzz run: sanitizes a program and the processes that it starts.

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "build/harness_modules.hpp"
#include "build/process.hpp"
#include "cli/commands.hpp"
#include "cli/device.hpp"
#include "cli/harness_file.hpp"
#include "cli/run_scope.hpp"
#include "finding/files.hpp"
#include "report/source_lines.hpp"
#include "report/text.hpp"
#include "shadow/journal.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

class JournalFolder {
 public:
  JournalFolder() : path_(fs::temp_directory_path() / "tilefuzz-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
  }
  ~JournalFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

fs::path compile_program(Session& session, const fs::path& source, const build::Variant& variant) {
  const build::Job job{source, build::Product::Program, variant, session.options.flags};
  const build::Outcome outcome = session.compiler.compile(job);
  if (outcome.status == build::Outcome::Status::Built) return outcome.file;
  if (read_file(source).find("TILEFUZZ_TARGET") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("{} is a harness, not a program; use tilefuzz fuzz", source.string()));
  }
  throw build::compile_error(job, outcome.diagnostics);
}

build::ExitStatus run_program(std::vector<std::string> arguments, const Device& device,
                              const JournalFolder& journals) {
  build::Command command{std::move(arguments), device.environment};
  command.environment[shadow::kJournalFolderVariable] = journals.path();
  build::Process program(command);
  // Ctrl-C reaches the program too. What it found until then is still reported.
  std::signal(SIGINT, SIG_IGN);
  return program.wait();
}

// A program that fails after a finding, or after a kernel that did not run, did not fail by itself.
void account_for_failure(const build::ExitStatus& status, const Device& device,
                         shadow::Observations& seen, report::Report& report) {
  const std::string message = "the program " + status.describe();
  const bool has_error = std::ranges::any_of(seen.findings, [](const Finding& found) {
    return severity_of(found.kind) == Severity::Error;
  });
  if (has_error || (!seen.unchecked.empty() && !device.is_gpu())) {
    report.notes.push_back(message + ", perhaps because of the above");
  } else {
    seen.findings.push_back({.kind = Kind::ProgramFailure, .message = message});
  }
}

}  // namespace

Status run(Session& session) {
  const Options& options = session.options;
  session.console.print_to_stderr();
  std::vector<std::string> arguments = options.operands;
  std::ranges::copy(options.after_dashes, std::back_inserter(arguments));
  if (arguments.empty()) throw std::runtime_error("run needs FILE.cu, or -- PROGRAM ARGS...");

  const shadow::Scope scope = scope_of(options);
  const Device device = choose_device(session, options.arch);
  build::Variant variant{kPrebuilt, device.arch};
  if (arguments.front().ends_with(".cu")) {
    variant.build = options.build.empty() ? build::Variant{}.build : options.build;
    arguments.front() = compile_program(session, arguments.front(), variant);
  }

  const JournalFolder journals;
  scope.store(journals.path());
  const build::ExitStatus status = run_program(arguments, device, journals);
  shadow::Observations seen = shadow::read_journals(journals.path(), !status.succeeded());
  report::Report report = report_for(device);
  std::erase(report.checks, Kind::WrongResult);  // only a harness knows the right results
  if (!status.succeeded()) account_for_failure(status, device, seen, report);
  if (seen.launches + seen.skipped_launches == 0 && seen.findings.empty() &&
      seen.unchecked.empty()) {
    seen.unchecked.push_back({"the program", "it launched no kernel that tilefuzz could see",
                              "run tilefuzz doctor, and check that the program uses CUDA"});
  }

  report.launches = seen.launches;
  report.fallback_sites = seen.fallback_sites;
  report.unchecked = seen.unchecked;
  account_for_scope(options, scope, seen, report);
  for (const Finding& finding : seen.findings) {
    report.entries.push_back(
        {.diagnosis = {finding, report::source_lines_of(finding.stack), device.name},
         .build = variant.build,
         .arch = variant.arch,
         .suppression = suppression_line_for(finding)});
    session.console.print(report::text_of(report.entries.back()) + '\n');
  }
  return session.finish(report);
}

}  // namespace tilefuzz::cli
