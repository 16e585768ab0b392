// Child processes. No shell is involved, and no child outlives this process.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilefuzz::build {

// Besides `descriptors`, a child gets only those that this process was started with.
struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // set on top of this process's own
  std::map<int, int> descriptors;  // the child's descriptor, and ours that it is a copy of
  std::filesystem::path folder;    // where it runs; empty: where this process does
  // Its descendants end with it. That takes a process group of its own, in which it can neither
  // read the terminal nor hear Ctrl-C.
  bool own_group = false;
};

struct ExitStatus {
  int code = 0;
  int signal = 0;  // not 0 if a signal ended it

  bool succeeded() const { return code == 0 && signal == 0; }
  // "exited with status 3", "was ended by SIGSEGV (Segmentation fault)".
  std::string describe() const;
};

// Any thread may start one. It is killed when this object goes.
class Process {
 public:
  // Throws std::runtime_error if the program cannot be started.
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Any threads may call these, at once and repeatedly.
  ExitStatus wait();
  void kill();
  void send_signal(int signal);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Captured {
  ExitStatus status;
  std::string output;  // stdout and stderr together
};
// Runs it to its end, in a group of its own and with nothing to read.
Captured run_and_capture(Command command);

// The executable file that a shell would run for `name`, as an absolute path.
std::optional<std::filesystem::path> find_program(std::string_view name);

}  // namespace tilefuzz::build
