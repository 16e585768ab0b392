// Prints, for each way in which launches can overlap, whether they did.
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "overlap.cuh"

constexpr int kStreams = 16;  // twice the hardware's queues
cudaStream_t streams[kStreams];
cudaEvent_t event;
Meeting* meeting;

void check(cudaError_t status, int line = __builtin_LINE()) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "line %d: %s\n", line, cudaGetErrorName(status));
  std::exit(3);
}

void report(const char* name, const std::function<void()>& launch) {
  check(cudaMemset(meeting, 0, sizeof *meeting));
  check(cudaDeviceSynchronize());
  launch();
  check(cudaDeviceSynchronize());
  Meeting result;
  check(cudaMemcpy(&result, meeting, sizeof result, cudaMemcpyDefault));
  std::printf("%s: %s\n", name, result.missed == 0 ? "overlap" : "none");
}

void pair(cudaStream_t stream, const std::function<void()>& between = [] {}) {
  check(launch_meet(meeting, 2, stream));
  between();
  check(launch_meet(meeting, 2, stream, dependent()));
}

void allocate_and_free(cudaStream_t stream) {
  void* block;
  check(cudaMallocAsync(&block, 64, stream));
  check(cudaFreeAsync(block, stream));
}

void chain() {
  for (int i = 0; i < 4; ++i) check(launch_meet(meeting, 4, streams[0], dependent()));
}

void graph() {
  cudaGraph_t captured;
  cudaGraphExec_t executable;
  check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  pair(streams[0]);
  check(cudaStreamEndCapture(streams[0], &captured));
  check(cudaGraphInstantiate(&executable, captured));
  check(cudaGraphLaunch(executable, streams[0]));
}

void after_early_event(cudaLaunchAttributeID kind, int at_block_start = 0) {
  cudaLaunchAttribute attribute{kind};
  if (kind == cudaLaunchAttributeProgrammaticEvent) {
    attribute.val.programmaticEvent = {event, 0, at_block_start};
  } else {
    attribute.val.launchCompletionEvent = {event, 0};
  }
  check(launch_meet(meeting, 2, streams[0], attribute));
  check(cudaStreamWaitEvent(streams[1], event));
  check(launch_meet(meeting, 2, streams[1]));
}

void in_each_stream(const std::function<void(cudaStream_t)>& after) {
  for (cudaStream_t stream : streams) {
    check(launch_meet(meeting, kStreams, stream));
    after(stream);
  }
}

int main() {
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  check(cudaMalloc(&meeting, sizeof *meeting));
  cudaStream_t stream = streams[0];
  void* block;
  // Loading a kernel, and making a pool, can wait for the device.
  check(launch_meet(meeting, 0, stream));
  allocate_and_free(stream);

  report("ordinary launches", [&] {
    for (int i = 0; i < 2; ++i) check(launch_meet(meeting, 2, stream));
  });
  report("dependent", [&] { pair(stream); });
  report("dependent in the legacy stream", [] { pair(cudaStreamLegacy); });
  report("dependent in the thread's stream", [] { pair(cudaStreamPerThread); });
  report("dependent after an allocation",
         [&] { pair(stream, [&] { check(cudaMalloc(&block, 64)); }); });
  report("dependent after a free", [&] { pair(stream, [&] { allocate_and_free(stream); }); });
  report("dependent after an event",
         [&] { pair(stream, [&] { check(cudaEventRecord(event, stream)); }); });
  report("chain of dependents", chain);
  report("dependent in a graph", graph);
  report("programmatic event", [] { after_early_event(cudaLaunchAttributeProgrammaticEvent); });
  report("event at block start",
         [] { after_early_event(cudaLaunchAttributeProgrammaticEvent, 1); });
  report("launch completion", [] { after_early_event(cudaLaunchAttributeLaunchCompletionEvent); });
  report("many streams", [] { in_each_stream([](cudaStream_t) {}); });
  report("many streams that free", [] { in_each_stream(allocate_and_free); });
}
