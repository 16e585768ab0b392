// The work that a context has been given and has not finished.
//
// An event follows each piece, and tells when it has finished. A write to host memory would do too,
// but it keeps a dependent launch from starting early, and lets only 8 streams run at once
// (measured on an H200). Events cannot be read once a kernel has killed the context, so a launch
// that must wait for its stream anyway is also preceded by such a write, which tells that it has
// started.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shadow/host/host_stack.hpp"

namespace tilefuzz::gpu {

struct Work {
  std::string kernel;  // mangled; empty for a graph or a free
  shadow::HostStack started_at;
  bool is_dependent = false;  // it may start before the work ahead of it has finished
};

// Safe to use from any thread.
class WorkLog {
 public:
  struct Ticket {
    std::uint64_t number = 0;
    std::uint64_t stream = 0;
    std::size_t slot = 0;  // of its event, and of the word that may be set to 1 as it starts
  };

  // Each slot can follow one piece of work at a time.
  WorkLog(std::span<std::uint32_t> words, std::function<bool(std::size_t slot)> has_event_passed);

  // Throws std::runtime_error if every slot is taken.
  Ticket add(Work work, std::uint64_t stream);
  // The work and its event are now in the stream. Until then its time is the host's, which may be
  // compiling it.
  void mark_queued(Ticket ticket);
  // The work never reached its stream.
  void cancel(Ticket ticket);

  // These ask the events.
  bool is_idle();
  // A number that grows whenever work finishes, or nothing while the device has none.
  std::optional<std::uint64_t> progress();
  // What may be running, oldest first. It is exact for a stream whose work sets its words.
  std::vector<Work> maybe_running();

  // These go by what the events said last.
  bool is_finished(Ticket ticket);
  bool is_busy(std::uint64_t stream);
  // The newest unfinished work of each stream.
  std::vector<Ticket> last_tickets();
  // All work with a lower number than this has finished.
  std::uint64_t finished_below();

 private:
  struct Entry {
    Ticket ticket;
    Work work;
    bool queued = false;
  };

  void drop_finished();

  std::mutex mutex_;
  std::span<std::uint32_t> words_;
  std::function<bool(std::size_t)> has_event_passed_;
  std::vector<std::size_t> free_slots_;
  std::map<std::uint64_t, std::deque<Entry>> unfinished_;  // by stream, oldest first; none is empty
  std::uint64_t added_ = 0;
};

}  // namespace tilefuzz::gpu
