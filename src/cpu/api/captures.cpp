#include "cpu/api/captures.hpp"

namespace tilefuzz::cpu::api {

void Captures::begin(cudaGraph_t graph, cudaStreamCaptureMode mode) {
  require(by_graph_.try_emplace(graph, Capture{mode}).second, cudaErrorIllegalState);
}

void Captures::end(cudaGraph_t graph, bool has_joined_all) {
  const Capture capture = by_graph_.extract(graph).mapped();
  if (capture.mode != cudaStreamCaptureModeRelaxed && capture.thread != std::this_thread::get_id())
    refuse("another thread began the capture", cudaErrorStreamCaptureWrongThread);
  require(!capture.is_invalidated, cudaErrorStreamCaptureInvalidated);
  if (!has_joined_all) {
    refuse("another stream has work in the capture that this one has not waited for",
           cudaErrorStreamCaptureUnjoined);
  }
}

cudaStreamCaptureStatus Captures::status_of(cudaGraph_t graph) const {
  if (graph == nullptr) return cudaStreamCaptureStatusNone;
  return by_graph_.at(graph).is_invalidated ? cudaStreamCaptureStatusInvalidated
                                            : cudaStreamCaptureStatusActive;
}

void Captures::invalidate(cudaGraph_t graph, std::string_view reason, cudaError_t error) {
  by_graph_.at(graph).is_invalidated = true;
  refuse(reason, error);
}

void Captures::judge_unsafe_call() {
  if (mode_of_thread() == cudaStreamCaptureModeRelaxed) return;
  for (const auto& [graph, capture] : by_graph_) {
    const bool forbids = capture.thread == std::this_thread::get_id()
                             ? capture.mode != cudaStreamCaptureModeRelaxed
                             : capture.mode == cudaStreamCaptureModeGlobal &&
                                   mode_of_thread() == cudaStreamCaptureModeGlobal;
    if (!forbids) continue;
    invalidate(graph, "a stream is being captured, and only the relaxed mode allows this call",
               cudaErrorStreamCaptureUnsupported);
  }
}

void Captures::require_none() {
  if (by_graph_.empty()) return;
  for (auto& [graph, capture] : by_graph_) capture.is_invalidated = true;
  refuse("a stream is being captured", cudaErrorStreamCaptureUnsupported);
}

cudaStreamCaptureMode& Captures::mode_of_thread() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

}  // namespace tilefuzz::cpu::api
