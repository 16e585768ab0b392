// Graphs of work. A launch runs the nodes one at a time, in the order they were made as far as
// their dependencies allow.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "cpu/api/handles.hpp"
#include "cpu/api/work.hpp"

namespace tilefuzz::cpu::api {

bool lets_kernels_overlap(const cudaGraphEdgeData& edge);

struct Node {
  Work work;
  std::vector<cudaGraphNode_t> dependencies;
  // The edges that let it start before a kernel among its dependencies has ended.
  std::map<cudaGraphNode_t, cudaGraphEdgeData> early_edges;
  bool enabled = true;
  cudaGraphNode_t cloned_from = nullptr;
};

// A copy keeps the nodes' handles, which is how a program names the nodes of an executable graph.
class Graph {
 public:
  // `edges` is null, or has an entry for each dependency.
  cudaGraphNode_t add(Work work, std::span<const cudaGraphNode_t> dependencies,
                      const cudaGraphEdgeData* edges = nullptr);
  void add_edge(cudaGraphNode_t from, cudaGraphNode_t to, const cudaGraphEdgeData& edge);
  cudaGraphEdgeData edge(cudaGraphNode_t from, cudaGraphNode_t to) const;
  void remove(cudaGraphNode_t handle);
  Node& at(cudaGraphNode_t handle);
  const std::map<cudaGraphNode_t, Node>& nodes() const { return nodes_; }

  // A copy whose nodes have handles of their own.
  Graph clone() const;
  // Ends the call if the dependencies form a cycle.
  std::vector<cudaGraphNode_t> in_order() const;
  // The whole graph, as it is now, as one piece of work.
  Work as_work() const;
  // Takes the work of each node from a graph of the same shape. False if `source` has another.
  bool update_from(const Graph& source);

  launches::OperationPtr last_launch;  // of an executable graph

 private:
  std::map<cudaGraphNode_t, Node> nodes_;
};

struct Graphs {
  // The node of any editable graph.
  Graph& owner_of(cudaGraphNode_t node);
  Node& node(cudaGraphNode_t handle) { return owner_of(handle).at(handle); }

  Handles<cudaGraph_t, Graph> editable;
  Handles<cudaGraphExec_t, Graph> executable;
};

}  // namespace tilefuzz::cpu::api
