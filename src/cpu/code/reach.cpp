#include "cpu/code/reach.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "cpu/memory/address_space.hpp"
#include "ptx/isa/opcodes.hpp"

namespace tilefuzz::cpu {
namespace {

// Follows the symbols that a kernel's code names.
class ReachFinder {
 public:
  ReachFinder(const LoadedModule& module, FunctionId kernel) : module_(module) {
    add(kernel);
    while (!unvisited_.empty()) {
      const FunctionId id = unvisited_.back();
      unvisited_.pop_back();
      visit(module.ptx().functions[id]);
    }
  }

  Reach reach;

 private:
  void add(FunctionId id) {
    if (functions_.insert(id).second) unvisited_.push_back(id);
  }

  void add(const ptx::Variable& variable) {
    if (variable.space == Space::Shared && std::ranges::count(reach.variables, &variable) == 0) {
      reach.variables.push_back(&variable);
    }
  }

  void visit(const ptx::Function& function) {
    for (const ptx::Variable& variable : function.variables) add(variable);
    if (!function.prototypes.empty()) add_indirect_targets();
    for (const ptx::Statement& statement : function.body) {
      if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
        for (const ptx::Operand& operand : instruction->operands) visit(operand);
        reach.cancels_clusters = reach.cancels_clusters || ptx::cancels_cluster(*instruction);
      }
    }
  }

  void visit(const ptx::Operand& operand) {
    for (const ptx::Operand& part : operand.parts) visit(part);
    if (operand.kind == ptx::Operand::Kind::Special) {
      reach.uses_reserved = reach.uses_reserved || operand.name.starts_with("%reserved_smem_");
    }
    if (operand.kind != ptx::Operand::Kind::Symbol) return;
    if (const ptx::Variable* variable = module_.declaration(operand.name)) add(*variable);
    add_device_function(operand.name);
  }

  void add_device_function(std::string_view name) {
    const auto id = module_.function_named(name);
    if (id && !module_.ptx().functions[*id].is_kernel) add(*id);
  }

  // A function pointer may have been made anywhere in the module, also by another kernel.
  void add_indirect_targets() {
    if (std::exchange(has_indirect_targets_, true)) return;
    for (const ptx::Variable& variable : module_.ptx().variables) {
      for (const ptx::Relocation& entry : variable.relocations) add_device_function(entry.symbol);
    }
    for (const ptx::Function& function : module_.ptx().functions) {
      for (const ptx::Statement& statement : function.body) {
        const auto* instruction = std::get_if<ptx::Instruction>(&statement);
        if (instruction == nullptr || ptx::is_call(*instruction)) continue;
        for (const ptx::Operand& operand : instruction->operands) add_device_function(operand.name);
      }
    }
  }

  const LoadedModule& module_;
  std::unordered_set<FunctionId> functions_;
  std::vector<FunctionId> unvisited_;
  bool has_indirect_targets_ = false;
};

}  // namespace

Reach reach_of(const LoadedModule& module, FunctionId kernel) {
  return ReachFinder(module, kernel).reach;
}

}  // namespace tilefuzz::cpu
