#include "cpu/exec/origins.hpp"

#include <algorithm>

namespace tilefuzz::cpu {

Origin Origins::of_call(const Activation& callee) {
  if (callee.origin == kNoOrigin) callee.origin = of(*callee.caller, *callee.call);
  return callee.origin;
}

Origin Origins::number(Origin callers, const Op& op) {
  const auto [entry, is_new] = numbers_.try_emplace({callers, &op}, steps_.size());
  if (is_new) steps_.push_back(entry->first);
  return entry->second;
}

std::vector<const Op*> Origins::ops_of(Origin origin) const {
  std::vector<const Op*> ops;
  for (; origin != kNoOrigin; origin = steps_[origin].first) ops.push_back(steps_[origin].second);
  std::ranges::reverse(ops);
  return ops;
}

const ptx::Instruction& Origins::instruction_of(Origin origin) const {
  return *steps_[origin].second->site->instruction;
}

std::vector<Frame> Origins::stack_of(const ptx::Module& module, Origin origin) const {
  std::vector<Frame> stack;
  for (; origin != kNoOrigin && stack.size() < kMostFrames; origin = steps_[origin].first) {
    append_frames(module, *steps_[origin].second->site, stack);
  }
  return stack;
}

}  // namespace tilefuzz::cpu
