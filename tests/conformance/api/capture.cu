// Which calls a capture allows, in each of its modes, and which of them spoil it.
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "ask.cuh"

__global__ void idle() {}

// What exists before the capture begins.
struct Scene {
  cudaStream_t own = new_stream(), beside = new_stream();
  cudaEvent_t recorded, unrecorded;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  int* plain = zeros<int>(4);
  void *pinned, *pooled, *made = nullptr;
  int pageable[4] = {};

  Scene() {
    cudaEventCreate(&recorded);
    cudaEventCreate(&unrecorded);
    cudaMallocHost(&pinned, 16);
    cudaMallocAsync(&pooled, 16, beside);
    cudaEventRecord(recorded, beside);
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddEmptyNode(&node, graph, nullptr, 0);
    cudaGraphInstantiate(&executable, graph);
    cudaDeviceSynchronize();
  }

  cudaError_t fork() const {
    cudaEventRecord(unrecorded, own);
    return cudaStreamWaitEvent(beside, unrecorded);
  }
};

using Call = std::function<cudaError_t(Scene&)>;
#define CALL(...) {#__VA_ARGS__, [](Scene& s) { return (void)s, __VA_ARGS__; }}

float milliseconds;
size_t size_bytes;
cudaStreamCaptureStatus status;

const std::vector<std::pair<std::string, Call>> kCalls = {
    CALL(cudaMalloc(&s.made, 16)),
    CALL(cudaMallocHost(&s.made, 16)),
    CALL(cudaMallocPitch(&s.made, &size_bytes, 16, 2)),
    CALL(cudaFree(s.plain)),
    CALL(cudaFree(s.pooled)),
    CALL(cudaFree(nullptr)),
    CALL(cudaFreeHost(s.pinned)),
    CALL(cudaMallocAsync(&s.made, 16, s.beside)),
    CALL(cudaFreeAsync(s.pooled, s.beside)),
    CALL(cudaFreeAsync(s.pooled, s.own)),
    CALL(cudaMemGetInfo(&size_bytes, &size_bytes)),
    CALL(cudaDeviceSynchronize()),
    CALL(cudaStreamSynchronize(s.beside)),
    CALL(cudaStreamSynchronize(s.own)),
    CALL(cudaStreamQuery(s.beside)),
    CALL(cudaStreamQuery(s.own)),
    CALL(cudaEventSynchronize(s.recorded)),
    CALL(cudaEventQuery(s.recorded)),
    CALL(cudaEventQuery(s.unrecorded)),
    CALL(cudaEventElapsedTime(&milliseconds, s.recorded, s.recorded)),
    CALL(cudaStreamWaitEvent(s.own, s.recorded)),
    CALL(cudaStreamWaitEvent(s.own, s.unrecorded)),
    CALL(cudaStreamWaitEvent(s.own, s.recorded, cudaEventWaitExternal)),
    CALL(cudaStreamWaitEvent(s.beside, s.recorded)),
    CALL(cudaMemcpy(s.pageable, s.plain, 16, cudaMemcpyDefault)),
    CALL(cudaMemset(s.plain, 0, 16)),
    CALL(cudaMemcpyAsync(s.pageable, s.plain, 16, cudaMemcpyDefault, s.own)),
    CALL(cudaMemcpyAsync(s.pageable, s.plain, 16, cudaMemcpyDefault, s.beside)),
    CALL(cudaGraphLaunch(s.executable, s.own)),
    CALL(cudaGraphLaunch(s.executable, s.beside)),
    CALL(cudaGraphInstantiate(&s.executable, s.graph)),
    // A line break would change the question's text.
    // clang-format off
    CALL(cudaStreamAddCallback(s.own, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0)),
    // clang-format on
    CALL(cudaStreamBeginCapture(s.own, cudaStreamCaptureModeRelaxed)),
    CALL(cudaStreamIsCapturing(nullptr, &status)),
    CALL(s.fork()),
    CALL(s.fork(), idle<<<1, 1, 0, s.beside>>>(), cudaGetLastError()),
    CALL(s.fork(), cudaEventQuery(s.unrecorded)),
};

// The call's result, and that of ending the capture.
std::string outcome_of(const Call& call, cudaStreamCaptureMode mode, bool in_other_thread = false,
                       unsigned stream_flags = cudaStreamNonBlocking) {
  Scene scene;
  scene.own = new_stream(stream_flags);
  cudaStreamBeginCapture(scene.own, mode);
  idle<<<1, 1, 0, scene.own>>>();
  std::string result;
  const auto make_call = [&] { result = name_of(call(scene)); };
  in_other_thread ? std::thread(make_call).join() : make_call();
  cudaGraph_t graph;
  result += " " + name_of(cudaStreamEndCapture(scene.own, &graph));
  cudaStreamDestroy(scene.own);
  cudaStreamDestroy(scene.beside);
  return result;
}

void ask_of_ended_capture() {
  const std::vector<std::pair<std::string, Call>> calls = {
      CALL(cudaEventSynchronize(s.recorded)),
      CALL(cudaEventQuery(s.recorded)),
      CALL(cudaStreamWaitEvent(s.beside, s.recorded)),
      CALL(cudaEventElapsedTime(&milliseconds, s.recorded, s.recorded)),
      CALL(cudaEventRecord(s.recorded, s.beside), cudaEventSynchronize(s.recorded)),
      CALL(cudaStreamEndCapture(s.own, &s.graph))};
  for (const auto& [text, call] : calls) {
    Scene scene;
    cudaStreamBeginCapture(scene.own, cudaStreamCaptureModeGlobal);
    cudaEventRecord(scene.recorded, scene.own);
    cudaStreamEndCapture(scene.own, &scene.graph);
    answer("after the capture that recorded it, " + text, call(scene));
  }
}

int main() {
  idle<<<1, 1>>>();
  for (const auto& [text, call] : kCalls) {
    answer("global, " + text, outcome_of(call, cudaStreamCaptureModeGlobal));
    answer("relaxed, " + text, outcome_of(call, cudaStreamCaptureModeRelaxed));
  }
  const Call allocate = kCalls.front().second;
  const Call end = [](Scene& s) { return cudaStreamEndCapture(s.own, &s.graph); };
  const Call wait = [](Scene&) { return cudaDeviceSynchronize(); };
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                          cudaStreamCaptureModeRelaxed}) {
    const std::string prefix = "mode " + std::to_string(mode);
    answer(prefix + ", another thread allocates", outcome_of(allocate, mode, true));
    answer(prefix + ", another thread waits for the device", outcome_of(wait, mode, true));
    answer(prefix + ", another thread ends it", outcome_of(end, mode, true));
    const Call allocate_in_mode = [&](Scene& s) {
      cudaStreamCaptureMode own = mode;
      cudaThreadExchangeStreamCaptureMode(&own);
      const cudaError_t error = allocate(s);
      cudaThreadExchangeStreamCaptureMode(&own);
      return error;
    };
    for (const bool is_other : {false, true}) {
      answer(prefix + (is_other ? " of another thread" : " of this thread") + ", which allocates",
             outcome_of(allocate_in_mode, cudaStreamCaptureModeGlobal, is_other));
    }
  }
  answer("a blocking stream, and a question about the legacy one",
         outcome_of([](Scene&) { return cudaStreamIsCapturing(nullptr, &status); },
                    cudaStreamCaptureModeGlobal, false, cudaStreamDefault));
  ask_of_ended_capture();
}
