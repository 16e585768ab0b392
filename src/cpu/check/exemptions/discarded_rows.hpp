// DeepGEMM multiplies 128 rows of A when a tile has only 32 or 64. The rest come from the next
// stage, which a copy may be filling, and their results are never loaded. A race on rows that feed
// a quarter of tensor memory which no warp of the launch loads from changes nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/events/tensor_work.hpp"
#include "cpu/state/fault_log.hpp"

namespace tilefuzz::cpu {

class DiscardedRows {
 public:
  void note_access(const TensorAccess& access) {
    if (access.use == TensorUse::Load)
      loaded_quarters_ |= 1U << access.step->warp.index % kQuarters;
  }
  // `key` is that of a race in the FaultLog.
  void note_race(std::uint64_t key, std::uint8_t quarter_bit) {
    races_.push_back({key, quarter_bit});
  }

  // A launch that was cut short, or that loads nothing at all, shows no intent to discard.
  void end_launch(FaultLog& faults, bool is_complete) {
    for (const auto& [key, quarter_bit] : races_) {
      if (is_complete && loaded_quarters_ != 0 && (loaded_quarters_ & quarter_bit) == 0)
        faults.withdraw(Kind::Race, key);
    }
    races_.clear();
    loaded_quarters_ = 0;
  }

 private:
  struct Race {
    std::uint64_t key;
    std::uint8_t quarter_bit;
  };

  std::vector<Race> races_;
  std::uint32_t loaded_quarters_ = 0;
};

}  // namespace tilefuzz::cpu
