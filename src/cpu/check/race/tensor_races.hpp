// Races in tensor memory (PTX ISA 9.7.16.6). Its accesses are few and rectangular, so each quarter
// keeps a plain list of those that nothing has yet overwritten.
//
// A product, a copy or a shift ends with its thread's next commit. A load or a store ends at its
// warp's wait, and a load also once its values are stored. No tcgen05.fence is demanded.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/check/exemptions/stored_loads.hpp"
#include "cpu/check/race/ordering.hpp"
#include "cpu/check/race/tensor_race_report.hpp"

namespace tilefuzz::cpu {

class TensorRaceChecker {
 public:
  explicit TensorRaceChecker(Ordering& ordering) : ordering_(ordering) {}

  void forget_code() { stored_loads_.forget(); }
  void on_launch_begin() { is_in_use_ = false; }
  void on_block_begin(const Block& block);
  void on_warp_end(const WarpState& warp);
  void on_access(const TensorAccess& access);
  void on_turnover(const Block& owner, const TensorArea& columns);
  void on_pair_allocation(const Step& step, const Block& peer);
  void on_wait(const Step& step, AsyncWork work);
  // The warp writes to memory other than its stack.
  [[gnu::always_inline]] void on_store(const Step& step) {
    if (is_in_use_ && !loads_of(step.warp).empty()) end_stored_loads(step);
  }

 private:
  // A race with a load counts only once the load's values turn out to be wanted.
  struct HeldRace {
    std::uint64_t key;
    Finding finding;
    bool is_superseded = false;  // as in TensorRecord
  };
  struct OpenLoad {
    StackId stack;
    const Site* site;
    std::vector<HeldRace> races;
  };
  struct BlockRecords {
    std::array<std::vector<TensorRecord>, kQuarters> quarters;
    Row<std::vector<OpenLoad>> loads;  // by warp
    bool is_used = false;
  };

  std::vector<OpenLoad>& loads_of(const WarpState& warp) {
    return blocks_[*warp.block].loads[warp.index];
  }
  std::vector<TensorRecord>& records_of(const WarpState& warp) {
    return blocks_[*warp.block].quarters[warp.index % kQuarters];
  }

  TensorRecord record_of(const TensorAccess& access);
  bool has_heard(const TensorAccess& access, const TensorRecord& earlier, const Stamp& stamp) const;
  bool follows(const TensorAccess& access, const TensorRecord& earlier) const;
  bool follows_twin(const TensorAccess& access, const std::vector<TensorRecord>& records,
                    const TensorRecord& earlier) const;
  void add(const TensorAccess& access, TensorRecord record, std::vector<TensorRecord>& records);
  void report(const TensorAccess& access, const TensorRecord& earlier);
  void open_load(const TensorAccess& access, StackId stack);
  template <typename IsChosen>
  void end_records(const WarpState& warp, const IsChosen& is_chosen);
  void end_load(const WarpState& warp, OpenLoad& load, bool was_awaited);
  void end_stored_loads(const Step& store);

  Ordering& ordering_;
  StoredLoads stored_loads_;
  PerBlock<BlockRecords> blocks_;
  bool is_in_use_ = false;
};

}  // namespace tilefuzz::cpu
