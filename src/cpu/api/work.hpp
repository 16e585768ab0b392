// One thing for the device to do: at once, or each time its graph is launched.
#pragma once

#include <functional>
#include <memory>

#include "cpu/api/call.hpp"

namespace tilefuzz::cpu::api {

struct KernelLaunch;

struct Work {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  std::function<void()> run = [] {};
  std::shared_ptr<KernelLaunch> launch;  // of a kernel node, whose parameters can be read back
};

}  // namespace tilefuzz::cpu::api
