#include "cpu/api/streams.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "cpu/api/captures.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/graph_launch.hpp"
#include "cpu/api/graphs.hpp"
#include "cpu/api/kernels.hpp"

namespace tilefuzz::cpu::api {
namespace {

bool is_blocking(const Stream& stream) { return (stream.flags & cudaStreamNonBlocking) == 0; }

void add_if_any(std::vector<OperationPtr>& operations, const OperationPtr& operation) {
  if (operation != nullptr) operations.push_back(operation);
}

void wait_or_ask(const std::vector<OperationPtr>& operations, bool only_asks) {
  if (only_asks) {
    require(the<Queue>().try_wait_for(operations), cudaErrorNotReady);
  } else {
    the<Queue>().wait_for(operations);
  }
  require_no_fault();
}

OperationPtr marker_after(Dependencies dependencies) {
  OperationPtr marker;
  the<Queue>().submit({}, std::move(dependencies), {}, marker);
  return marker;
}

}  // namespace

Streams::Streams() {
  the<Queue>().open_accesses().anchors = [] { return the<Streams>().anchors(); };
  the<Queue>().find_event_after = [](const launches::Operation& operation) {
    const launches::Operation* found = nullptr;
    for (const auto& [handle, event] : the<Streams>().events().all()) {
      const launches::Operation* record = event.record.get();
      if (found == nullptr && record != nullptr &&
          record->queueing.stream == operation.queueing.stream &&
          the<Queue>().timeline().is_before(operation, record->before)) {
        found = record;
      }
    }
    return found;
  };
}

std::vector<const launches::Operation*> Streams::anchors() {
  std::vector<const launches::Operation*> all = the<Queue>().awaited_by_held_work();
  const auto add = [&](const OperationPtr& operation) {
    if (operation != nullptr) all.push_back(operation.get());
  };
  add(legacy_.last);
  for (const auto& [handle, stream] : streams_.all()) add(stream.last);
  for (const auto& [thread, stream] : per_thread_) add(stream.last);
  for (const auto& [handle, event] : events_.all()) add(event.record);
  return all;
}

void Streams::destroy(cudaStream_t handle) {
  const Stream& stream = streams_.at(handle);
  if (is_blocking(stream)) add_if_any(of_destroyed_streams_, stream.last);
  if (of_destroyed_streams_.size() == of_destroyed_streams_.capacity()) {
    std::erase_if(of_destroyed_streams_, [](const OperationPtr& last) {
      return last->has_run && the<Queue>().timeline().is_complete(last->after());
    });
    of_destroyed_streams_.reserve(2 * of_destroyed_streams_.size());
  }
  streams_.remove(handle);
}

Stream& Streams::at(cudaStream_t handle) {
  if (handle == nullptr) {
    handle = call_has_per_thread_stream() ? cudaStreamPerThread : cudaStreamLegacy;
  }
  if (handle == cudaStreamPerThread) return per_thread_[std::this_thread::get_id()];
  return handle == cudaStreamLegacy ? legacy_ : streams_.at(handle);
}

Stream& Streams::use(cudaStream_t handle) {
  Stream& stream = at(handle);
  if (!the<Captures>().are_any()) return stream;
  require(the<Captures>().status_of(stream.capture.graph) != cudaStreamCaptureStatusInvalidated,
          cudaErrorStreamCaptureInvalidated);
  if (cudaGraph_t graph = capture_that_blocks(stream)) {
    the<Captures>().invalidate(
        graph, "it uses the legacy default stream while a blocking stream is being captured",
        cudaErrorStreamCaptureImplicit);
  }
  return stream;
}

template <typename Visit>
void Streams::for_each_other_than_legacy(const Visit& visit) {
  for (auto& [handle, stream] : streams_.all()) visit(stream);
  for (auto& [thread, stream] : per_thread_) visit(stream);
}

cudaGraph_t Streams::capture_that_blocks(const Stream& stream) {
  cudaGraph_t graph = nullptr;
  if (&stream != &legacy_ || !the<Captures>().are_any()) return graph;
  for_each_other_than_legacy([&](const Stream& other) {
    if (other.capture.graph != nullptr && is_blocking(other)) graph = other.capture.graph;
  });
  return graph;
}

Event& Streams::use(cudaEvent_t event_handle) {
  Event& event = events_.at(event_handle);
  if (event.is_of_ended_capture)
    refuse("the event was last recorded in a capture, which has ended");
  return event;
}

bool Streams::exists(cudaStream_t handle) {
  return handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread ||
         streams_.all().contains(handle);
}

// The legacy stream and the blocking streams wait for each other.
std::vector<OperationPtr> Streams::work_ahead(const Stream& stream) {
  std::vector<OperationPtr> ahead;
  add_if_any(ahead, stream.last);
  if (&stream != &legacy_) {
    if (is_blocking(stream)) add_if_any(ahead, legacy_.last);
    return ahead;
  }
  for_each_other_than_legacy([&](const Stream& other) {
    if (is_blocking(other)) add_if_any(ahead, other.last);
  });
  ahead.insert(ahead.end(), of_destroyed_streams_.begin(), of_destroyed_streams_.end());
  return ahead;
}

void Streams::follow_event(const Work& work, Dependencies& dependencies) {
  if (work.type == cudaGraphNodeTypeWaitEvent)
    add_if_any(dependencies.completed, events_.at(work.event).record);
}

Dependencies Streams::take_place_in(const Stream& stream) {
  Dependencies dependencies{work_ahead(stream)};
  if (&stream == &legacy_) of_destroyed_streams_.clear();
  return dependencies;
}

launches::Queueing Streams::queueing_in(const Stream& stream) const {
  return {stream.identity, &stream == &legacy_, !is_blocking(stream)};
}

// Measured on an H200: a dependent still starts early with one of these ahead of it.
bool Streams::keeps_overlap(const Stream& stream, const Work& work) {
  if (stream.primary == nullptr || !stream.primary->facts.has_triggered) return false;
  if (work.type == cudaGraphNodeTypeEventRecord)
    return (events_.at(work.event).flags & cudaEventDisableTiming) != 0;
  return work.type == cudaGraphNodeTypeWaitEvent || work.type == cudaGraphNodeTypeMemAlloc ||
         work.type == cudaGraphNodeTypeMemFree;
}

// For a wait or an allocation. A dependent follows it, and yet does not follow the primary.
void Streams::enqueue_beside_primary(Stream& stream, Work work) {
  Dependencies own = take_place_in(stream);
  std::erase(own.completed, stream.last);
  add_if_any(own.completed, stream.beside_primary);
  own.triggered = {stream.primary};
  follow_event(work, own);
  the<Queue>().submit(std::move(work), std::move(own), queueing_in(stream), stream.beside_primary);
  stream.last = marker_after({{stream.last, stream.beside_primary}});
}

void Streams::enqueue(Stream& stream, Work work) {
  const bool is_wait = work.type == cudaGraphNodeTypeWaitEvent;
  const bool keeps_primary = keeps_overlap(stream, work);
  if (is_wait) add_if_any(stream.other_primaries, events_.at(work.event).primary);
  if (keeps_primary && (is_wait || work.type == cudaGraphNodeTypeMemAlloc))
    return enqueue_beside_primary(stream, std::move(work));

  Dependencies dependencies = take_place_in(stream);
  // For all but a kernel, a programmatic event is an ordinary one.
  if (!is_wait) {
    std::ranges::move(
        std::exchange(stream.other_primaries, {}),
        std::back_inserter(work.launch ? dependencies.overlapped : dependencies.completed));
  }
  if (work.launch && work.launch->overlap.is_dependent && stream.primary != nullptr) {
    std::erase(dependencies.completed, stream.last);
    add_if_any(dependencies.completed, stream.beside_primary);
    dependencies.overlapped.push_back(stream.primary);
    dependencies.awaited = {stream.last};
  }
  follow_event(work, dependencies);
  if (!keeps_primary) stream.primary = stream.beside_primary = nullptr;
  const bool is_kernel = work.launch != nullptr;
  Event* recorded = work.type == cudaGraphNodeTypeEventRecord ? &events_.at(work.event) : nullptr;
  the<Queue>().submit(std::move(work), std::move(dependencies), queueing_in(stream), stream.last);
  if (is_kernel) stream.primary = stream.last;
  if (recorded != nullptr) recorded->set_record(stream.last);
}

// It comes right after the launch, and is no part of the stream's own order.
void Streams::record_early(const EarlyEvent& early, Stream& stream) {
  Event& event = events_.at(early.event);
  event.capture = stream.capture;
  event.is_of_ended_capture = false;
  if (event.capture.graph != nullptr) {
    event.capture.early_edges[stream.capture.own_kernel] = early.edge;
    return;
  }
  Dependencies dependencies;
  add_early_edge(stream.last, early.edge, /*can_wait=*/false, dependencies);
  the<Queue>().submit(record_work(early.event), std::move(dependencies), queueing_in(stream),
                      event.record);
  event.primary = is_programmatic(early.edge) ? stream.last : nullptr;
}

void Streams::capture(CapturePoint& point, Work work) {
  Graph& graph = the<Graphs>().editable.at(point.graph);
  const bool is_kernel = work.launch != nullptr;
  if (is_kernel && work.launch->overlap.is_dependent &&
      point.dependencies == std::vector{point.own_kernel}) {
    point.early_edges[point.own_kernel] = {.from_port = cudaGraphKernelNodePortProgrammatic,
                                           .type = cudaGraphDependencyTypeProgrammatic};
  }
  cudaGraphNode_t added = graph.add(std::move(work), point.dependencies);
  if (is_kernel) graph.at(added).early_edges = std::move(point.early_edges);
  point = {
      .graph = point.graph, .dependencies = {added}, .own_kernel = is_kernel ? added : nullptr};
}

void Streams::submit(cudaStream_t handle, Work work) {
  // Destructors often free in a stream that a reset has taken, which loses no work.
  if (work.type != cudaGraphNodeTypeMemFree && !exists(handle)) {
    refuse_as_bug("the stream was destroyed, or never created", cudaErrorInvalidResourceHandle);
  }
  Stream& stream = use(handle);
  const std::shared_ptr<KernelLaunch> launch = work.launch;
  const HostSides host = work.host_sides;
  if (stream.capture.graph != nullptr) {
    capture(stream.capture, std::move(work));
  } else {
    // The program may reuse pageable memory as soon as the call returns.
    if (host.reads_pageable) the<Queue>().run_through(work_ahead(stream));
    enqueue(stream, std::move(work));
    if (host.always_blocks) the<Queue>().wait_for({stream.last});
  }
  if (launch == nullptr) return;
  for (const EarlyEvent& early : launch->overlap.events) record_early(early, stream);
}

// The rules are those of "API synchronization behavior" in CUDA's reference.
void Streams::submit_blocking(Work work) {
  Stream& stream = use(cudaStream_t{});
  const HostSides host = work.host_sides;
  const bool waits = host.is_shared || host.always_blocks;
  if (waits || host.reads_pageable) the<Queue>().wait_for(work_ahead(stream));
  require_no_fault();
  work.is_staged = host.reads_pageable && !waits;
  enqueue(stream, std::move(work));
  if (waits) the<Queue>().wait_for({stream.last});
}

// Launches of one executable graph never overlap each other.
void Streams::launch(cudaStream_t handle, Graph& executable) {
  if (!exists(handle))
    refuse_as_bug("the stream was destroyed, or never created", cudaErrorInvalidResourceHandle);
  Stream& stream = use_outside_capture(handle);
  require_no_fault();
  judge_launch_of(executable);
  Dependencies dependencies = take_place_in(stream);
  add_if_any(dependencies.completed, executable.last_launch);
  std::ranges::move(std::exchange(stream.other_primaries, {}),
                    std::back_inserter(dependencies.completed));
  launches::Queueing queueing = queueing_in(stream);
  queueing.graph_launch = ++graph_launches_;
  stream.primary = stream.beside_primary = nullptr;
  stream.last = executable.last_launch = hold_launch(executable, std::move(dependencies), queueing);
  the<Queue>().run_held_work();
}

Stream& Streams::use_outside_capture(cudaStream_t handle) {
  Stream& stream = use(handle);
  if (cudaGraph_t graph = stream.capture.graph) {
    the<Captures>().invalidate(graph, "the stream is being captured",
                               cudaErrorStreamCaptureUnsupported);
  }
  return stream;
}

void Streams::wait_for(cudaStream_t handle, bool only_asks) {
  const Stream& stream = use_outside_capture(handle);
  the<Captures>().judge_unsafe_call();
  std::vector<OperationPtr> ahead = work_ahead(stream);
  ahead.insert(ahead.end(), stream.other_primaries.begin(), stream.other_primaries.end());
  wait_or_ask(ahead, only_asks);
}

void Streams::wait_for(cudaEvent_t event_handle, bool only_asks) {
  const Event& event = use(event_handle);
  if (cudaGraph_t graph = event.capture.graph) {
    the<Captures>().invalidate(graph, "the event was recorded in a capture",
                               cudaErrorCapturedEvent);
  }
  the<Captures>().judge_unsafe_call();
  std::vector<OperationPtr> ahead;
  add_if_any(ahead, event.record);
  add_if_any(ahead, event.primary);
  wait_or_ask(ahead, only_asks);
}

void Streams::record(cudaEvent_t event_handle, cudaStream_t handle) {
  Event& event = events_.at(event_handle);
  Stream& stream = use(handle);
  event.capture = stream.capture;
  event.is_of_ended_capture = false;
  if (event.capture.graph == nullptr) enqueue(stream, record_work(event_handle));
}

void Streams::wait_for_event(cudaStream_t handle, cudaEvent_t event_handle) {
  const Event& event = use(event_handle);
  const CapturePoint& recorded = event.capture;
  Stream& stream = use(handle);
  CapturePoint& capture = stream.capture;
  if (recorded.graph == nullptr) {
    if (capture.graph == nullptr) return enqueue(stream, wait_work(event_handle));
    if (event.record == nullptr) return;
    the<Captures>().invalidate(
        capture.graph,
        "the stream is being captured, and an event from outside needs cudaEventWaitExternal",
        cudaErrorStreamCaptureIsolation);
  }
  if (is_legacy(handle)) {
    the<Captures>().invalidate(recorded.graph, "the legacy default stream cannot join a capture",
                               cudaErrorStreamCaptureImplicit);
  }
  require(capture.graph == nullptr || capture.graph == recorded.graph, cudaErrorStreamCaptureMerge);
  capture.graph = recorded.graph;
  for (cudaGraphNode_t node : recorded.dependencies) {
    const bool is_new = std::ranges::count(capture.dependencies, node) == 0;
    if (is_new) capture.dependencies.push_back(node);
    if (!recorded.early_edges.contains(node)) {
      capture.early_edges.erase(node);
    } else if (is_new) {
      capture.early_edges[node] = recorded.early_edges.at(node);
    }
  }
}

void Streams::begin_capture(cudaStream_t handle, CapturePoint start, cudaStreamCaptureMode mode) {
  if (is_legacy(handle)) {
    refuse("the legacy default stream cannot be captured", cudaErrorStreamCaptureUnsupported);
  }
  Stream& stream = at(handle);
  require(stream.capture.graph == nullptr, cudaErrorIllegalState);
  if (start.graph == nullptr) start.graph = the<Graphs>().editable.add({});
  the<Captures>().begin(start.graph, mode);
  stream.capture = std::move(start);
  stream.began_capture = true;
}

cudaGraph_t Streams::end_capture(cudaStream_t handle) {
  Stream& origin = at(handle);
  cudaGraph_t graph = origin.capture.graph;
  require(graph != nullptr, cudaErrorIllegalState);
  require(std::exchange(origin.began_capture, false), cudaErrorStreamCaptureUnmatched);
  const std::vector<cudaGraphNode_t> ends = origin.capture.dependencies;
  std::vector<cudaGraphNode_t> ends_of_all;
  for_each_other_than_legacy([&](Stream& member) {
    if (member.capture.graph != graph) return;
    std::ranges::copy(std::exchange(member.capture, {}).dependencies,
                      std::back_inserter(ends_of_all));
  });
  for (auto& [key, event] : events_.all()) {
    if (event.capture.graph != graph) continue;
    event.capture = {};
    event.is_of_ended_capture = true;
  }
  const auto& graphs = the<Graphs>().editable.all();
  the<Captures>().end(graph, !graphs.contains(graph) || graphs.at(graph).follow(ends, ends_of_all));
  return graph;
}

Work record_work(cudaEvent_t event) {
  const auto note_time = [event](Turn& /*turn*/) {
    auto& events = the<Streams>().events().all();
    if (events.contains(event)) events[event].recorded_at = std::chrono::steady_clock::now();
  };
  return {.type = cudaGraphNodeTypeEventRecord, .run = note_time, .event = event};
}

Work wait_work(cudaEvent_t event) {
  the<Streams>().events().at(event);
  return {.type = cudaGraphNodeTypeWaitEvent, .event = event};
}

Work host_work(cudaHostFn_t function, void* data) {
  require(function != nullptr);
  return callback_work([=](cudaError_t /*status*/) { function(data); });
}

Work callback_work(std::function<void(cudaError_t)> function) {
  return {cudaGraphNodeTypeHost, [function = std::move(function)](Turn& /*turn*/) {
            call_back([&, status = the<DeviceState>().fault] { function(status); });
          }};
}

void wait_for_device() {
  the<Captures>().require_none();
  the<Queue>().wait_for_all();
  require_no_fault();
}

}  // namespace tilefuzz::cpu::api
