// Child processes. No shell is involved, and no child outlives this process.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tilefuzz::build {

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // set on top of this process's own
  std::map<int, int> descriptors;  // the child's descriptor, and ours that it is a copy of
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

  ExitStatus wait();
  void kill();

 private:
  int pid_ = -1;
  std::optional<ExitStatus> status_;
};

struct Captured {
  ExitStatus status;
  std::string output;  // stdout and stderr together
};
Captured run_and_capture(Command command);

}  // namespace tilefuzz::build
