// Small idioms of correct library code that the general rules would report. The two larger ones
// have files of their own: spare_reads.hpp and spare_slots.hpp.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "cpu/events/transfer.hpp"
#include "cpu/state/fault_log.hpp"

namespace tilefuzz::cpu {

// Volatile stores that some thread polls set a flag, and several threads may set one in any order.
class FlagStores {
 public:
  void add(StackId store) { stores_.insert(store); }
  // `key` is that of a race between these two writes, in the FaultLog.
  void note_race(StackId one, StackId other, std::uint64_t key) {
    races_.push_back({one, other, key});
  }
  void end_launch(FaultLog& faults);

 private:
  struct Race {
    StackId one;
    StackId other;
    std::uint64_t key;
  };

  std::unordered_set<StackId> stores_;
  std::vector<Race> races_;
};

// After a sum over shuffles, several lanes hold the result and all may store it. Each has added in
// its own order, or fused its own product, so the last bits can differ.
bool differ_by_rounding(const ptx::Instruction& store, const std::byte* one,
                        const std::byte* other);

// Triton changes a tile's layout through shared memory, and there lets every thread that holds a
// copy of an element store it. Copies of a sum can differ by any amount of rounding.
inline bool stores_copies_of_elements(const Step& store) {
  return store.warp.launch->kernel->module.ptx().producer == ptx::Producer::Triton;
}

// CUB's selection in place sets a flag with no fence, to say that the reads before its last barrier
// are done. Only a store by one lane counts as such a flag, since a whole output may be volatile.
inline bool announces_finished_reads(const Step& strong_write) {
  return !strong_write.traits().is_update && std::has_single_bit(strong_write.lanes);
}

// CUTLASS's ping-pong kernels write a launch-control reply themselves, put a proxy fence after it,
// and complete its bytes with a relaxed complete_tx. That stands in for an asynchronous write, and
// so passes on what the warp has fenced.
inline bool stands_in_for_async_write(const Step& mbarrier_change) {
  return mbarrier_change.op.site->instruction->is("mbarrier.complete_tx");
}

// CUTLASS's sparse kernels for sm_120 run ldmatrix on into the next stage, and drop what it loads.
// Being volatile assembly, that stays in the PTX, where a compiler would remove any other dead
// load.
template <typename IsUsed>
bool is_dropped_matrix_load(const ptx::Instruction& instruction, const IsUsed& is_used) {
  return instruction.is("ldmatrix") &&
         instruction.operands.at(0).kind == ptx::Operand::Kind::Vector &&
         std::ranges::none_of(instruction.operands[0].parts, is_used);
}

// CUTLASS's epilogues for sm_100 exit with no wait for their last bulk stores, unless they load C.
// Those for Hopper always wait.
inline bool may_exit_under_bulk_store(const WarpState& warp) {
  constexpr int kFirstBlackwell = 100;
  return warp.launch->limits.sm_version >= kFirstBlackwell;
}

// CUB makes a warp's exclusive sum by taking each lane's own term from its inclusive sum. In the
// first lane whose term is uninitialized padding, the term cancels and leaves the sum of the lane
// before. Returns that lane, if this subtraction has one.
LaneMask lane_where_scan_cancels(const Step& subtraction, LaneMask tainted_sums,
                                 LaneMask tainted_terms);

}  // namespace tilefuzz::cpu
