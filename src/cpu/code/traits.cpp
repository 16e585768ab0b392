#include "cpu/code/traits.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <string_view>
#include <unordered_map>

namespace tilefuzz::cpu {
namespace {

bool has_any(const ptx::Instruction& instruction, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return instruction.has(word); });
}

void add_access(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints,
                bool result_is_used, Traits& traits) {
  const ptx::Effects& effects = ptx::effects_of(instruction);
  traits.moves_data = effects.category != ptx::Category::Hint &&
                      effects.memory.rule != ptx::MemoryRule::BulkPrefetch &&
                      effects.memory.rule != ptx::MemoryRule::TensorPrefetch;
  // Without an mbarrier, nothing would tell of the end of an st.async.
  if (traits.work == AsyncWork::AsyncStore && !footprints.front().is_mbarrier) {
    traits.work = AsyncWork::None;
  }
  traits.is_collective = footprints.back().collective;
  traits.is_relaxed = instruction.has("relaxed");
  traits.is_block_scoped = !instruction.has("cluster");
  if (footprints.back().is_mbarrier) return;
  traits.is_update = ptx::is_update(instruction);
  traits.strength = ptx::strength_of(instruction);
  traits.manner = ptx::manner_of(instruction);
  if (!traits.moves_data) return;
  traits.is_simple = traits.work == AsyncWork::None
                         ? footprints.size() == 1
                         : traits.work == AsyncWork::SmallCopy || traits.work == AsyncWork::Wgmma;
  if (traits.strength == Strength::Weak || traits.work != AsyncWork::None) return;
  traits.releases = ptx::has_release_semantics(instruction);
  traits.acquires = ptx::has_acquire_semantics(instruction);
  traits.observes =
      ptx::is_strong_read(instruction) && (ptx::is_load(instruction) || result_is_used);
  // A sum of floats signals nothing, and a large output of them would cost a clock for each.
  const bool is_integer = std::ranges::none_of(instruction.types(), ptx::is_float);
  traits.can_be_flag = !traits.is_update || !instruction.has("add") || is_integer;
  // Narrower atomics are often made of wider ones, so only these two sizes are told apart.
  if (traits.is_update && is_integer) traits.word_count = footprints.back().size_bytes / 4 % 4;
  traits.can_take_lock = traits.observes && has_any(instruction, {"cas", "exch"});
}

Meeting meeting_of(const ptx::Instruction& instruction) {
  switch (ptx::effects_of(instruction).sync) {
    case ptx::Sync::WarpBarrier:
      return Meeting::WarpSync;
    case ptx::Sync::Warp:
    case ptx::Sync::Warpgroup:
      return Meeting::Matrix;
    case ptx::Sync::BlockBarrier:
    case ptx::Sync::ClusterBarrier:
      return ptx::is_aligned(instruction) ? Meeting::AlignedBarrier : Meeting::Barrier;
    default:
      return Meeting::Exchange;
  }
}

// Any other mask may clear a field, so that the rest can be stored back.
bool keeps_low_bits(const ptx::Instruction& mask) {
  const ptx::Operand& literal = mask.operands.back();
  return literal.kind == ptx::Operand::Kind::Integer && literal.value > 0 &&
         std::bit_width(static_cast<std::uint64_t>(literal.value)) <=
             ptx::bits_of(mask.types().at(0)) / 2U;
}

Flow flow_of_arithmetic(const ptx::Instruction& instruction) {
  const std::string_view opcode = instruction.opcode();
  const bool is_sum = opcode == "add" || opcode == "sub";
  if (!is_sum && opcode != "cvt" && opcode != "mul" && opcode != "mad") return Flow::Arithmetic;
  if (std::ranges::any_of(instruction.types(), ptx::is_float) || instruction.has("cc")) {
    return Flow::Arithmetic;
  }
  if (is_sum) return instruction.has("sat") ? Flow::Arithmetic : Flow::Sum;
  // An integer times zero is zero.
  return opcode == "cvt" && !instruction.has("sat") ? Flow::Extracts : Flow::Mixes;
}

Flow flow_of(const ptx::Instruction& instruction) {
  static const std::unordered_map<std::string_view, Flow> kByOpcode{
      {"mov", Flow::Extracts},   {"and", Flow::Moves},        {"or", Flow::Or},
      {"not", Flow::Extracts},   {"lop3", Flow::Moves},       {"shl", Flow::Shifts},
      {"shr", Flow::Shifts},     {"shf", Flow::Moves},        {"prmt", Flow::Moves},
      {"bfe", Flow::Extracts},   {"bfi", Flow::Moves},        {"brev", Flow::Extracts},
      {"szext", Flow::Extracts}, {"movmatrix", Flow::Moves},  {"xor", Flow::Xor},
      {"selp", Flow::Select},    {"slct", Flow::Select},      {"shfl", Flow::Shuffle},
      {"vote", Flow::Mixes},     {"match", Flow::Gathers},    {"redux", Flow::Gathers},
      {"mma", Flow::Mixes},      {"wmma", Flow::Mixes},       {"wgmma", Flow::Mixes},
      {"dp4a", Flow::Mixes},     {"dp2a", Flow::Mixes},       {"brx", Flow::Jump},
      {"call", Flow::Call},      {"ld", Flow::LoadParameter}, {"st", Flow::StoreParameter}};
  const std::string_view opcode = instruction.opcode();
  if (opcode == "mov" && instruction.operands.back().kind == ptx::Operand::Kind::Vector)
    return Flow::Moves;
  if (opcode == "match" && instruction.has("any")) return Flow::Matches;
  if (opcode == "and" && keeps_low_bits(instruction)) return Flow::Extracts;
  if (const auto found = kByOpcode.find(opcode); found != kByOpcode.end()) return found->second;
  // The parts of a packed value do not touch each other.
  if (opcode == "cvt" && instruction.has("rs")) return Flow::Mixes;
  if (instruction.spelling.find("x2") != std::string::npos) {
    // A NaN never wins, so a probe would see nothing.
    return opcode == "min" || opcode == "max" ? Flow::Xor : Flow::Mixes;
  }
  // Nor do the bytes or halves of vadd4, vabsdiff2 and their kin.
  if (opcode.starts_with('v') && (opcode.ends_with('2') || opcode.ends_with('4'))) return Flow::Sum;
  return flow_of_arithmetic(instruction);
}

}  // namespace

Traits traits_of(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints,
                 bool result_is_used) {
  const ptx::Effects& effects = ptx::effects_of(instruction);
  Traits traits{.work = effects.async,
                .step = effects.step,
                .meeting = meeting_of(instruction),
                .flow = flow_of(instruction),
                .is_store = ptx::is_store(instruction),
                .only_copies_registers = instruction.is("mov") || ptx::is_load(instruction),
                .uses_tensor_memory = ptx::uses_tensor_memory(instruction)};
  if (!footprints.empty()) add_access(instruction, footprints, result_is_used, traits);
  return traits;
}

}  // namespace tilefuzz::cpu
