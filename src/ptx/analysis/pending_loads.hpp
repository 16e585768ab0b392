// A GPU waits for a load only when its value is needed. So a load from shared memory may still be
// under way when its thread arrives at an mbarrier, and so lets a bulk copy refill those bytes.
#pragma once

#include <set>

#include "ptx/syntax/module.hpp"

namespace tilefuzz::ptx {

// The shared loads from which some path leads to an arrival, with nothing between that waits for
// them, and those that load the reply to a try_cancel.
std::set<const Instruction*> loads_pending_at_arrivals(const Function& function);

}  // namespace tilefuzz::ptx
