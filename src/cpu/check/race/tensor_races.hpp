// Races in tensor memory (PTX ISA 9.7.16.6). Its accesses are few and rectangular, so each quarter
// keeps a plain list of those that nothing has yet overwritten.
//
// A product, a copy or a shift ends with its thread's next commit. A load or a store ends at its
// warp's wait, and a load also once its values are needed. No tcgen05.fence is demanded.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "cpu/check/exemptions/loaded_values.hpp"
#include "cpu/check/race/ordering.hpp"
#include "cpu/check/race/tensor_race_report.hpp"
#include "cpu/check/uninitialized/forks.hpp"

namespace tilefuzz::cpu {

class TensorRaceChecker {
 public:
  explicit TensorRaceChecker(Ordering& ordering) : ordering_(ordering) {}

  void on_launch_begin();
  void on_block_begin(const Block& block);
  void on_warp_end(const WarpState& warp);
  void on_access(const TensorAccess& access);
  void on_turnover(const Block& owner, const TensorArea& columns);
  void on_pair_allocation(const Step& step, const Block& peer);
  void on_wait(const Step& step, AsyncWork work);

  // These follow the values of open loads. All but the first need a call that has kLoadWatcher.
  void on_activation(const WarpState& warp, Activation& activation);
  void on_op(const Step& step);
  // The warp writes to memory other than its stack.
  void on_store(const Step& step);
  void on_stack_access(const Step& step, const Extent& extent);
  void on_stack_access(const Transfer& transfer);
  void on_print(const Transfer& transfer);
  void on_passage(const Passage& passage);

 private:
  // A race with loads counts only once the values of one of them turn out to be wanted.
  struct HeldRace {
    std::uint64_t key;
    Finding finding;
    std::vector<LoadedValues::LoadMark> loads;
  };
  struct OpenLoads {
    LoadedValues values;
    LoadedValues::LoadMark newest = LoadedValues::kNoLoad;
    std::vector<HeldRace> races;
  };
  struct BlockRecords {
    std::array<std::vector<TensorRecord>, kQuarters> quarters;
    Row<OpenLoads> loads;  // by warp
    bool is_used = false;
  };

  OpenLoads& loads_of(const WarpState& warp) { return blocks_[*warp.block].loads[warp.index]; }
  std::vector<TensorRecord>& records_of(const WarpState& warp) {
    return blocks_[*warp.block].quarters[warp.index % kQuarters];
  }

  TensorRecord record_of(const TensorAccess& access);
  bool has_heard(const TensorAccess& access, const TensorRecord& earlier, const Stamp& stamp) const;
  bool follows(const TensorAccess& access, const TensorRecord& earlier) const;
  bool follows_twins(const TensorAccess& access, const std::vector<TensorRecord>& records,
                     TensorRecord shared) const;
  void judge(const TensorAccess& access, TensorRecord& record, std::vector<TensorRecord>& records);
  void report(const TensorAccess& access, const TensorRecord& earlier);
  template <typename IsChosen>
  void end_records(const WarpState& warp, const IsChosen& is_chosen);
  template <typename IsWanted>
  void report_held_races(const WarpState& warp, const IsWanted& is_wanted);
  void finish_ended_loads(const WarpState& warp);

  Ordering& ordering_;
  ForkFinder forks_;
  std::set<StackId> racing_;  // both sides of each race that has been reported
  PerBlock<BlockRecords> blocks_;
  bool is_in_use_ = false;
};

}  // namespace tilefuzz::cpu
