// An mbarrier, whose whole state lies in its 8 shared bytes (PTX ISA 9.7.13.15).
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilefuzz::cpu {

struct Mbarrier {
  static Mbarrier& at(std::byte* bytes) { return *reinterpret_cast<Mbarrier*>(bytes); }

  void init(std::uint32_t count) { *this = {count, count, 0, 1, 0, 0}; }

  void arrive(std::uint32_t count) {
    pending -= count;
    end_phase_if_complete();
  }

  void expect_tx(std::uint32_t bytes) {
    tx_bytes += bytes;
    end_phase_if_complete();
  }

  void complete_tx(std::uint32_t bytes) {
    tx_bytes -= bytes;
    end_phase_if_complete();
  }

  void end_phase_if_complete() {
    if (pending != 0 || tx_bytes != 0 || is_initialized == 0) return;
    parity ^= 1;
    pending = expected;
  }

  std::uint64_t expected : 20;
  std::uint64_t pending : 20;
  std::int64_t tx_bytes : 21;
  std::uint64_t is_initialized : 1;
  std::uint64_t unused : 1;
  std::uint64_t parity : 1;  // of the phase that is under way
};
static_assert(sizeof(Mbarrier) == sizeof(std::uint64_t));

}  // namespace tilefuzz::cpu
