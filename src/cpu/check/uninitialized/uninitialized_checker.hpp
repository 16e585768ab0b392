// Follows uninitialized values from the load that read them, and reports those that reach an
// address, a branch, global memory or printf. A call pays for that only once it holds such a value.
#pragma once

#include "cpu/check/uninitialized/forks.hpp"
#include "cpu/check/uninitialized/mark_runs.hpp"
#include "cpu/check/uninitialized/memory_flow.hpp"
#include "cpu/check/uninitialized/range_flow.hpp"
#include "cpu/check/uninitialized/tensor_flow.hpp"
#include "cpu/events/shared_areas.hpp"

namespace tilefuzz::cpu {

class UninitializedChecker {
 public:
  void on_launch_begin();
  void on_block_begin(const Block& block);
  void on_activation(const WarpState& warp, Activation& activation);
  void on_warp_end(const WarpState& warp);

  // Whether the extent reads an uninitialized byte, and so cannot take the fast path.
  [[gnu::always_inline]] bool needs_spans(const SimpleTransfer& transfer, const Extent& extent) {
    if (extent.writes && !transfer.traits().is_update) return false;
    if (extent.space == ptx::Space::Shared) {
      const Block& block = *transfer.warp.block;
      const AreaRange areas =
          AreaRange::of(extent.first - transfer.warp.shared, extent.length_bytes);
      if (is_known_clean(block, areas) || learn_if_clean(block, areas)) return false;
    }
    return is_marked(transfer.warp.launch->memory.marks(), extent);
  }
  [[gnu::always_inline]] bool is_known_clean(const Block& block, const AreaRange& areas) const {
    const CleanAreas& clean = clean_[block];
    return clean.marking_stores == memory_.marking_stores() && clean.areas.covers(areas);
  }
  // For an extent that needs no spans, in a call whose registers are all clean.
  [[gnu::always_inline]] void on_extent(const Step& step, const Extent& extent) {
    if (!extent.writes || step.traits().is_update) return;
    clear_marks(step.warp.launch->memory.marks(), extent);
    outputs_.note_clean(step, extent);
  }
  void on_transfer(const Transfer& transfer);
  void on_print(const Transfer& transfer);
  void on_op(const Step& step);
  void on_division_by_zero(const Step& step);
  void on_id_of_failure(const Step& step);
  void on_passage(const Passage& passage);
  void on_meeting(const Step& step);
  static void on_scattered(std::span<const Path> parts);
  TensorFlow& tensor_memory() { return tensor_memory_; }

 private:
  // A tile is read many times, and mostly has no unwritten byte.
  struct CleanAreas {
    SharedAreas areas;
    std::uint64_t marking_stores = 0;  // as MemoryFlow counted them when the areas were seen
  };

  // Lanes for which an uninitialized value decides where the running op loads, or whether it does.
  struct ChosenLoad {
    const Op* op = nullptr;
    TaintedLanes choice;
  };

  bool learn_if_clean(const Block& block, const AreaRange& areas);
  void judge(const Step& step, Slot slot, Use use);
  void judge_addresses(const Step& step);
  void judge_builtin_arguments(const Step& step);
  void judge_load(const Step& step, const TaintedLanes& guard);
  bool enter_fork(const Step& step);
  static void leave_forks(const Step& step);
  void follow(const Step& step);
  void follow_call(const Step& step);
  void follow_parameter(const Step& step, bool stores);

  Sources sources_;
  OutputJudge outputs_{sources_};
  RegisterFlow registers_{sources_};
  MemoryFlow memory_{sources_, registers_, outputs_};
  TensorFlow tensor_memory_{sources_, [this](const Block& block, const AreaRange& areas) {
                              return is_known_clean(block, areas) || learn_if_clean(block, areas);
                            }};
  RangeFlow ranges_;
  ForkFinder forks_;
  ChosenLoad chosen_load_;
  PerBlock<CleanAreas> clean_;
};

}  // namespace tilefuzz::cpu
