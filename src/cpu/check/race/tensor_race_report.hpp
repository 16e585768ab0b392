// An earlier access to tensor memory, and the words for a race with it.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/check/race/warp_clocks.hpp"
#include "cpu/events/tensor_work.hpp"
#include "finding/finding.hpp"

namespace tilefuzz::cpu {

constexpr bool is_by_tensor_core(TensorUse use) {
  return use == TensorUse::Operand || use == TensorUse::Accumulator || use == TensorUse::Copy ||
         use == TensorUse::Shift;
}

struct TensorRecord {
  TensorUse use = TensorUse::Load;
  TensorArea area;  // all of the access
  // What is left of it, within one quarter.
  LaneMask lanes = 0;
  std::uint32_t first_column = 0;
  std::uint32_t end_column = 0;

  StackId stack = kNoStack;
  LaneMask threads = 0;
  Stamp issued;
  std::optional<Stamp> ended;   // whoever knows of this knows that it is done
  std::uint32_t load = 0;       // its mark in LoadedValues, if it is one
  bool has_twin = false;        // another warp has stored the same values, in no order with it
  bool is_overwritten = false;  // a store has since changed its cells
};

// `knows_of_issue`: the access follows the earlier one's instruction, although not its end.
Finding tensor_race(const TensorAccess& access, const TensorRecord& earlier, bool knows_of_issue);

}  // namespace tilefuzz::cpu
