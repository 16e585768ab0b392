// An interpreter's native stack says nothing of the script that it runs. So the script's side may
// state its own frames before a CUDA call, through the function that each device library exports:
//
//   void tilefuzz_state_caller_v1(const char* file, int line, const char* function);
//
// Each call adds the next frame outwards for this thread. A null file forgets them all.
#pragma once

#include <vector>

#include "finding/finding.hpp"

namespace tilefuzz::shadow {

// Empty unless this thread has stated some.
const std::vector<Frame>& stated_callers();

}  // namespace tilefuzz::shadow
