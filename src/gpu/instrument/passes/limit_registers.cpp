#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "gpu/instrument/codegen/call_graph.hpp"
#include "gpu/instrument/codegen/register_pressure.hpp"
#include "gpu/instrument/passes/passes.hpp"
#include "ptx/binary/link.hpp"
#include "ptx/isa/opcodes.hpp"

namespace tilefuzz::gpu {
namespace {

constexpr std::int64_t kRegistersPerBlock = 65536;
constexpr std::int64_t kMaxThreads = 1024;
constexpr std::int64_t kRegistersAtFullOccupancy = 32;
constexpr int kLightPressure = 24;
constexpr std::int64_t kWarpgroupThreads = 128;
// ptxas can spill anything but the operands of one instruction, and needs this many registers
// besides.
constexpr std::int64_t kSpareRegisters = 32;
// mma.sync holds its operands in registers too.
constexpr std::int64_t kFragmentRegisters = 48;
constexpr std::int64_t kMaxRegistersPerThread = 255;

// The accumulators of a wgmma, or the values that move to or from tensor memory.
std::int64_t widest_operand(const ptx::Function& function) {
  std::size_t widest = 0;
  for (const ptx::Statement& statement : function.body) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (instruction == nullptr) continue;
    const ptx::Effects& effects = ptx::effects_of(*instruction);
    if (effects.memory.rule != ptx::MemoryRule::Descriptors &&
        effects.category != ptx::Category::TensorMemory) {
      continue;
    }
    for (const ptx::Operand& operand : instruction->operands) {
      widest = std::max(widest, operand.parts.size());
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

bool multiplies_matrices(const ptx::Function& function) {
  return std::ranges::any_of(function.body, [](const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr && ptx::is_warp_product(*instruction);
  });
}

bool has_bound(const ptx::Function& kernel) {
  return kernel.directive("maxntid") != nullptr || kernel.directive("reqntid") != nullptr ||
         kernel.directive("maxnreg") != nullptr;
}

// What a kernel and all that it calls ask of the register file.
struct Demand {
  int pressure = 0;
  std::int64_t mma_accumulators = 0;
  std::int64_t operand_registers = 0;
  bool is_cooperative = false;
  bool has_products = false;

  void add(const ptx::Function& function) {
    pressure += register_pressure(function);
    mma_accumulators = std::max<std::int64_t>(mma_accumulators, accumulator_pressure(function));
    operand_registers = std::max(operand_registers, widest_operand(function));
    is_cooperative = is_cooperative || syncs_grid(function);
    has_products = has_products || multiplies_matrices(function);
  }
};

// The largest block of a kernel that needs this many registers without guards.
std::int64_t most_threads(std::int64_t registers) {
  const std::int64_t warpgroups = kRegistersPerBlock / registers / kWarpgroupThreads;
  return std::clamp(warpgroups * kWarpgroupThreads, kWarpgroupThreads, kMaxThreads);
}

ptx::Directive bound_for(const Demand& demand, const GuardOptions& options) {
  if (demand.operand_registers != 0) {
    return {"maxntid", {most_threads(demand.operand_registers + kSpareRegisters)}};
  }
  // Without a limit, ptxas gives a kernel all the registers that the guards' runtime needs,
  // although the kernel seldom calls it.
  const bool is_light = demand.pressure <= kLightPressure && !options.coverage;
  // All blocks of a cooperative grid must be resident, and they may fill every thread of each SM.
  // But ptxas cannot fit every mma in so few registers, and would refuse the whole module.
  if ((is_light || demand.is_cooperative) && !demand.has_products)
    return {"maxnreg", {kRegistersAtFullOccupancy}};
  if (demand.mma_accumulators < kRegistersPerBlock / kMaxThreads || options.coverage) {
    return {"maxntid", {kMaxThreads}};
  }
  // This is a guess. A larger block is refused for its registers, and then runs as unchecked.
  const std::int64_t threads = most_threads(demand.mma_accumulators + kFragmentRegisters);
  return {"maxnreg", {std::min(kRegistersPerBlock / threads / 8 * 8, kMaxRegistersPerThread)}};
}

}  // namespace

void limit_registers(ptx::Module& module, const GuardOptions& options) {
  // Such a module is linked, with one bound for all its functions. The linker refuses a kernel
  // whose own bound is lower than what its callees take.
  if (std::ranges::any_of(module.functions, ptx::is_of_device_runtime, &ptx::Function::name))
    return;
  const CallGraph graph(module);
  for (ptx::Function& kernel : module.functions) {
    if (!kernel.is_kernel || !kernel.has_body || has_bound(kernel)) continue;
    const std::set<std::string> reachable = graph.reachable_from({kernel.name});
    Demand demand;
    for (const ptx::Function& function : module.functions) {
      if (reachable.contains(function.name)) demand.add(function);
    }
    kernel.directives.push_back(bound_for(demand, options));
  }
}

}  // namespace tilefuzz::gpu
