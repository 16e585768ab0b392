// Streams, their capture, events and host callbacks.
#include "cpu/api/streams.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "cpu/api/captures.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/graphs.hpp"

namespace tilefuzz::cpu::api {
namespace {

constexpr int kLowestPriority = 0;
constexpr int kHighestPriority = -5;

}  // namespace

TILEFUZZ_EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                                         int priority) {
  return runtime_call([&] {
    require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
    deref(stream) =
        the<Streams>().create({flags, std::clamp(priority, kHighestPriority, kLowestPriority)});
  });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, kLowestPriority);
}

TILEFUZZ_EXPORT cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

TILEFUZZ_EXPORT cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&] { the<Streams>().destroy(stream); });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  set_if_wanted(lowest, kLowestPriority);
  set_if_wanted(highest, kHighestPriority);
  return cudaSuccess;
}

TILEFUZZ_EXPORT cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return runtime_call([&] { deref(priority) = the<Streams>().at(stream).priority; });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return runtime_call([&] { deref(flags) = the<Streams>().at(stream).flags; });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return runtime_call([&] { deref(id) = address_of(stream); });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamGetDevice(cudaStream_t /*stream*/, int* device) {
  return cudaGetDevice(device);
}

TILEFUZZ_NO_EFFECT(cudaStreamSetAttribute,
                   (cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*))
TILEFUZZ_NO_EFFECT(cudaStreamCopyAttributes, (cudaStream_t, cudaStream_t))

TILEFUZZ_EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { the<Streams>().wait_for(stream); });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return runtime_call([&] { the<Streams>().wait_for(stream, /*only_asks=*/true); });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                                unsigned flags) {
  return runtime_call([&] {
    if (flags == cudaEventWaitExternal) {
      the<Streams>().submit(stream, wait_work(event));
    } else {
      the<Streams>().wait_for_event(stream, event);
    }
  });
}

TILEFUZZ_EXPORT cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                                               void* data) {
  return runtime_call([&] { the<Streams>().submit(stream, host_work(function, data)); });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                                  cudaStreamCallback_t callback, void* data,
                                                  unsigned /*flags*/) {
  return runtime_call([&] {
    require(callback != nullptr);
    the<Streams>().use_outside_capture(stream);
    the<Streams>().submit(
        stream, callback_work([=](cudaError_t status) { callback(stream, status, data); }));
  });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamBeginCapture(cudaStream_t stream,
                                                   cudaStreamCaptureMode mode) {
  return runtime_call([&] { the<Streams>().begin_capture(stream, {}, mode); });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                          const cudaGraphNode_t* dependencies,
                                                          const cudaGraphEdgeData*, size_t count,
                                                          cudaStreamCaptureMode mode) {
  return runtime_call([&] {
    the<Graphs>().editable.at(graph);
    the<Streams>().begin_capture(stream, {graph, {dependencies, dependencies + count}}, mode);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call([&] {
    set_if_wanted(graph, nullptr);
    set_if_wanted(graph, the<Streams>().end_capture(stream));
  });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                                     cudaStreamCaptureStatus* status,
                                                     unsigned long long* id, cudaGraph_t* graph,
                                                     const cudaGraphNode_t** dependencies,
                                                     const cudaGraphEdgeData** edges,
                                                     size_t* count) {
  return runtime_call([&] {
    const Stream& asked = the<Streams>().at(stream);
    require(the<Streams>().capture_that_blocks(asked) == nullptr, cudaErrorStreamCaptureImplicit);
    const CapturePoint& capture = asked.capture;
    deref(status) = the<Captures>().status_of(capture.graph);
    set_if_wanted(id, address_of(capture.graph));
    set_if_wanted(graph, capture.graph);
    set_if_wanted(dependencies, capture.dependencies.data());
    set_if_wanted(edges, nullptr);
    set_if_wanted(count, capture.dependencies.size());
  });
}

TILEFUZZ_EXPORT cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                                  cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

TILEFUZZ_EXPORT cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream,
                                                                cudaGraphNode_t* nodes,
                                                                const cudaGraphEdgeData* edges,
                                                                size_t count, unsigned flags) {
  return runtime_call([&] {
    CapturePoint& capture = the<Streams>().at(stream).capture;
    require(capture.graph != nullptr, cudaErrorIllegalState);
    std::vector<cudaGraphNode_t> updated(nodes, nodes + count);
    if (flags != cudaStreamSetCaptureDependencies) {
      updated.insert(updated.begin(), capture.dependencies.begin(), capture.dependencies.end());
    }
    capture.dependencies = std::move(updated);
    for (std::size_t i = 0; i < count; ++i) {
      capture.early_edges.erase(nodes[i]);
      if (edges != nullptr && lets_kernels_overlap(edges[i]))
        capture.early_edges[nodes[i]] = edges[i];
    }
  });
}

TILEFUZZ_EXPORT cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return runtime_call([&] { std::swap(deref(mode), Captures::mode_of_thread()); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&] {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    deref(event) = the<Streams>().events().add({flags});
  });
}

TILEFUZZ_EXPORT cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

TILEFUZZ_EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&] { the<Streams>().events().remove(event); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&] { the<Streams>().record(event, stream); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream,
                                                     unsigned flags) {
  if (flags != cudaEventRecordExternal) return cudaEventRecord(event, stream);
  return runtime_call([&] { the<Streams>().submit(stream, record_work(event)); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] { the<Streams>().wait_for(event); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call([&] { the<Streams>().wait_for(event, /*only_asks=*/true); });
}

TILEFUZZ_EXPORT cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t from,
                                                 cudaEvent_t to) {
  return runtime_call([&] {
    const Event& start = the<Streams>().use(from);
    const Event& end = the<Streams>().use(to);
    // It gives a time only once both events have happened, and then tells the host so.
    if (start.record && end.record)
      require(the<Queue>().try_wait_for({start.record, end.record}), cudaErrorNotReady);
    const bool are_timed = ((start.flags | end.flags) & cudaEventDisableTiming) == 0;
    require(are_timed && start.recorded_at && end.recorded_at, cudaErrorInvalidResourceHandle);
    deref(milliseconds) =
        std::chrono::duration<float, std::milli>(*end.recorded_at - *start.recorded_at).count();
  });
}

}  // namespace tilefuzz::cpu::api
