#include "cpu/exec/traits.hpp"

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

Agent agent_of(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints) {
  if (instruction.is("discard") || instruction.has("prefetch") || instruction.is("prefetch")) {
    return Agent::Nobody;
  }
  if (instruction.is("wgmma")) return Agent::Wgmma;
  const bool signals = footprints.size() > 1 && footprints.front().is_mbarrier;
  if (!instruction.is("cp")) return signals ? Agent::AsyncStore : Agent::Thread;
  if (instruction.has("bulk")) return signals ? Agent::BulkLoad : Agent::BulkStore;
  return instruction.has("mbarrier") ? Agent::Thread : Agent::SmallCopy;
}

// Code from before the memory model makes its flags with the cache operators that bypass L1.
Strength strength_of(const ptx::Instruction& instruction, bool is_update) {
  const bool bypasses_cache =
      !instruction.is("cp") && !instruction.has("nc") && has_any(instruction, {"cg", "cv", "wt"});
  if (!is_update && !bypasses_cache &&
      !has_any(instruction, {"volatile", "relaxed", "acquire", "release"})) {
    return Strength::Weak;
  }
  if (instruction.has("cta")) return Strength::Block;
  return instruction.has("cluster") ? Strength::Cluster : Strength::Device;
}

void add_access(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints,
                bool result_is_used, Traits& traits) {
  traits.agent = agent_of(instruction, footprints);
  traits.is_collective = footprints.back().collective;
  traits.is_relaxed = instruction.has("relaxed");
  if (footprints.back().is_mbarrier) return;
  traits.is_update = instruction.is("atom") || instruction.is("red") || instruction.is("cp.reduce");
  traits.strength = strength_of(instruction, traits.is_update);
  if (traits.strength == Strength::Weak || traits.agent != Agent::Thread) return;
  traits.releases = has_any(instruction, {"release", "acq_rel"});
  traits.observes = instruction.is("ld") || (instruction.is("atom") && result_is_used);
  // A sum of floats signals nothing, and a large output of them would cost a clock for each.
  const bool is_integer = std::ranges::none_of(instruction.types(), ptx::is_float);
  traits.can_be_flag = !traits.is_update || !instruction.has("add") || is_integer;
  // Narrower atomics are often made of wider ones, so only these two sizes are told apart.
  if (traits.is_update && is_integer) traits.word_count = footprints.back().size_bytes / 4 % 4;
  traits.rechecks =
      traits.is_update && has_any(instruction, {"cas", "exch", "min", "max", "and", "or"});
}

Meeting meeting_of(const ptx::Instruction& instruction) {
  static const std::unordered_map<std::string_view, Meeting> kByOpcode{
      {"bar", Meeting::AlignedBarrier}, {"barrier", Meeting::Barrier},
      {"mma", Meeting::Matrix},         {"wmma", Meeting::Matrix},
      {"wgmma", Meeting::Matrix},       {"ldmatrix", Meeting::Matrix},
      {"stmatrix", Meeting::Matrix},    {"movmatrix", Meeting::Matrix}};
  // Triton has one lane edit a tensor map, and the warp copy it with nothing between.
  if (instruction.is("tensormap.cp_fenceproxy")) return Meeting::WarpSync;
  const auto found = kByOpcode.find(instruction.opcode());
  if (found == kByOpcode.end()) return Meeting::Exchange;
  if (instruction.has("warp")) return Meeting::WarpSync;
  const bool is_aligned = found->second == Meeting::Barrier && instruction.has("aligned");
  return is_aligned ? Meeting::AlignedBarrier : found->second;
}

// Any other mask may clear a field, so that the rest can be stored back.
bool keeps_low_bits(const ptx::Instruction& mask) {
  const ptx::Operand& literal = mask.operands.back();
  return literal.kind == ptx::Operand::Kind::Integer && literal.value > 0 &&
         std::bit_width(static_cast<std::uint64_t>(literal.value)) <=
             ptx::bits_of(mask.types().at(0)) / 2U;
}

Flow flow_of(const ptx::Instruction& instruction) {
  static const std::unordered_map<std::string_view, Flow> kByOpcode{
      {"mov", Flow::Extracts},   {"and", Flow::Moves},        {"or", Flow::Or},
      {"not", Flow::Extracts},   {"lop3", Flow::Moves},       {"shl", Flow::Extracts},
      {"shr", Flow::Extracts},   {"shf", Flow::Moves},        {"prmt", Flow::Moves},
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
  // The halves of a packed pair do not touch each other.
  if (instruction.spelling.find("x2") != std::string::npos) {
    // A NaN never wins, so a probe would see nothing.
    return opcode == "min" || opcode == "max" ? Flow::Xor : Flow::Mixes;
  }
  // Nor do the bytes or halves of vadd4, vabsdiff2 and their kin.
  if (opcode.starts_with('v') && (opcode.ends_with('2') || opcode.ends_with('4'))) return Flow::Sum;
  const bool is_sum = opcode == "add" || opcode == "sub";
  if (!is_sum && opcode != "cvt" && opcode != "mul" && opcode != "mad") return Flow::Arithmetic;
  if (std::ranges::any_of(instruction.types(), ptx::is_float) || instruction.has("cc")) {
    return Flow::Arithmetic;
  }
  if (is_sum) return instruction.has("sat") ? Flow::Arithmetic : Flow::Sum;
  // An integer times zero is zero.
  return opcode == "cvt" && !instruction.has("sat") ? Flow::Extracts : Flow::Mixes;
}

}  // namespace

Traits traits_of(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints,
                 bool result_is_used) {
  Traits traits{.meeting = meeting_of(instruction), .flow = flow_of(instruction)};
  if (!footprints.empty()) add_access(instruction, footprints, result_is_used, traits);
  return traits;
}

}  // namespace tilefuzz::cpu
