// For CUDA 12: makes the calls that CUDA 13 changed, and prints the line of any wrong answer.
#include <cstdio>
#include <cstdlib>

#if CUDART_VERSION < 13000

void require(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::printf("wrong at line %d\n", line);
  std::exit(4);
}

void check(int error, int line = __builtin_LINE()) { require(error == 0, line); }

__global__ void append(int* value, int digit) { *value = *value * 10 + digit; }

void read_properties() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  const auto same = [](size_t member, cudaDeviceAttr attribute, int line = __builtin_LINE()) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, 0), line);
    require(value != 0 && member == value, line);
  };
  same(device.warpSize, cudaDevAttrWarpSize);
  same(device.clockRate, cudaDevAttrClockRate);
  same(device.major, cudaDevAttrComputeCapabilityMajor);
  same(device.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  same(device.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  same(device.surfaceAlignment, cudaDevAttrSurfaceAlignment);
  same(device.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  same(device.memoryClockRate, cudaDevAttrMemoryClockRate);
  same(device.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  same(device.singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio);
  same(device.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  same(device.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  same(device.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  same(device.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
  same(device.clusterLaunch, cudaDevAttrClusterLaunch);
}

void reverse_a_graph(int* value) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(value, 1);
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last = nullptr;
  size_t count = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, &count));
  require(status == cudaStreamCaptureStatusActive && count == 1);
  cudaGraphNode_t first = *last, second;
  check(cudaStreamUpdateCaptureDependencies(stream, &first, 1, cudaStreamSetCaptureDependencies));
  append<<<1, 1, 0, stream>>>(value, 2);
  cudaGraph_t graph;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphNodeGetDependentNodes(first, &second, &count));
  check(cudaGraphRemoveDependencies(graph, &first, &second, 1));
  check(cudaGraphAddDependencies(graph, &second, &first, 1));
  check(cudaGraphNodeGetDependencies(first, nullptr, &count));
  require(count == 1);
  check(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphLaunch(executable, stream));
  check(cudaThreadSynchronize());
  require(count == 1 && *value == 21);
}

int main() {
  int version = 0;
  check(cudaRuntimeGetVersion(&version));
  require(version / 1000 == 12);
  read_properties();

  int* value = nullptr;
  check(cudaMallocManaged(&value, sizeof(int)));
  *value = 0;
  check(cudaMemAdvise(value, sizeof(int), cudaMemAdviseSetPreferredLocation, 0));
  check(cudaMemPrefetchAsync(value, sizeof(int), 0));
  struct {
    cudaPointerAttributes attributes;
    long after = -1;
  } guarded;
  check(cudaPointerGetAttributes(&guarded.attributes, value));
  require(guarded.attributes.type == cudaMemoryTypeManaged && guarded.after == -1);
  reverse_a_graph(value);

  append<<<1, 2048>>>(value, 3);
  require(cudaGetLastError() == cudaErrorInvalidConfiguration);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  cudaGraph_t graph;
  check(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  append<<<1, 1>>>(value, 4);
  check(cudaStreamEndCapture(nullptr, &graph));
#endif
  require(*value == 21);
  std::puts("ok");
}

#endif
