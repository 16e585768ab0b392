// Finds the host touching pinned or managed memory that work still uses, as far as the program
// knows: it has not waited for that work.
//
// A page in which every access would be such a race is protected, and a fault there names the
// host's line. No other page is, since a system call fails on a protected page. In the others, a
// write shows when the host waits, as a change in the bytes.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "cpu/check/launches/open_accesses.hpp"
#include "shadow/rules/object.hpp"

namespace tilefuzz::cpu::api {

class HostWatch {
 public:
  HostWatch(const launches::Timeline& timeline, const bool& uses_pytorch)
      : timeline_(timeline), uses_pytorch_(uses_pytorch) {}

  // While one exists, no page is protected, so the device can do its work.
  class Pause {
   public:
    explicit Pause(HostWatch& watch);
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    HostWatch& watch_;
  };

  // Watches what the operation has touched. Returns true instead if it may have set a flag that
  // the host polls.
  bool add(const launches::OperationPtr& operation, launches::Trace& trace, bool sets_flag);
  // After the host has waited for something.
  void end_completed();
  void forget(launches::ByteRange range);

 private:
  struct Watch {
    launches::Layer access;  // its bytes are unused
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    shadow::Object object;
    std::size_t digest = 0;
    bool is_stale = false;  // the digest, since the device has written to the bytes
    std::uint32_t later_operations = 0;

    bool is_changed() const;
  };
  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  static void on_fault(int signal, siginfo_t* information, void* context);
  void report_fault(std::uint64_t address, void* instruction, bool writes);
  static void add_runs(const launches::Stripe& stripe, Watch watch, std::vector<Watch>& added);
  void add_watch(Watch watch);
  void end(const Watch& watch);
  void end_if(const std::function<bool(const Watch&)>& is_over);
  std::vector<Range> pages_to_protect(bool only_written) const;
  void protect();
  void unprotect();

  const launches::Timeline& timeline_;
  const bool& uses_pytorch_;
  std::recursive_mutex mutex_;  // any thread may fault, with or without the device's lock
  std::deque<Watch> watches_;   // oldest first
  std::vector<Range> protected_;
  int pauses_ = 0;
  struct sigaction programs_handler_{};
};

}  // namespace tilefuzz::cpu::api
