// tilefuzz show: prints stored cases. It compiles and runs nothing.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/replay/diagnosis.hpp"
#include "cli/session/stored_files.hpp"
#include "finding/wording.hpp"
#include "report/text.hpp"

namespace tilefuzz::cli {

Status show(Session& session) {
  report::Report report{.cases = 0};
  for (const auto& [path, stored] : read_stored_files(session.options.operands)) {
    if (stored.diagnosis) {
      report.device = stored.diagnosis->device;
      report.arch = stored.arch;
      report.entries.push_back(entry_of(stored, path));
      session.console.print(report::text_of(report.entries.back()));
    } else {
      const std::string line = fmt::format("{}: a case of target {}, with no finding: {}",
                                           path.string(), stored.target, text_of(stored.config));
      session.console.print(printable(line) + '\n');
    }
  }
  session.report_files.write(report);
  return Status::Clean;
}

}  // namespace tilefuzz::cli
