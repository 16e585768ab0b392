#include "cli/workers/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <system_error>

#include "shadow/first_error.hpp"

namespace tilefuzz::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr off_t kMaxLogBytes = 1 << 20;
constexpr off_t kMaxLineBytes = 400;

std::array<int, 2> connected_sockets() {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to a worker");
  }
  return sockets;
}

}  // namespace

WorkerLost::WorkerLost(Kind kind, const std::string& how, std::string last_output)
    : std::runtime_error(
          fmt::format("the worker {}{}{}", how, last_output.empty() ? "" : ": ", last_output)),
      kind(kind),
      how(how),
      last_output(std::move(last_output)) {}

WorkerProcess::WorkerProcess(const Session& session, const Device& device, WorkerOutput output)
    : WorkerProcess(session, device, output, connected_sockets()) {}

WorkerProcess::WorkerProcess(const Session& session, const Device& device, WorkerOutput output,
                             std::array<int, 2> sockets)
    : compiles_on_launch_(device.is_gpu()),
      channel_(sockets[0]),
      log_(memfd_create("tilefuzz-log", MFD_CLOEXEC)),
      first_error_(memfd_create("tilefuzz-first-error", MFD_CLOEXEC)) {
  const harness::Channel workers_end(sockets[1]);  // closed here, so that its death is seen
  fcntl(log_, F_SETFL, O_APPEND);                  // so that the log can be emptied under it
  const int sink = output == WorkerOutput::Shown ? STDERR_FILENO : log_;
  auto environment = device.environment;
  environment[shadow::kFirstErrorVariable] = std::to_string(harness::kFirstErrorDescriptor);
  process_.emplace(build::Command{
      .arguments =
          device.worker.empty() ? std::vector{session.installation.worker.string()} : device.worker,
      .environment = environment,
      .descriptors = {{STDOUT_FILENO, sink},
                      {STDERR_FILENO, sink},
                      {harness::kChannelDescriptor, sockets[1]},
                      {harness::kStatusDescriptor, status_.descriptor()},
                      {harness::kFirstErrorDescriptor, first_error_.number()}},
      .own_group = true});
}

WorkerProcess::~WorkerProcess() { close(log_); }

harness::Message WorkerProcess::receive(double case_seconds) {
  std::uint64_t heartbeat = status_->heartbeat;
  Clock::time_point last_progress = Clock::now();
  while (!channel_.wait(std::chrono::milliseconds(50))) {
    if (Session::is_stopping) throw Stopped();
    if (lseek(log_, 0, SEEK_END) > kMaxLogBytes) std::ignore = ftruncate(log_, 0);
    if (std::exchange(heartbeat, status_->heartbeat) != heartbeat) last_progress = Clock::now();
    const bool may_be_compiling = compiles_on_launch_ && status_->is_first_of_point;
    const std::chrono::duration<double> limit(case_seconds +
                                              (may_be_compiling ? kSetUpSeconds : 0));
    if (Clock::now() - last_progress > limit) {
      process_->kill();
      process_->wait();
      throw WorkerLost(Kind::Timeout, "did not finish in time", last_output());
    }
  }

  std::optional<harness::Message> message = channel_.receive();
  if (!message) {
    const build::ExitStatus status = process_->wait();
    throw WorkerLost(Kind::ProgramFailure, status.describe(), last_output());
  }
  if (const auto* refusal = std::get_if<harness::Refusal>(&*message)) {
    throw std::runtime_error(refusal->reason);
  }
  return std::move(*message);
}

std::optional<Finding> WorkerProcess::first_error() const {
  return shadow::read_first_error(first_error_.number());
}

std::string WorkerProcess::last_output() const {
  const off_t size = lseek(log_, 0, SEEK_END);
  std::string tail(std::clamp<off_t>(size, 0, kMaxLineBytes), '\0');
  if (pread(log_, tail.data(), tail.size(), size - std::ssize(tail)) != std::ssize(tail)) return {};
  tail.erase(tail.find_last_not_of("\r\n") + 1);
  return tail.substr(tail.rfind('\n') + 1);
}

}  // namespace tilefuzz::cli
