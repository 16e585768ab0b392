// Graphs of work. A launch runs the nodes one at a time, in the order they were made as far as
// their dependencies allow.
#pragma once

#include <map>
#include <optional>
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
  // Takes the work of each node from a graph of the same shape. False if `other` has another.
  bool update_from(const Graph& other);
  // Whether each of `others` is among `ends`, or leads to one of them.
  bool follow(std::span<const cudaGraphNode_t> ends, std::span<const cudaGraphNode_t> others) const;
  // Whether it has memory nodes or conditional ones. CUDA allows no second copy of those.
  bool is_unique() const;
  // A copy whose conditional nodes hold their bodies as they are now.
  Graph with_bodies() const;

  // Of an executable graph.
  launches::OperationPtr last_launch;
  cudaGraph_t source = nullptr;
  bool frees_on_launch = false;

 private:
  std::map<cudaGraphNode_t, Node> nodes_;
};

struct Conditional {
  cudaGraphConditionalHandle handle = 0;
  std::optional<unsigned> value_at_launch;
  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
  std::vector<cudaGraph_t> body_handles;
  std::vector<Graph> bodies;  // only in an executable graph
};

struct Graphs {
  // A conditional handle, until a node takes it.
  struct SpareHandle {
    cudaGraph_t graph = nullptr;
    std::optional<unsigned> value_at_launch;
  };

  // The node of any editable graph.
  Graph& owner_of(cudaGraphNode_t node);
  Node& node(cudaGraphNode_t handle) { return owner_of(handle).at(handle); }

  Handles<cudaGraph_t, Graph> editable;
  Handles<cudaGraphExec_t, Graph> executable;
  std::map<cudaGraphConditionalHandle, SpareHandle> spare_handles;
};

}  // namespace tilefuzz::cpu::api
