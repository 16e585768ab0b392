// Streams and events. Work runs to its end as it is submitted, which is one of the orders that a
// GPU may choose, so they have nothing to order except while a graph is being captured.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "cpu/api/handles.hpp"
#include "cpu/api/work.hpp"

namespace tilefuzz::cpu::api {

// A point in a graph that is being captured.
struct CapturePoint {
  cudaGraph_t graph = nullptr;  // null outside a capture
  std::vector<cudaGraphNode_t> dependencies;
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  CapturePoint capture;
  bool began_capture = false;
};

struct Event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded_at;
  CapturePoint capture;
};

class Streams {
 public:
  cudaStream_t create(Stream stream) { return streams_.add(std::move(stream)); }
  void destroy(cudaStream_t handle) { streams_.remove(handle); }
  // Null and CUDA's special handles give this thread's default stream.
  Stream& at(cudaStream_t handle);
  bool any_created() { return !streams_.all().empty(); }
  Handles<cudaEvent_t, Event>& events() { return events_; }

  void submit(cudaStream_t handle, Work work);
  // Ends the call if the stream is being captured, or if a kernel has ended badly.
  void wait_for(cudaStream_t handle);
  void record(cudaEvent_t event_handle, cudaStream_t handle);
  void wait_for_event(cudaStream_t handle, cudaEvent_t event_handle);

  void begin_capture(cudaStream_t handle, CapturePoint start);
  cudaGraph_t end_capture(cudaStream_t handle);

 private:
  Handles<cudaStream_t, Stream> streams_;
  std::map<std::thread::id, Stream> default_streams_;
  Handles<cudaEvent_t, Event> events_;
};

// Records the event whenever it runs, as a node of a graph does.
Work record_work(cudaEvent_t event);
Work host_work(cudaHostFn_t function, void* data);

}  // namespace tilefuzz::cpu::api
