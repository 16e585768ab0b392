#include "cpu/api/streams.hpp"

#include <algorithm>
#include <utility>

#include "cpu/api/device_state.hpp"
#include "cpu/api/graphs.hpp"

namespace tilefuzz::cpu::api {

Stream& Streams::at(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
    return default_streams_[std::this_thread::get_id()];
  }
  return streams_.at(handle);
}

void Streams::submit(cudaStream_t handle, Work work) {
  CapturePoint& capture = at(handle).capture;
  if (capture.graph == nullptr) return work.run();
  Graph& graph = the<Graphs>().editable.at(capture.graph);
  capture.dependencies = {graph.add(std::move(work), capture.dependencies)};
}

void Streams::wait_for(cudaStream_t handle) {
  if (at(handle).capture.graph != nullptr) {
    refuse("the stream is being captured", cudaErrorStreamCaptureUnsupported);
  }
  wait_for_device();
}

void Streams::record(cudaEvent_t event_handle, cudaStream_t handle) {
  Event& event = events_.at(event_handle);
  event.capture = at(handle).capture;
  if (event.capture.graph == nullptr) event.recorded_at = std::chrono::steady_clock::now();
}

void Streams::wait_for_event(cudaStream_t handle, cudaEvent_t event_handle) {
  const CapturePoint& recorded = events_.at(event_handle).capture;
  CapturePoint& capture = at(handle).capture;
  if (recorded.graph == nullptr) return;
  require(capture.graph == nullptr || capture.graph == recorded.graph, cudaErrorStreamCaptureMerge);
  capture.graph = recorded.graph;
  for (cudaGraphNode_t node : recorded.dependencies) {
    if (std::ranges::count(capture.dependencies, node) == 0) capture.dependencies.push_back(node);
  }
}

void Streams::begin_capture(cudaStream_t handle, CapturePoint start) {
  require(handle != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
  Stream& stream = at(handle);
  require(stream.capture.graph == nullptr, cudaErrorIllegalState);
  if (start.graph == nullptr) start.graph = the<Graphs>().editable.add({});
  stream.capture = std::move(start);
  stream.began_capture = true;
}

cudaGraph_t Streams::end_capture(cudaStream_t handle) {
  Stream& origin = at(handle);
  cudaGraph_t graph = origin.capture.graph;
  require(graph != nullptr, cudaErrorIllegalState);
  require(std::exchange(origin.began_capture, false), cudaErrorStreamCaptureUnmatched);
  const auto leave_capture = [graph](auto& all) {
    for (auto& [key, member] : all) {
      if (member.capture.graph == graph) member.capture = {};
    }
  };
  leave_capture(streams_.all());
  leave_capture(default_streams_);
  leave_capture(events_.all());
  return graph;
}

Work record_work(cudaEvent_t event) {
  return {cudaGraphNodeTypeEventRecord, [event] {
            the<Streams>().events().at(event).recorded_at = std::chrono::steady_clock::now();
          }};
}

Work host_work(cudaHostFn_t function, void* data) {
  require(function != nullptr);
  return {cudaGraphNodeTypeHost, [=] { call_back([=] { function(data); }); }};
}

}  // namespace tilefuzz::cpu::api
