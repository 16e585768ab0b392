// Turns the nodes of an executable graph into work that the Queue holds.
#pragma once

#include "cpu/api/graphs.hpp"
#include "cpu/api/queue.hpp"

namespace tilefuzz::cpu::api {

bool is_programmatic(const cudaGraphEdgeData& edge);
// For an edge that lets work start before `kernel` has ended. The record of an event cannot wait.
void add_early_edge(const OperationPtr& kernel, const cudaGraphEdgeData& edge, bool can_wait,
                    Dependencies& dependencies);

// Ends the call if the graph cannot be launched now.
void judge_launch_of(const Graph& executable);
// Returns the operation that follows all of its nodes.
OperationPtr hold_launch(const Graph& executable, Dependencies dependencies,
                         const launches::Queueing& queueing);

}  // namespace tilefuzz::cpu::api
