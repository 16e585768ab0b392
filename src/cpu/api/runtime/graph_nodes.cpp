// Adding nodes to a graph, and changing them there or in an executable graph.
#include <climits>
#include <utility>

#include "cpu/api/allocations.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/graphs.hpp"
#include "cpu/api/kernels.hpp"
#include "cpu/api/streams.hpp"
#include "cpu/api/transfers.hpp"

// Defines the call that adds a type of node, from the work that its parameters describe.
#define TILEFUZZ_ADD_NODE(name, work, ...)                                                         \
  TILEFUZZ_EXPORT cudaError_t name(cudaGraphNode_t* node, cudaGraph_t graph,                       \
                                   const cudaGraphNode_t* dependencies,                            \
                                   size_t count __VA_OPT__(, ) __VA_ARGS__) {                      \
    return runtime_call(                                                                           \
        [&] { deref(node) = the<Graphs>().editable.at(graph).add(work, {dependencies, count}); }); \
  }

// Defines that, and the two calls that give such a node other parameters.
#define TILEFUZZ_NODE(add, set, work, ...)                                                         \
  TILEFUZZ_ADD_NODE(cudaGraphAdd##add, work, __VA_ARGS__)                                          \
  TILEFUZZ_EXPORT cudaError_t cudaGraph##set(cudaGraphNode_t node, __VA_ARGS__) {                  \
    return runtime_call([&] { replace_work(the<Graphs>().node(node), work); });                    \
  }                                                                                                \
  TILEFUZZ_EXPORT cudaError_t cudaGraphExec##set(cudaGraphExec_t graph, cudaGraphNode_t node,      \
                                                 __VA_ARGS__) {                                    \
    return runtime_call([&] { replace_work(the<Graphs>().executable.at(graph).at(node), work); }); \
  }

namespace tilefuzz::cpu::api {
namespace {

void replace_work(Node& node, Work work) {
  require(node.work.type == work.type);
  // The cluster is an attribute of the node, and not among the parameters that replace these.
  if (work.launch) {
    work.launch->shape.cluster = node.work.launch->shape.cluster;
    work.launch->shape.cooperative = node.work.launch->shape.cooperative;
  }
  node.work = std::move(work);
}

// Both versions of the kernel node's parameters have these members.
template <typename Parameters>
Work kernel_node_work(const Parameters& node) {
  return launch_work({.function = node.func,
                      .shape = {.grid = extent_of(node.gridDim),
                                .block = extent_of(node.blockDim),
                                .dynamic_shared_bytes = node.sharedMemBytes},
                      .arguments = node.kernelParams,
                      .extra = node.extra});
}

// The program fills the bodies in afterwards.
Work conditional_work(cudaConditionalNodeParams& node) {
  const unsigned most_bodies = node.type == cudaGraphCondTypeSwitch ? UINT_MAX
                               : node.type == cudaGraphCondTypeIf   ? 2
                                                                    : 1;
  if (node.size == 0 || node.size > most_bodies)
    refuse("a conditional node of this type cannot have so many bodies, or so few");
  const auto spare = the<Graphs>().spare_handles.extract(node.handle);
  if (spare.empty()) refuse("the handle is not a conditional one, or has a node already");
  auto conditional = std::make_shared<Conditional>(
      Conditional{node.handle, spare.mapped().value_at_launch, node.type});
  for (unsigned i = 0; i < node.size; ++i)
    conditional->body_handles.push_back(the<Graphs>().editable.add({}));
  node.phGraph_out = conditional->body_handles.data();
  return {.type = cudaGraphNodeTypeConditional,
          .conditional = std::move(conditional),
          .made_at = shadow::HostStack::capture()};
}

Work any_node_work(cudaGraphNodeParams& node) {
  const cudaMemsetParamsV2& fill = node.memset;
  switch (node.type) {
    case cudaGraphNodeTypeKernel:
      return kernel_node_work(node.kernel);
    case cudaGraphNodeTypeMemcpy:
      return copy_work(node.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill_work(
          {fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height});
    case cudaGraphNodeTypeHost:
      return host_work(node.host.fn, node.host.userData);
    case cudaGraphNodeTypeGraph:
      return the<Graphs>().editable.at(node.graph.graph).as_work();
    case cudaGraphNodeTypeEmpty:
      return {};
    case cudaGraphNodeTypeWaitEvent:
      return wait_work(node.eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return record_work(node.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return graph_allocation_work(node.alloc.bytesize, node.alloc.dptr);
    case cudaGraphNodeTypeMemFree:
      return graph_free_work(node.free.dptr);
    case cudaGraphNodeTypeConditional:
      return conditional_work(node.conditional);
    default:
      unsupported("a semaphore node");
  }
}

}  // namespace

// clang-format off
TILEFUZZ_NODE(KernelNode, KernelNodeSetParams, kernel_node_work(deref(kernel)),
              const cudaKernelNodeParams* kernel)
TILEFUZZ_NODE(MemcpyNode, MemcpyNodeSetParams, copy_work(deref(copy)),
              const cudaMemcpy3DParms* copy)
TILEFUZZ_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, copy_work(to, from, size_bytes, kind),
              void* to, const void* from, size_t size_bytes, cudaMemcpyKind kind)
TILEFUZZ_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
              copy_to_symbol_work(symbol, from, size_bytes, offset, kind),
              const void* symbol, const void* from, size_t size_bytes, size_t offset,
              cudaMemcpyKind kind)
TILEFUZZ_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
              copy_from_symbol_work(to, symbol, size_bytes, offset, kind),
              void* to, const void* symbol, size_t size_bytes, size_t offset, cudaMemcpyKind kind)
TILEFUZZ_NODE(MemsetNode, MemsetNodeSetParams, fill_work(deref(fill)),
              const cudaMemsetParams* fill)
TILEFUZZ_NODE(HostNode, HostNodeSetParams, host_work(deref(host).fn, deref(host).userData),
              const cudaHostNodeParams* host)
TILEFUZZ_NODE(EventRecordNode, EventRecordNodeSetEvent, record_work(event), cudaEvent_t event)
TILEFUZZ_NODE(EventWaitNode, EventWaitNodeSetEvent, wait_work(event), cudaEvent_t event)
TILEFUZZ_ADD_NODE(cudaGraphAddEmptyNode, Work{})
TILEFUZZ_ADD_NODE(cudaGraphAddChildGraphNode, the<Graphs>().editable.at(child).as_work(),
                  cudaGraph_t child)
TILEFUZZ_ADD_NODE(cudaGraphAddMemAllocNode,
                  graph_allocation_work(deref(allocation).bytesize, deref(allocation).dptr),
                  cudaMemAllocNodeParams* allocation)
TILEFUZZ_ADD_NODE(cudaGraphAddMemFreeNode, graph_free_work(pointer), void* pointer)
// clang-format on

TILEFUZZ_EXPORT cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* dependencies,
                                             const cudaGraphEdgeData* edges, size_t count,
                                             cudaGraphNodeParams* parameters) {
  return runtime_call([&] {
    deref(node) = the<Graphs>().editable.at(graph).add(any_node_work(deref(parameters)),
                                                       {dependencies, count}, edges);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node,
                                                   cudaGraphNodeParams* parameters) {
  return runtime_call(
      [&] { replace_work(the<Graphs>().node(node), any_node_work(deref(parameters))); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                                       cudaGraphNodeParams* parameters) {
  return runtime_call([&] {
    replace_work(the<Graphs>().executable.at(graph).at(node), any_node_work(deref(parameters)));
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                                         cudaKernelNodeParams* parameters) {
  return runtime_call([&] {
    KernelLaunch& launch = deref(the<Graphs>().node(node).work.launch.get());
    const shadow::LaunchShape& shape = launch.shape;
    deref(parameters) = {.func = const_cast<void*>(launch.function),
                         .gridDim = {shape.grid[0], shape.grid[1], shape.grid[2]},
                         .blockDim = {shape.block[0], shape.block[1], shape.block[2]},
                         .sharedMemBytes = static_cast<unsigned>(shape.dynamic_shared_bytes),
                         .kernelParams = launch.arguments.data()};
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node,
                                                            cudaKernelNodeAttrID attribute,
                                                            const cudaKernelNodeAttrValue* value) {
  return runtime_call([&] {
    Work& work = the<Graphs>().node(node).work;
    KernelLaunch& launch = deref(work.launch.get());
    LaunchRequest request{launch.function, launch.shape, launch.arguments.data()};
    apply_attribute(attribute, deref(value), request.shape);
    shadow::HostStack made_at = std::move(work.made_at);
    work = launch_work(request);
    work.made_at = std::move(made_at);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return runtime_call([&] { deref(type) = the<Graphs>().node(node).work.type; });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return runtime_call([&] { the<Graphs>().owner_of(node).remove(node); });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t graph, cudaGraphNode_t node,
                                                    unsigned enabled) {
  return runtime_call([&] { the<Graphs>().executable.at(graph).at(node).enabled = enabled != 0; });
}

TILEFUZZ_EXPORT cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t graph, cudaGraphNode_t node,
                                                    unsigned* enabled) {
  return runtime_call(
      [&] { deref(enabled) = the<Graphs>().executable.at(graph).at(node).enabled; });
}

}  // namespace tilefuzz::cpu::api
