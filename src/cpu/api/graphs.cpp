#include "cpu/api/graphs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "cpu/api/device_state.hpp"

namespace tilefuzz::cpu::api {
namespace {

void require_copyable(const Graph& graph) {
  if (graph.is_unique())
    refuse("a graph with memory or conditional nodes cannot be copied", cudaErrorNotSupported);
}

}  // namespace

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
  const auto has_block = [](const auto& entry) { return entry.second.work.block != nullptr; };
  if (std::ranges::any_of(nodes_, has_block))
    refuse("a graph with memory nodes cannot lose a node", cudaErrorNotSupported);
  nodes_.erase(handle);
  for (auto& [other, node] : nodes_) std::erase(node.dependencies, handle);
}

Node& Graph::at(cudaGraphNode_t handle) {
  const auto entry = nodes_.find(handle);
  require(entry != nodes_.end());
  return entry->second;
}

Graph Graph::clone() const {
  require_copyable(*this);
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
  require_copyable(*this);
  return {.type = cudaGraphNodeTypeGraph, .graph = std::make_shared<const Graph>(*this)};
}

bool Graph::update_from(const Graph& other) {
  if (other.nodes_.size() != nodes_.size()) return false;
  // Nodes pair up in the order they were made.
  std::map<cudaGraphNode_t, cudaGraphNode_t> twins;
  auto theirs = other.nodes_.begin();
  for (const auto& [handle, node] : nodes_) twins[handle] = (theirs++)->first;

  for (const auto& [handle, node] : nodes_) {
    const Node& twin = other.nodes_.at(twins[handle]);
    const auto to_twin = [&](cudaGraphNode_t dependency) { return twins[dependency]; };
    if (twin.work.type != node.work.type ||
        !std::ranges::equal(node.dependencies, twin.dependencies, {}, to_twin)) {
      return false;
    }
  }
  for (auto& [handle, node] : nodes_) node.work = other.nodes_.at(twins[handle]).work;
  return true;
}

bool Graph::follow(std::span<const cudaGraphNode_t> ends,
                   std::span<const cudaGraphNode_t> others) const {
  std::set<cudaGraphNode_t> reached;
  for (std::vector<cudaGraphNode_t> open(ends.begin(), ends.end()); !open.empty();) {
    const auto node = nodes_.find(open.back());
    const bool is_new = reached.insert(open.back()).second;
    open.pop_back();
    if (is_new && node != nodes_.end())
      open.insert(open.end(), node->second.dependencies.begin(), node->second.dependencies.end());
  }
  return std::ranges::all_of(others, [&](cudaGraphNode_t one) { return reached.contains(one); });
}

bool Graph::is_unique() const {
  return std::ranges::any_of(nodes_, [](const auto& entry) {
    return entry.second.work.block != nullptr || entry.second.work.conditional != nullptr;
  });
}

Graph Graph::with_bodies() const {
  in_order();
  Graph copy = *this;
  for (auto& [handle, node] : copy.nodes_) {
    std::shared_ptr<Conditional>& conditional = node.work.conditional;
    if (conditional == nullptr) continue;
    conditional = std::make_shared<Conditional>(*conditional);
    for (cudaGraph_t body : conditional->body_handles)
      conditional->bodies.push_back(the<Graphs>().editable.at(body).with_bodies());
  }
  return copy;
}

Graph& Graphs::owner_of(cudaGraphNode_t node) {
  for (auto& [handle, graph] : editable.all()) {
    if (graph.nodes().contains(node)) return graph;
  }
  throw Failure{cudaErrorInvalidValue};
}

}  // namespace tilefuzz::cpu::api
