// What kernels with tcgen05 leave unordered, with no effect on a result.
#pragma once

#include "cpu/events/tensor_work.hpp"

namespace tilefuzz::cpu {

// Warps of one quarter may all store the same values, such as zeros or a copy of the scales.
bool stores_what_is_there(const TensorRows& store);

// Triton invalidates the mbarriers of its stages before it waits for its last product. The late
// arrival then changes nothing that is ever read.
inline bool may_overtake_commit(const Step& write) {
  return write.op.site->instruction->is("mbarrier.inval");
}

// The two blocks of a pair allocate as one, and free as one. But neither may free while the other
// is still in its allocation.
constexpr bool is_one_act_of_pair(TensorUse earlier, TensorUse later) {
  if (earlier == TensorUse::Free || later == TensorUse::Free) return earlier == later;
  return earlier == TensorUse::Allocation || later == TensorUse::Allocation;
}

}  // namespace tilefuzz::cpu
