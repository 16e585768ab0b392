// Runs a grid. Clusters start in order, one after the other, and more of them only while those that
// run wait on global memory. Their warps take turns in a fixed order.
#pragma once

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {

// Returns when every thread has exited; throws LaunchEnded otherwise.
void run_grid(Launch& launch);

}  // namespace tilefuzz::cpu
