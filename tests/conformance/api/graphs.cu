// Memory that a graph allocates, and conditional nodes.
#include <functional>

#include "ask.cuh"

__global__ void add(int* total, int amount) { *total += amount; }
__global__ void choose(cudaGraphConditionalHandle handle, unsigned value) {
  cudaGraphSetConditional(handle, value);
}
__global__ void count_to(int* total, int last, cudaGraphConditionalHandle handle) {
  if (++*total >= last) cudaGraphSetConditional(handle, 0);
}

cudaStream_t stream;

void capture_into(cudaGraph_t graph, const std::function<void()>& submit) {
  cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  submit();
  cudaStreamEndCapture(stream, &graph);
}

cudaGraph_t graph_of(const std::function<void()>& submit = [] {}) {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  capture_into(graph, submit);
  return graph;
}

cudaGraphExec_t instance_of(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph, flags);
  return executable;
}

cudaError_t run(cudaGraphExec_t executable) {
  const cudaError_t error = cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  return error;
}

void ask_of_memory() {
  void* block;
  const auto allocate = [&] { cudaMallocAsync(&block, 256, stream); };
  cudaGraph_t graph = graph_of(allocate), other;
  cudaGraphNode_t node;
  answer("clone a graph that allocates", cudaGraphClone(&other, graph));
  answer("make it a child", cudaGraphAddChildGraphNode(&node, graph_of(), nullptr, 0, graph));
  size_t count = 1;
  cudaGraphGetNodes(graph, &node, &count);
  answer("destroy its node", cudaGraphDestroyNode(node));

  cudaGraphExec_t first = instance_of(graph), second;
  answer("a second instance", cudaGraphInstantiate(&second, graph));
  answer("first launch", run(first));
  answer("launch while its block is live", run(first));
  answer("free the block", cudaFree(block));
  answer("launch after that", run(first));
  answer("free it in a stream", cudaFreeAsync(block, stream));
  answer("launch after that", run(first));
  cudaGraphExec_t freeing = instance_of(graph_of([&] { cudaFreeAsync(block, stream); }));
  answer("free it in another graph", run(freeing));
  answer("launch after that", run(first));
  cudaGraphExecDestroy(first);
  answer("use the block when the instance is gone", cudaMemset(block, 0, 256));
  answer("an instance when the first is gone", cudaGraphInstantiate(&second, graph));
  cudaDeviceSynchronize();

  first = instance_of(graph_of(allocate), cudaGraphInstantiateFlagAutoFreeOnLaunch);
  run(first);
  answer("launch again with AutoFreeOnLaunch", run(first));
  first = instance_of(graph_of([&] { allocate(), cudaFreeAsync(block, stream); }));
  run(first);
  answer("launch again a graph that also frees", run(first));
  answer("a free node for other memory",
         cudaGraphAddMemFreeNode(&node, graph_of(), nullptr, 0, zeros<int>()));
}

cudaGraphConditionalHandle handle_in(cudaGraph_t graph, unsigned initial) {
  cudaGraphConditionalHandle handle = 0;
  cudaGraphConditionalHandleCreate(&handle, graph, initial, cudaGraphCondAssignDefault);
  return handle;
}

// It follows the graph's only node, if there is one.
cudaError_t add_conditional(cudaGraph_t graph, cudaConditionalNodeParams& conditional) {
  cudaGraphNode_t before = nullptr, node;
  size_t count = 1;
  cudaGraphGetNodes(graph, &before, &count);
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  parameters.conditional = conditional;
  const cudaError_t error =
      cudaGraphAddNode(&node, graph, count != 0 ? &before : nullptr, nullptr, count, &parameters);
  conditional = parameters.conditional;
  return error;
}

void ask_of_choices() {
  for (const auto type : {cudaGraphCondTypeIf, cudaGraphCondTypeSwitch}) {
    for (const unsigned size : {1, 2, 3}) {
      for (const unsigned value : {0, 1, 2, 7}) {
        const std::string question = std::string(type == cudaGraphCondTypeIf ? "if" : "switch") +
                                     " of " + std::to_string(size) + " on " + std::to_string(value);
        int* total = zeros<int>();
        cudaGraph_t graph = graph_of();
        cudaConditionalNodeParams conditional{handle_in(graph, 1), type, size};
        capture_into(graph, [&] { choose<<<1, 1, 0, stream>>>(conditional.handle, value); });
        if (const cudaError_t error = add_conditional(graph, conditional)) {
          answer(question, error);
          continue;
        }
        for (unsigned i = 0; i < size; ++i)
          capture_into(conditional.phGraph_out[i], [&] { add<<<1, 1, 0, stream>>>(total, i + 1); });
        run(instance_of(graph));
        answer(question, value_at(total));
      }
    }
  }
}

void ask_of_loops() {
  for (const unsigned initial : {0, 1}) {
    int* total = zeros<int>();
    cudaGraph_t graph = graph_of();
    cudaConditionalNodeParams loop{handle_in(graph, initial), cudaGraphCondTypeWhile, 1};
    add_conditional(graph, loop);
    capture_into(loop.phGraph_out[0],
                 [&] { count_to<<<1, 1, 0, stream>>>(total, 5, loop.handle); });
    cudaGraphExec_t executable = instance_of(graph);
    for (const char* launch : {"first", "second"}) {
      run(executable);
      answer("while from " + std::to_string(initial) + ", " + launch + " launch", value_at(total));
    }
  }
}

void ask_of_conditional_rules() {
  cudaGraph_t graph = graph_of(), clone;
  cudaGraphExec_t executable;
  cudaConditionalNodeParams loop{handle_in(graph, 0), cudaGraphCondTypeWhile, 2};
  answer("instantiate with a handle that has no node", cudaGraphInstantiate(&executable, graph));
  answer("a while with two bodies", add_conditional(graph, loop));
  loop.size = 1;
  answer("a while with one body", add_conditional(graph, loop));
  cudaConditionalNodeParams again{loop.handle, cudaGraphCondTypeIf, 1};
  answer("a second node for one handle", add_conditional(graph, again));
  answer("clone a graph with a conditional node", cudaGraphClone(&clone, graph));
  cudaGraphNode_t node;
  answer("make it a child", cudaGraphAddChildGraphNode(&node, graph_of(), nullptr, 0, graph));
  answer("instantiate it with an empty body", cudaGraphInstantiate(&executable, graph));
  answer("a second instance", cudaGraphInstantiate(&executable, graph));
}

int main() {
  stream = new_stream();
  ask_of_memory();
  ask_of_choices();
  ask_of_loops();
  ask_of_conditional_rules();
}
