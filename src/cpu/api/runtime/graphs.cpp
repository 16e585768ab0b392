// Graphs as wholes: their shape, their instantiation and their launch.
#include "cpu/api/graphs.hpp"

#include <algorithm>
#include <vector>

#include "cpu/api/captures.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/streams.hpp"
#include "cpu/memory/handle_objects.hpp"

namespace tilefuzz::cpu::api {
namespace {

using NodeList = std::vector<cudaGraphNode_t>;

Graph& editable(cudaGraph_t graph) { return the<Graphs>().editable.at(graph); }

// With no array, CUDA gives the count alone; an array that is too long ends in nulls.
void give_nodes(const NodeList& nodes, cudaGraphNode_t* array, size_t* count) {
  size_t& room = deref(count);
  for (size_t i = 0; array != nullptr && i < room; ++i) {
    array[i] = i < nodes.size() ? nodes[i] : nullptr;
  }
  room = array != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

NodeList nodes_where(const Graph& graph, const std::function<bool(const Node&)>& wanted) {
  NodeList nodes;
  for (const auto& [handle, node] : graph.nodes()) {
    if (wanted(node)) nodes.push_back(handle);
  }
  return nodes;
}

}  // namespace

TILEFUZZ_EXPORT cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return runtime_call([&] { deref(graph) = the<Graphs>().editable.add({}); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return runtime_call([&] { deref(clone) = the<Graphs>().editable.add(editable(graph).clone()); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin,
                                                     cudaGraphNode_t original, cudaGraph_t clone) {
  return runtime_call([&] {
    const NodeList twins = nodes_where(
        editable(clone), [&](const Node& node) { return node.cloned_from == original; });
    require(!twins.empty());
    deref(twin) = twins.front();
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&] { the<Graphs>().editable.remove(graph); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes,
                                              size_t* count) {
  return runtime_call([&] {
    give_nodes(nodes_where(editable(graph), [](const Node&) { return true; }), nodes, count);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes,
                                                  size_t* count) {
  return runtime_call([&] {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    give_nodes(nodes_where(editable(graph), is_root), nodes, count);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from,
                                              cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                                              size_t* count) {
  return runtime_call([&] {
    NodeList starts;
    NodeList ends;
    for (const auto& [handle, node] : editable(graph).nodes()) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), handle);
    }
    size_t room = deref(count);
    give_nodes(starts, from, &room);
    give_nodes(ends, to, count);
    for (size_t i = 0; edges != nullptr && i < *count; ++i)
      edges[i] = editable(graph).edge(starts[i], ends[i]);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node,
                                                         cudaGraphNode_t* nodes,
                                                         cudaGraphEdgeData* edges, size_t* count) {
  return runtime_call([&] {
    const NodeList& starts = the<Graphs>().node(node).dependencies;
    give_nodes(starts, nodes, count);
    for (size_t i = 0; edges != nullptr && i < *count; ++i)
      edges[i] = the<Graphs>().owner_of(node).edge(starts[i], node);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node,
                                                           cudaGraphNode_t* nodes,
                                                           cudaGraphEdgeData* edges,
                                                           size_t* count) {
  return runtime_call([&] {
    const auto follows = [&](const Node& other) {
      return std::ranges::count(other.dependencies, node) != 0;
    };
    const Graph& graph = the<Graphs>().owner_of(node);
    const NodeList ends = nodes_where(graph, follows);
    give_nodes(ends, nodes, count);
    for (size_t i = 0; edges != nullptr && i < *count; ++i) edges[i] = graph.edge(node, ends[i]);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                     const cudaGraphNode_t* to,
                                                     const cudaGraphEdgeData* edges, size_t count) {
  return runtime_call([&] {
    for (size_t i = 0; i < count; ++i)
      editable(graph).add_edge(from[i], to[i], edges != nullptr ? edges[i] : cudaGraphEdgeData{});
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph,
                                                        const cudaGraphNode_t* from,
                                                        const cudaGraphNode_t* to,
                                                        const cudaGraphEdgeData*, size_t count) {
  return runtime_call([&] {
    for (size_t i = 0; i < count; ++i) {
      require(std::erase(editable(graph).at(to[i]).dependencies, from[i]) != 0);
    }
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle,
                                                             cudaGraph_t graph, unsigned value,
                                                             unsigned flags) {
  return runtime_call([&] {
    editable(graph);
    deref(handle) = add_handle_object(machine().memory(), Condition{});
    require(*handle != 0, cudaErrorMemoryAllocation);
    Graphs::SpareHandle& spare = the<Graphs>().spare_handles[*handle] = {graph};
    if ((flags & cudaGraphCondAssignDefault) != 0) spare.value_at_launch = value;
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                                 unsigned long long flags) {
  return runtime_call([&] {
    the<Captures>().judge_unsafe_call();
    Graphs& all = the<Graphs>();
    for (const auto& [handle, spare] : all.spare_handles) {
      if (spare.graph == graph) refuse("a conditional handle of the graph has no node");
    }
    for (const auto& [handle, other] : all.executable.all()) {
      if (other.source != graph || !other.is_unique()) continue;
      refuse("a graph with memory or conditional nodes can have only one instance at a time",
             cudaErrorNotSupported);
    }
    Graph instance = editable(graph).with_bodies();
    instance.source = graph;
    instance.frees_on_launch = (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
    deref(executable) = all.executable.add(std::move(instance));
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable,
                                                          cudaGraph_t graph,
                                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

TILEFUZZ_EXPORT cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable,
                                                           cudaGraph_t graph,
                                                           cudaGraphInstantiateParams* options) {
  return runtime_call([&] {
    deref(options).result_out = cudaGraphInstantiateError;
    options->errNode_out = nullptr;
    check(cudaGraphInstantiate(executable, graph, options->flags));
    options->result_out = cudaGraphInstantiateSuccess;
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                                cudaGraphExecUpdateResultInfo* outcome) {
  return runtime_call([&] {
    const bool updated =
        the<Graphs>().executable.at(executable).update_from(editable(graph).with_bodies());
    deref(outcome) = {updated ? cudaGraphExecUpdateSuccess
                              : cudaGraphExecUpdateErrorTopologyChanged};
    require(updated, cudaErrorGraphExecUpdateFailure);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call(
      [&] { the<Streams>().launch(stream, the<Graphs>().executable.at(executable)); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&] { the<Graphs>().executable.remove(executable); });
}

TILEFUZZ_NO_EFFECT(cudaGraphUpload, (cudaGraphExec_t, cudaStream_t))
TILEFUZZ_NO_EFFECT(cudaDeviceGraphMemTrim, (int))

}  // namespace tilefuzz::cpu::api
