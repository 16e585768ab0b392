// Reports two accesses to the same bytes, one of them a write, that nothing orders.
#pragma once

#include "cpu/check/race/ordering.hpp"
#include "cpu/check/race/phase.hpp"
#include "cpu/check/race/recorder.hpp"
#include "cpu/check/race/screen.hpp"

namespace tilefuzz::cpu {

// It keeps a history of the global bytes that are tracked, and of the shared areas that the screen
// leaves to it. It must hear of a transfer before `ordering` does.
class RaceChecker {
 public:
  RaceChecker(Ordering& ordering, Screen& screen) : ordering_(ordering), screen_(screen) {}

  void on_launch_begin(const Launch& launch);
  void on_launch_end(FaultLog& faults, const CallStacks& stacks, LaunchStatus status) {
    state_.log.end_launch(faults, stacks, status);
  }
  void forget_code() { state_.log.loads.forget(); }
  const History& history() const { return state_.history; }
  void on_block_begin(const Block& block);
  void on_barrier_release(const Block& block, std::uint32_t barrier);
  // A thread of the block has acquired from other blocks.
  void on_acquire(const Block& block) { state_.log.cached_lines[block].invalidate(); }
  void on_tensor_access(const TensorAccess& access) {
    state_.log.discarded_rows.note_access(access);
  }
  void on_allocation(const std::byte* bytes, std::size_t size_bytes);

  [[gnu::always_inline]] bool needs_spans(const SimpleTransfer& transfer,
                                          const Extent& extent) const {
    if (extent.space != ptx::Space::Shared)
      return extent.space == ptx::Space::Global && extent.is_tracked;
    return screen_.exact().meets(
        AreaRange::of(extent.first - transfer.warp.shared, extent.length_bytes));
  }
  // For an extent that needs no spans.
  [[gnu::always_inline]] void on_extent(const Step& step, const Extent& extent) {
    if (extent.writes) state_.log.spare_reads.note_write(step);
    if (extent.space == ptx::Space::Local) return;
    if (extent.space == ptx::Space::Shared) {
      screen_.add(step, extent);
    } else {
      // The clocks then tick as they would with a history of these bytes.
      ordering_.stamp(step, extent.writes);
    }
  }

  ValueNeed before_transfer(const Transfer& transfer);
  // These two see the values that `before_transfer` asked for.
  void on_transfer();
  void on_written(const Transfer& transfer);

 private:
  template <typename Use>
  void with_recorders(const Transfer& transfer, const Record& access, std::uint32_t settled,
                      const Use& use);
  bool screen_or_track(const Transfer& transfer, const Record& access, std::span<const Span> spans);
  void check_barriers(const Transfer& transfer);
  void record(const Transfer& transfer, const Record& access, const ReachedAreas& areas);
  ReachedAreas areas_of(const Transfer& transfer, std::span<const Span> spans) const;
  Record record_of_read(const Transfer& transfer);
  void note_cached_lines(const Transfer& transfer, StackId load);
  void read(const Transfer& transfer);
  void write(const Transfer& transfer);
  void catch_up(Phase& phase);
  void make_room(FaultLog& faults);

  Ordering& ordering_;
  Screen& screen_;
  RaceState state_;
  PerBlock<Phase> phases_;
  bool has_phases_ = false;
  Record write_;  // of the running instruction
};

// The reads or the writes of a transfer that is about to happen.
Record record_of(Ordering& ordering, const Transfer& transfer, bool writes);

}  // namespace tilefuzz::cpu
