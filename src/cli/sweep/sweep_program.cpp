#include "cli/sweep/sweep_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "cli/run/program_check.hpp"
#include "cli/run/run_scope.hpp"
#include "cli/workers/uninstrumented.hpp"
#include "finding/wording.hpp"

namespace tilefuzz::cli {
namespace {

// Cells run side by side, so a program's output is only quoted, where it fails by itself.
report::Report check_quietly(const Options& options, const ProgramCheck& check) {
  std::string last_output;
  report::Report report = check_program(options, check, [&](const build::Command& command) {
    const build::Captured captured = build::run_and_capture(command);
    last_output = last_line_of(captured.output);
    return captured.status;
  });
  for (report::Entry& entry : report.entries) {
    Finding& finding = entry.diagnosis.finding;
    if (finding.kind == Kind::ProgramFailure && !last_output.empty()) {
      finding.consequences.push_back("its last output: " + last_output);
    }
  }
  return report;
}

// What was suppressed or skipped is still there, and would be performed.
bool checks_clean(const report::Report& report, const shadow::Scope& scope) {
  return scope.has_everything() && report.unchecked.empty() &&
         std::ranges::none_of(report.entries, [](const report::Entry& entry) {
           return is_error(entry.diagnosis.finding);
         });
}

report::Report check_on_gpu(const Options& options, ProgramCheck check) {
  // A program may need all of the GPU's memory.
  static std::mutex one_at_a_time;
  const std::scoped_lock turn(one_at_a_time);
  report::Report report = check_quietly(options, check);
  if (!checks_clean(report, check.scope)) return report;
  check.device = without_instrumentation(check.device);
  for (report::Entry& entry : check_quietly(options, check).entries) {
    mark_as_uninstrumented(entry.diagnosis.finding);
    report.entries.push_back(std::move(entry));
  }
  return report;
}

Cell compile_and_check(Session& session, const shadow::Scope& scope, Cell cell) {
  ProgramCheck check{session.options.after_dashes, cell.build, cell.device, scope};
  try {
    check.arguments.insert(check.arguments.begin(),
                           compile_program(session, cell.subject, {cell.build, cell.device.arch}));
  } catch (const build::CompileError& error) {
    cell.compile_error = error;
    return cell;
  }
  cell.report = cell.device.is_gpu() ? check_on_gpu(session.options, check)
                                     : check_quietly(session.options, check);
  return cell;
}

}  // namespace

std::vector<Cell> sweep_program(Session& session, const std::filesystem::path& source,
                                const Matrix& matrix) {
  const shadow::Scope scope = scope_of(session.options);
  std::vector<Cell> cells;
  std::vector<std::shared_future<Cell>> checked;
  for (const std::string& build : matrix.builds) {
    for (const Device& device : matrix.devices) {
      cells.push_back({source, build, device});
      // The task owns its inputs, because it goes on if the session stops.
      checked.push_back(session.compiles.submit([&session, scope, cell = cells.back()] {
        return compile_and_check(session, scope, cell);
      }));
    }
  }

  std::atomic<std::size_t> done = 0;
  const Console::Progress progress(session.console, [&] {
    return fmt::format("{} of {} cells done", done.load(), checked.size());
  });
  try {
    for (; done < cells.size(); ++done) cells[done] = Session::await(checked[done]);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): what has finished is reported.
  }
  excuse_refusals(cells);
  return cells;
}

}  // namespace tilefuzz::cli
