// The captures that are under way, and the calls that they forbid. tests/conformance/api holds this
// to an H200's answers.
#pragma once

#include <map>
#include <string_view>
#include <thread>

#include "cpu/api/call.hpp"

namespace tilefuzz::cpu::api {

class Captures {
 public:
  void begin(cudaGraph_t graph, cudaStreamCaptureMode mode);
  // Ends the call if the capture gives no graph.
  void end(cudaGraph_t graph, bool has_joined_all);

  bool are_any() const { return !by_graph_.empty(); }
  // A null graph is no capture.
  cudaStreamCaptureStatus status_of(cudaGraph_t graph) const;

  // Ends the call. The capture can then only be ended.
  [[noreturn]] void invalidate(cudaGraph_t graph, std::string_view reason, cudaError_t error);
  // For a call that a graph would not repeat, such as an allocation or a wait. The modes of the
  // captures and of this thread decide whether it is allowed.
  void judge_unsafe_call();
  // For a wait for the whole device, which no mode allows.
  void require_none();

  static cudaStreamCaptureMode& mode_of_thread();

 private:
  struct Capture {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    std::thread::id thread = std::this_thread::get_id();
    bool is_invalidated = false;
  };

  std::map<cudaGraph_t, Capture> by_graph_;
};

}  // namespace tilefuzz::cpu::api
