// An mbarrier, whose whole state lies in its 8 shared bytes (PTX ISA 9.7.13.15). Every change goes
// through `apply`, so that the checkers hear of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cpu/check/checker.hpp"

namespace tilefuzz::cpu {

struct Mbarrier {
  static Mbarrier& at(std::byte* bytes) { return *reinterpret_cast<Mbarrier*>(bytes); }
  static const Mbarrier& at(const std::byte* bytes) {
    return *reinterpret_cast<const Mbarrier*>(bytes);
  }

  std::uint64_t expected : 20;
  std::uint64_t pending : 20;
  std::int64_t tx_bytes : 21;
  std::uint64_t is_initialized : 1;
  std::uint64_t unused : 1;
  std::uint64_t parity : 1;  // of the phase that is under way
};
static_assert(sizeof(Mbarrier) == sizeof(std::uint64_t));

// What some lanes together, or a copy, do to one mbarrier.
struct MbarrierEvent {
  enum class Action : std::uint8_t { Init, Arrive, ArriveAfterCopies, Transact, Land, Pass, Fail };

  Launch& launch;
  Block& owner;
  std::byte* place;
  Action action;
  const Step* step;  // null for a copy that lands
  std::uint64_t arrivals = 0;
  std::int64_t tx_bytes = 0;  // expected if positive, and arrived if negative
  bool drops = false;
};

void apply(const MbarrierEvent& event);
// A copy or an asynchronous store has moved its bytes.
void land(Launch& launch, Cluster& cluster, std::byte* place, std::uint32_t size_bytes);

// "for phase 0 of an mbarrier, which expected 4,096 bytes, 2,048 arrived".
std::string mbarrier_wait_text(Block& owner, const std::byte* place);
// Where what it lacks was asked for.
std::vector<RelatedPlace> mbarrier_places(const Launch& launch, Block& owner,
                                          const std::byte* place);

}  // namespace tilefuzz::cpu
