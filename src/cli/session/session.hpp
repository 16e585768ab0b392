// What the parts of one command share, and how a command ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "build/compiler.hpp"
#include "build/installation.hpp"
#include "build/task_pool.hpp"
#include "cli/session/console.hpp"
#include "cli/session/options.hpp"
#include "cli/session/report_files.hpp"
#include "report/report.hpp"

namespace tilefuzz::cli {

enum class Status : std::uint8_t { Clean = 0, Findings = 1, Error = 2, Incomplete = 3 };

// Unwinds whatever was waiting when the session was told to stop.
struct Stopped : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

struct Session {
  explicit Session(Options given);

  // Has Ctrl-C and SIGTERM set `is_stopping`, so that the command can still report.
  static void stop_on_signals();
  static inline std::atomic<bool> is_stopping = false;

  // Throws Stopped if the session stops first.
  template <class T>
  static const T& await(const std::shared_future<T>& future) {
    while (future.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (is_stopping) throw Stopped();
    }
    return future.get();
  }

  // Prints the summary and writes the files that were asked for.
  Status finish(const report::Report& report);

  const Options options;
  const ReportFiles report_files{options};  // before any thread starts: it sets the environment
  const build::Installation installation = build::Installation::of_this_program();
  build::Compiler compiler{installation.headers, build::default_cache_folder()};
  build::TaskPool compiles{options.jobs};
  Console console;
};

// The flags as they would be typed, with absolute folders.
std::vector<std::string> words_of(const build::UserFlags& flags);

}  // namespace tilefuzz::cli
