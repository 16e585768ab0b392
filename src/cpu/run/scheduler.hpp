// Runs clusters on one host thread. They start in order, one after the other, and more of them only
// while those that run wait on global memory. Their warps take turns in a fixed order.
#pragma once

#include <functional>

#include "cpu/access/executor.hpp"
#include "cpu/run/line_recorder.hpp"
#include "cpu/state/cluster_range.hpp"

namespace tilefuzz::cpu {

// Returns when every thread of these clusters has exited, and otherwise throws LaunchEnded or
// Restart. `after_round` is called whenever each running warp has had a turn, and may throw too.
// Clusters leave `unstarted` as they start or are canceled, so a second call continues a suspended
// launch.
void run_clusters(Executor& executor, LineRecorder& lines, ClusterRange& unstarted,
                  const std::function<void()>& after_round);

}  // namespace tilefuzz::cpu
