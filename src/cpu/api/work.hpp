// One thing for the device to do: at once, or each time its graph is launched.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cpu/api/call.hpp"
#include "cpu/check/launches/timeline.hpp"
#include "cpu/run/machine.hpp"

namespace tilefuzz::cpu::api {

class Graph;
struct Conditional;
struct KernelLaunch;

// One stretch of a piece of work. Only a kernel that is suspended needs more than one.
struct Turn {
  launches::Operation& operation;
  bool is_dependent = false;
  OnStall on_stall = OnStall::Suspend;

  // The work sets these.
  launches::Trace trace;
  std::optional<launches::ByteRange> freed;
  bool is_in_scope = true;
  Core* suspended_in = nullptr;
  bool has_changed = true;  // anything that other work could wait for
};

// The host's memory in a copy or a memset, which decides whether the call waits for it.
struct HostSides {
  bool is_shared = false;  // pinned or managed
  bool reads_pageable = false;
  bool always_blocks = false;  // it writes to pageable memory, or never touches the device
};

struct Work {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  std::function<void(Turn&)> run;        // null for work that only orders other work
  std::shared_ptr<KernelLaunch> launch;  // of a kernel node, whose parameters can be read back
  std::shared_ptr<const Graph> graph;
  std::shared_ptr<Conditional> conditional;
  cudaEvent_t event = nullptr;  // that it records or waits for
  const void* block = nullptr;  // that a graph's node allocates or frees
  HostSides host_sides;
  bool sets_flag = false;  // it is meant to be polled
  bool is_staged = false;  // see Operation::Type::StagedUpload
  std::string name{current_call()};
  // A graph's node keeps the line that made it.
  shadow::HostStack made_at =
      run && launches::are_checked() ? shadow::HostStack::capture_often() : shadow::HostStack{};
};

}  // namespace tilefuzz::cpu::api
