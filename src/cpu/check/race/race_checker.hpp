// Reports two accesses to the same bytes, one of them a write, that nothing orders.
#pragma once

#include "cpu/check/race/ordering.hpp"
#include "cpu/check/race/phase.hpp"
#include "cpu/check/race/recorder.hpp"

namespace tilefuzz::cpu {

// It must hear of a transfer before `ordering` does.
class RaceChecker final : public Checker {
 public:
  explicit RaceChecker(Ordering& ordering) : ordering_(ordering) {}

  void on_launch_begin(Launch& launch) override;
  void on_launch_end(Launch& launch, LaunchStatus status) override;
  void on_block_begin(Launch& launch, Block& block) override;
  void on_barrier_release(Block& block, std::uint32_t barrier) override;
  void on_transfer(const Transfer& transfer) override;
  void on_written(const Transfer& transfer) override;
  void on_allocation(const std::byte* bytes, std::size_t size_bytes) override;

 private:
  template <typename Use>
  void with_recorders(const Transfer& transfer, const Record& access, std::uint32_t settled,
                      const Use& use);
  void record(const Transfer& transfer, const Record& access, const Hull& hull);
  Hull hull_of(const Transfer& transfer, std::span<const Span> spans) const;
  void read(const Transfer& transfer);
  void write(const Transfer& transfer);
  void catch_up(Phase& phase);
  void make_room(Launch& launch);
  void note_disputed_bytes(const Transfer& transfer);

  Ordering& ordering_;
  RaceState state_;
  PerBlock<Phase> phases_;
  bool has_phases_ = false;
  Record write_;  // of the running instruction
};

// The reads or the writes of a transfer that is about to happen.
Record record_of(Ordering& ordering, const Transfer& transfer, bool writes);

}  // namespace tilefuzz::cpu
