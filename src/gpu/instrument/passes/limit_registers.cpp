#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "gpu/instrument/call_graph.hpp"
#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {
namespace {

constexpr std::int64_t kRegistersPerBlock = 65536;
constexpr std::int64_t kMaxThreads = 1024;
constexpr std::int64_t kRegistersAtFullOccupancy = 32;
constexpr std::int64_t kWarpgroupThreads = 128;
// ptxas can spill anything but the accumulators of a wgmma, and needs this many registers besides.
constexpr std::int64_t kSpareRegisters = 32;

std::int64_t widest_accumulator(const ptx::Function& function) {
  std::size_t widest = 0;
  for (const ptx::Statement& statement : function.body) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (instruction != nullptr && instruction->is("wgmma.mma_async")) {
      widest = std::max(widest, instruction->operands.front().parts.size());
    }
  }
  return static_cast<std::int64_t>(widest);
}

// grid.sync() finds its counter through this register.
bool syncs_grid(const ptx::Function& function) {
  return std::ranges::any_of(function.body, [](const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr && instruction->is("mov") &&
           instruction->operands.back().name == "%envreg2";
  });
}

bool has_bound(const ptx::Function& kernel) {
  return kernel.directive("maxntid") != nullptr || kernel.directive("reqntid") != nullptr ||
         kernel.directive("maxnreg") != nullptr;
}

}  // namespace

void limit_registers(ptx::Module& module) {
  const CallGraph graph(module);
  for (ptx::Function& kernel : module.functions) {
    if (!kernel.is_kernel || !kernel.has_body || has_bound(kernel)) continue;
    const std::set<std::string> reachable = graph.reachable_from({kernel.name});
    std::int64_t accumulators = 0;
    bool is_cooperative = false;
    for (const ptx::Function& function : module.functions) {
      if (!reachable.contains(function.name)) continue;
      accumulators = std::max(accumulators, widest_accumulator(function));
      is_cooperative = is_cooperative || syncs_grid(function);
    }
    // All blocks of a cooperative grid must be resident, and they may fill every thread of each SM.
    if (is_cooperative && accumulators == 0) {
      kernel.directives.push_back({"maxnreg", {kRegistersAtFullOccupancy}});
      continue;
    }
    const std::int64_t warpgroups =
        kRegistersPerBlock / (accumulators + kSpareRegisters) / kWarpgroupThreads;
    kernel.directives.push_back(
        {"maxntid", {std::min(warpgroups * kWarpgroupThreads, kMaxThreads)}});
  }
}

}  // namespace tilefuzz::gpu
