#include "cpu/check/race/spare_reads.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/exec/launch.hpp"

namespace tilefuzz::cpu {
namespace {

using RegisterSet = std::vector<bool>;

// Where a loaded value can end up, in whatever order the instructions run.
struct Destinations {
  std::set<const ptx::Instruction*> guarded_stores;
  bool crosses_lanes = false;
};

bool names_any(const ptx::Operand& operand, const RegisterSet& registers) {
  if (operand.kind == ptx::Operand::Kind::Register) return registers[operand.id];
  return std::ranges::any_of(operand.parts,
                             [&](const ptx::Operand& part) { return names_any(part, registers); });
}

bool is_guarded_by_any(const ptx::Instruction& instruction, const RegisterSet& registers) {
  return instruction.guard && registers[instruction.guard->predicate];
}

bool reads_any(const ptx::Instruction& instruction, const RegisterSet& registers) {
  const auto is_named = [&](const ptx::Operand& operand) { return names_any(operand, registers); };
  const auto& operands = instruction.operands;
  if (is_guarded_by_any(instruction, registers)) return true;
  if (operands.empty()) return false;
  return std::any_of(operands.begin() + 1, operands.end(), is_named) ||
         (is_named(operands.front()) && ptx::written_registers(instruction).empty());
}

bool only_stores(const ptx::Instruction& instruction, const RegisterSet& registers) {
  const ptx::Space space = instruction.space();
  return instruction.is("st") && (space == ptx::Space::Global || space == ptx::Space::Shared) &&
         instruction.guard && !is_guarded_by_any(instruction, registers) &&
         !names_any(instruction.operands.front(), registers);
}

bool is_any(const ptx::Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode()) != 0;
}

bool only_computes(const ptx::Instruction& instruction) {
  const auto is_address = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::Address;
  };
  return !is_any(instruction, {"call", "bar", "barrier", "wgmma"}) && !instruction.has("cc") &&
         std::ranges::none_of(instruction.operands, is_address);
}

// Nothing if the value can have any other effect than through guarded stores.
std::optional<Destinations> destinations_of(const ptx::Instruction& load,
                                            const ptx::Function& kernel) {
  RegisterSet holders(kernel.registers.size());
  for (const ptx::RegisterId id : ptx::written_registers(load)) holders[id] = true;
  Destinations destinations;
  for (RegisterSet before; before != holders;) {
    before = holders;
    for (const ptx::Statement& statement : kernel.body) {
      const auto* user = std::get_if<ptx::Instruction>(&statement);
      if (user == nullptr || !reads_any(*user, holders)) continue;
      if (only_stores(*user, holders)) {
        destinations.guarded_stores.insert(user);
        continue;
      }
      const std::vector<ptx::RegisterId> results = ptx::written_registers(*user);
      if (results.empty() || !only_computes(*user)) return std::nullopt;
      for (const ptx::RegisterId id : results) holders[id] = true;
      destinations.crosses_lanes |=
          is_any(*user, {"shfl", "vote", "match", "redux", "mma", "wmma", "movmatrix"});
    }
  }
  return destinations;
}

}  // namespace

void SpareReads::note_guarded_write(const Transfer& write) {
  writers_[write.op.site->instruction][write.warp.index] |= write.lanes;
}

// The lanes whose value of this load may have had an effect.
SpareReads::WarpLanes SpareReads::users_of(const Site& load) const {
  WarpLanes users{};
  const ptx::Function& function = *load.routine->function;
  const std::optional<Destinations> destinations =
      function.is_kernel && load.instruction->is("ld")
          ? destinations_of(*load.instruction, function)
          : std::nullopt;
  if (!destinations || destinations->guarded_stores.empty()) {
    users.fill(kAllLanes);
    return users;
  }
  for (const auto& [store, writers] : writers_) {
    if (!destinations->guarded_stores.contains(store)) continue;
    for (std::size_t warp = 0; warp < users.size(); ++warp) {
      users[warp] |= destinations->crosses_lanes && writers[warp] != 0 ? kAllLanes : writers[warp];
    }
  }
  return users;
}

void SpareReads::end_launch(Launch& launch) {
  std::map<Origin, WarpLanes> users_by_load;
  const auto is_spare = [&](const Readers& readers) {
    const auto [entry, is_new] = users_by_load.try_emplace(readers.load);
    if (is_new) entry->second = users_of(*launch.kernel->origins.ops_of(readers.load).back()->site);
    const LaneMask users = entry->second[readers.warp] & readers.lanes;
    return readers.holds_writer ? users != readers.lanes : users == 0;
  };
  for (const auto& [key, all_readers] : races_) {
    if (!certain_.contains(key) && std::ranges::all_of(all_readers, is_spare))
      launch.faults.withdraw(Kind::Race, key);
  }
  *this = {};
}

}  // namespace tilefuzz::cpu
