#include "cli/session/report_files.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <map>
#include <system_error>

#include "finding/files.hpp"
#include "report/html.hpp"
#include "report/json_report.hpp"
#include "report/junit.hpp"
#include "report/sarif.hpp"
#include "report/source_lines.hpp"
#include "report/source_tree.hpp"
#include "shadow/line_log.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

struct ReportFormat {
  std::string_view flag;
  fs::path Options::* file;
  std::string (*text_of)(const report::Report&);
};

constexpr std::array kReportFormats = {
    ReportFormat{"--json", &Options::json, report::json_text_of},
    ReportFormat{"--sarif", &Options::sarif, report::sarif_text_of},
    ReportFormat{"--junit", &Options::junit, report::junit_text_of},
    ReportFormat{"--html", &Options::html, report::html_text_of},
};

void check_writable(std::string_view flag, const fs::path& file) {
  if (fs::is_directory(file)) {
    throw std::runtime_error(fmt::format("{} {}: that is a folder", flag, file.string()));
  }
  fs::path existing = fs::absolute(file);
  while (!fs::exists(existing)) existing = existing.parent_path();
  const bool has_place = existing == fs::absolute(file) || fs::is_directory(existing);
  if (!has_place || access(existing.c_str(), W_OK) != 0) {
    throw std::runtime_error(
        fmt::format("{} {}: cannot write to {}", flag, file.string(), existing.string()));
  }
}

// A file in memory leaves nothing behind, however this process ends.
fs::path open_line_log() {
  const int descriptor = memfd_create("tilefuzz-lines", MFD_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot log lines");
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace

ReportFiles::ReportFiles(const Options& options) : options_(options), line_log_(open_line_log()) {
  std::map<fs::path, std::string_view> flag_of_file;
  for (const ReportFormat& format : kReportFormats) {
    const fs::path& file = options.*format.file;
    if (file.empty()) continue;
    check_writable(format.flag, file);
    const auto [other, is_new] =
        flag_of_file.emplace(fs::absolute(file).lexically_normal(), format.flag);
    if (!is_new) {
      throw std::runtime_error(
          fmt::format("{} and {} both name {}", other->second, format.flag, file.string()));
    }
  }
  setenv(shadow::kLineLogVariable, line_log_.c_str(), 1);
  if (!options.html.empty()) setenv(shadow::kLinesAtAnyCostVariable, "1", 1);
}

void ReportFiles::add_lines(report::Report& report) const {
  // One file may have been compiled under several spellings of its path.
  for (const auto& [file, has_run] : shadow::read_line_log(line_log_)) {
    if (report::is_toolchain_header(file)) continue;
    const std::string path = fs::path(file).lexically_normal();
    merge_into(report.lines, {path, report::SourceText(path).digest(), has_run});
  }
}

void ReportFiles::write(report::Report report) const {
  const auto is_wanted = [&](const ReportFormat& format) {
    return !(options_.*format.file).empty();
  };
  if (std::ranges::none_of(kReportFormats, is_wanted)) return;
  add_lines(report);
  std::exception_ptr failure;
  for (const ReportFormat& format : kReportFormats) {
    try {
      if (is_wanted(format)) write_file(options_.*format.file, format.text_of(report));
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tilefuzz::cli
