// Streams and events: which work must wait for which, and the capture of a graph.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "cpu/api/handles.hpp"
#include "cpu/api/queue.hpp"

namespace tilefuzz::cpu::api {

// A point in a graph that is being captured.
struct CapturePoint {
  cudaGraph_t graph = nullptr;  // null outside a capture
  std::vector<cudaGraphNode_t> dependencies;
  cudaGraphNode_t own_kernel = nullptr;  // the stream's last node, if that is a kernel
  std::map<cudaGraphNode_t, cudaGraphEdgeData> early_edges;  // from some of the dependencies
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  CapturePoint capture;
  bool began_capture = false;
  std::uint64_t identity = address_of(fresh_handle<cudaStream_t>());
  OperationPtr last;  // null before its first
  // The kernel that a dependent launch would overlap, and what else such a launch would follow.
  OperationPtr primary;
  OperationPtr beside_primary;
  // The kernels whose programmatic events it has waited for since its last other work.
  std::vector<OperationPtr> other_primaries;
};

struct Event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded_at;
  CapturePoint capture;
  OperationPtr record;   // the latest
  OperationPtr primary;  // the kernel that made that record, if it is a programmatic one
  bool is_of_ended_capture = false;

  void set_record(OperationPtr ordinary) {
    is_of_ended_capture = false;
    record = std::move(ordinary);
    primary = nullptr;
  }
};

struct EarlyEvent;

class Streams {
 public:
  Streams();

  cudaStream_t create(Stream stream) { return streams_.add(std::move(stream)); }
  void destroy(cudaStream_t handle);
  // Null is the legacy stream, or this thread's own if the call has a per-thread default stream.
  Stream& at(cudaStream_t handle);
  bool exists(cudaStream_t handle);
  bool is_legacy(cudaStream_t handle) { return &at(handle) == &legacy_; }
  // The same as `at`, for a call that gives the stream work or waits for it. The legacy stream
  // waits for all blocking ones, so using it ends the call if one of those is being captured.
  Stream& use(cudaStream_t handle);
  // Also ends the call if the stream itself is being captured.
  Stream& use_outside_capture(cudaStream_t handle);
  // For a call that needs the event's record.
  Event& use(cudaEvent_t event_handle);
  Handles<cudaEvent_t, Event>& events() { return events_; }

  void submit(cudaStream_t handle, Work work);
  // For a copy or a memset that takes no stream. Not all of them wait for their work.
  void submit_blocking(Work work);
  void launch(cudaStream_t handle, Graph& executable);
  // What the stream's next work would follow.
  std::vector<OperationPtr> work_ahead(const Stream& stream);

  // These end the call if the stream is being captured, or if a kernel has ended badly. With
  // `only_asks`, they also end it if the work cannot end yet.
  void wait_for(cudaStream_t handle, bool only_asks = false);
  void wait_for(cudaEvent_t event_handle, bool only_asks = false);
  void record(cudaEvent_t event_handle, cudaStream_t handle);
  void wait_for_event(cudaStream_t handle, cudaEvent_t event_handle);

  void begin_capture(cudaStream_t handle, CapturePoint start, cudaStreamCaptureMode mode);
  cudaGraph_t end_capture(cudaStream_t handle);
  // For the legacy stream, that of a blocking stream; otherwise null.
  cudaGraph_t capture_that_blocks(const Stream& stream);

 private:
  Dependencies take_place_in(const Stream& stream);
  launches::Queueing queueing_in(const Stream& stream) const;
  std::vector<const launches::Operation*> anchors();
  bool keeps_overlap(const Stream& stream, const Work& work);
  void enqueue_beside_primary(Stream& stream, Work work);
  void enqueue(Stream& stream, Work work);
  void record_early(const EarlyEvent& early, Stream& stream);
  void follow_event(const Work& work, Dependencies& dependencies);
  static void capture(CapturePoint& point, Work work);
  template <typename Visit>
  void for_each_other_than_legacy(const Visit& visit);

  Stream legacy_;
  std::vector<OperationPtr> of_destroyed_streams_;  // which the legacy stream has yet to wait for
  std::uint64_t graph_launches_ = 0;
  Handles<cudaStream_t, Stream> streams_;
  std::map<std::thread::id, Stream> per_thread_;
  Handles<cudaEvent_t, Event> events_;
};

// Records the event whenever it runs, as a node of a graph does.
Work record_work(cudaEvent_t event);
Work wait_work(cudaEvent_t event);
Work host_work(cudaHostFn_t function, void* data);
// The function is told how the kernels ahead of it have ended.
Work callback_work(std::function<void(cudaError_t)> function);

// Ends the call if a kernel has ended badly.
void wait_for_device();

}  // namespace tilefuzz::cpu::api
