// Results on stdout and live progress on stderr, from any thread.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace tilefuzz::cli {

class Console {
 public:
  // For `run`, where stdout is the program's.
  void print_to_stderr() { results_ = stderr; }
  void print(std::string_view text);
  // Throws std::runtime_error if any results could not be printed.
  void check_printed();

  // While it lives, shows what `describe` returns: on a terminal as one line that changes in
  // place, and in a log as a new line now and then.
  class Progress {
   public:
    Progress(Console& console, std::function<std::string()> describe);

   private:
    std::jthread ticker_;
  };

 private:
  void show_progress(const std::string& line);
  void erase_progress();

  std::mutex mutex_;
  std::FILE* results_ = stdout;
  bool progress_is_shown_ = false;
  int print_error_ = 0;
};

}  // namespace tilefuzz::cli
