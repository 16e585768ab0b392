// Describes the races of a launch: both accesses, and the synchronization that is missing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/check/exemptions/discarded_rows.hpp"
#include "cpu/check/exemptions/idioms.hpp"
#include "cpu/check/exemptions/spare_reads.hpp"
#include "cpu/check/exemptions/spare_slots.hpp"
#include "cpu/check/race/verdict.hpp"
#include "cpu/events/per_block.hpp"

namespace tilefuzz::cpu {

// How far apart the threads of two accesses are, from near to far.
enum class Separation : std::uint8_t { Lanes, Warps, Blocks, Asynchronous };

class RaceLog {
 public:
  void add(const Transfer& transfer, const Viewpoint& viewpoint, const Conflict& conflict);
  // For the stores of two lanes of one warp.
  void add_between_lanes(const Transfer& transfer, const Viewpoint& viewpoint,
                         const Conflict& conflict);

  void end_launch(FaultLog& faults, const CallStacks& stacks, LaunchStatus status);

  RacingLoads loads;
  PerBlock<CachedLines> cached_lines;
  // The exemptions, which may withdraw a race when the launch ends.
  FlagStores flag_stores;
  SpareSlots spare_slots;
  SpareReads spare_reads;
  DiscardedRows discarded_rows;

 private:
  struct Known {
    Separation reach;   // of the two accesses that describe it
    StackId flag_load;  // the one of the two that gives a whole warp one value, if any
  };

  bool is_guess(const Race& race);
  void rank_flag_races(FaultLog& faults, const CallStacks& stacks);
  void describe_by_farthest_pair(FaultLog& faults) const;
  void withdraw_warnings_beside_errors(FaultLog& faults) const;
  bool add_once(std::uint64_t key, const Race& race, const Verdict& verdict);

  std::unordered_map<std::uint64_t, Known> known_;  // by key
  std::vector<std::uint64_t> keys_in_order_;
};

}  // namespace tilefuzz::cpu
