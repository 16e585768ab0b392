// Shared bytes that several lanes of one warp gave different values. Scatters send their unwanted
// items to one spare slot in this way, so it is a race only if somebody reads the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>

#include "cpu/check/fault_log.hpp"
#include "cpu/check/race/warp_clocks.hpp"
#include "cpu/check/span.hpp"

namespace tilefuzz::cpu {

class ContestedBytes {
 public:
  // `key` is that of the race in the FaultLog.
  void add(const std::byte* bytes, std::uint64_t key, const Stamp& stamp);
  bool empty() const { return contests_.empty(); }

  void note_reads(std::span<const Span> spans);
  // A write that follows some synchronization ends the contest.
  void note_writes(std::span<const Span> spans, const Stamp& stamp);
  void forget(const std::byte* bytes, std::size_t size_bytes);
  // Withdraws the races whose bytes were never read.
  void end_launch(FaultLog& faults);

 private:
  struct Contest {
    std::uint64_t key;
    Stamp stamp;
  };

  std::map<const std::byte*, Contest> contests_;
  std::set<std::uint64_t> all_;
  std::set<std::uint64_t> read_;
};

}  // namespace tilefuzz::cpu
