// Time on the device, in nanoseconds. It passes only as the kernel runs, so it is the same in every
// run. The warps of one round wait side by side, so only the longest wait among them counts.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilefuzz::cpu {

class Clock {
 public:
  std::uint64_t now() const { return before_round_ + longest_turn_; }

  // The running warp takes this long. Time never stands still for it.
  void pass(std::uint64_t nanoseconds) {
    turn_ += nanoseconds;
    longest_turn_ = std::max(longest_turn_ + 1, turn_);
  }

  void begin_turn() { turn_ = 0; }

  void begin_round() {
    before_round_ = now();
    longest_turn_ = 0;
  }

 private:
  std::uint64_t before_round_ = 0;
  std::uint64_t longest_turn_ = 0;
  std::uint64_t turn_ = 0;
};

}  // namespace tilefuzz::cpu
