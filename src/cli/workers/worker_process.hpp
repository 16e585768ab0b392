// One worker, from its start to its end, which may be a crash or a hang.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "build/descriptor.hpp"
#include "build/process.hpp"
#include "cli/workers/device.hpp"
#include "harness/channel.hpp"
#include "harness/status_page.hpp"

namespace tilefuzz::cli {

enum class WorkerOutput : std::uint8_t {
  Kept,   // only its last line is used, to explain a crash
  Shown,  // on stderr
};

struct WorkerLost : std::runtime_error {
  WorkerLost(Kind kind, const std::string& how, std::string last_output);

  Kind kind;  // ProgramFailure or Timeout
  std::string how;
  std::string last_output;
};

class WorkerProcess {
 public:
  WorkerProcess(const Session& session, const Device& device, WorkerOutput output);
  ~WorkerProcess();

  void send(harness::Message request) { channel_.send(std::move(request)); }

  // The next message. Throws std::runtime_error for a Refusal, Stopped, or WorkerLost if the worker
  // has died or spends longer than this on one case.
  harness::Message receive(double case_seconds);

  // For the requests that run no case.
  template <class Reply>
  Reply call(harness::Message request) {
    send(std::move(request));
    return std::get<Reply>(receive(kSetUpSeconds));
  }

  // What the device had found in the case that a lost worker was running.
  std::optional<Finding> first_error() const;

  harness::Status& status() const { return *status_.operator->(); }

 private:
  // Making a context on a busy machine, or compiling a large kernel for the GPU, can take minutes.
  static constexpr double kSetUpSeconds = 300;

  WorkerProcess(const Session& session, const Device& device, WorkerOutput output,
                std::array<int, 2> sockets);
  std::string last_output() const;

  bool compiles_on_launch_;
  harness::StatusPage status_;
  harness::Channel channel_;
  int log_;
  build::Descriptor first_error_;
  std::optional<build::Process> process_;
};

}  // namespace tilefuzz::cli
