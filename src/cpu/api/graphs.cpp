#include "cpu/api/graphs.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tilefuzz::cpu::api {

bool lets_kernels_overlap(const cudaGraphEdgeData& edge) {
  return edge.type == cudaGraphDependencyTypeProgrammatic ||
         edge.from_port != cudaGraphKernelNodePortDefault;
}

cudaGraphNode_t Graph::add(Work work, std::span<const cudaGraphNode_t> dependencies,
                           const cudaGraphEdgeData* edges) {
  Node node{std::move(work), {dependencies.begin(), dependencies.end()}};
  for (std::size_t i = 0; i < dependencies.size(); ++i) {
    require(nodes_.contains(dependencies[i]));
    if (edges != nullptr && lets_kernels_overlap(edges[i]))
      node.early_edges[dependencies[i]] = edges[i];
  }
  return nodes_.emplace(fresh_handle<cudaGraphNode_t>(), std::move(node)).first->first;
}

void Graph::add_edge(cudaGraphNode_t from, cudaGraphNode_t to, const cudaGraphEdgeData& edge) {
  Node& node = at(to);
  require(nodes_.contains(from) && std::ranges::count(node.dependencies, from) == 0);
  node.dependencies.push_back(from);
  node.early_edges.erase(from);
  if (lets_kernels_overlap(edge)) node.early_edges[from] = edge;
}

cudaGraphEdgeData Graph::edge(cudaGraphNode_t from, cudaGraphNode_t to) const {
  const auto& edges = nodes_.at(to).early_edges;
  return edges.contains(from) ? edges.at(from) : cudaGraphEdgeData{};
}

void Graph::remove(cudaGraphNode_t handle) {
  nodes_.erase(handle);
  for (auto& [other, node] : nodes_) std::erase(node.dependencies, handle);
}

Node& Graph::at(cudaGraphNode_t handle) {
  const auto entry = nodes_.find(handle);
  require(entry != nodes_.end());
  return entry->second;
}

Graph Graph::clone() const {
  std::map<cudaGraphNode_t, cudaGraphNode_t> twins;
  for (const auto& [handle, node] : nodes_) twins[handle] = fresh_handle<cudaGraphNode_t>();
  Graph copy;
  for (const auto& [handle, node] : nodes_) {
    Node& twin = copy.nodes_[twins[handle]] = node;
    twin.cloned_from = handle;
    for (cudaGraphNode_t& dependency : twin.dependencies) dependency = twins[dependency];
    twin.early_edges.clear();
    for (const auto& [primary, edge] : node.early_edges) twin.early_edges[twins[primary]] = edge;
  }
  return copy;
}

std::vector<cudaGraphNode_t> Graph::in_order() const {
  std::map<cudaGraphNode_t, std::size_t> waits_for;
  std::multimap<cudaGraphNode_t, cudaGraphNode_t> dependents;
  std::set<cudaGraphNode_t> ready;
  for (const auto& [handle, node] : nodes_) {
    waits_for[handle] = node.dependencies.size();
    for (cudaGraphNode_t dependency : node.dependencies) dependents.emplace(dependency, handle);
    if (node.dependencies.empty()) ready.insert(handle);
  }

  std::vector<cudaGraphNode_t> order;
  while (!ready.empty()) {
    cudaGraphNode_t next = ready.extract(ready.begin()).value();
    order.push_back(next);
    for (auto [edge, end] = dependents.equal_range(next); edge != end; ++edge) {
      if (--waits_for[edge->second] == 0) ready.insert(edge->second);
    }
  }
  if (order.size() != nodes_.size()) refuse("the graph's dependencies form a cycle");
  return order;
}

Work Graph::as_work() const {
  return {.type = cudaGraphNodeTypeGraph, .graph = std::make_shared<const Graph>(*this)};
}

bool Graph::update_from(const Graph& source) {
  if (source.nodes_.size() != nodes_.size()) return false;
  // Nodes pair up in the order they were made.
  std::map<cudaGraphNode_t, cudaGraphNode_t> twins;
  auto theirs = source.nodes_.begin();
  for (const auto& [handle, node] : nodes_) twins[handle] = (theirs++)->first;

  for (const auto& [handle, node] : nodes_) {
    const Node& twin = source.nodes_.at(twins[handle]);
    const auto to_twin = [&](cudaGraphNode_t dependency) { return twins[dependency]; };
    if (twin.work.type != node.work.type ||
        !std::ranges::equal(node.dependencies, twin.dependencies, {}, to_twin)) {
      return false;
    }
  }
  for (auto& [handle, node] : nodes_) node.work = source.nodes_.at(twins[handle]).work;
  return true;
}

Graph& Graphs::owner_of(cudaGraphNode_t node) {
  for (auto& [handle, graph] : editable.all()) {
    if (graph.nodes().contains(node)) return graph;
  }
  throw Failure{cudaErrorInvalidValue};
}

}  // namespace tilefuzz::cpu::api
