#include "ptx/isa/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>
#include <variant>
#include <vector>

namespace tilefuzz::ptx {
namespace {

bool is_256_bits_wide(const Instruction& instruction) {
  const int length = instruction.vector_length();
  if (length < 4) return false;
  const std::vector<Type> types = instruction.types();
  return !types.empty() && length * bits_of(types.back()) == 256;
}

bool has_three_inputs(const Instruction& instruction) { return instruction.operands.size() == 4; }

// The instructions that have one of the opcodes, and whose spelling holds one of the texts.
struct Requirement {
  std::string_view opcodes;
  std::string_view texts;    // empty for every form
  std::string_view targets;  // any one of them will do
  bool (*applies_to)(const Instruction&) = nullptr;
};

constexpr std::string_view kBlackwell = "sm_100f sm_110f sm_120f";
constexpr std::string_view kWithTensorMemory = "sm_100f sm_110f";

// Each list is separated by spaces. The rows for sm_90a and later are as ptxas 13.0 answers.
constexpr auto kRequirements = std::to_array<Requirement>({
    {"cp mbarrier redux", "", "sm_80"},
    {"cp", ".bulk", "sm_90"},
    {"mbarrier", ".expect_tx .complete_tx .try_wait", "sm_90"},
    {"st red", ".async", "sm_90"},
    {"barrier", ".cluster", "sm_90"},
    {"stmatrix elect mapa getctarank griddepcontrol multimem", "", "sm_90"},
    {"wgmma", "", "sm_90a"},
    {"setmaxnreg", "", "sm_90a sm_100f sm_110f sm_120f"},
    {"tensormap", ".replace", "sm_90a sm_100f sm_110f sm_120f"},

    {"clusterlaunchcontrol", "", "sm_100"},
    {"st", ".bulk", "sm_100"},
    {"ld st", "", "sm_100", is_256_bits_wide},
    {"min max", "", "sm_100", has_three_inputs},
    {"add sub mul fma", ".f32x2 .f32.f16 .f32.bf16", "sm_100"},
    {"redux", ".f32", "sm_100f"},
    {"cvt", ".rs.", "sm_100a sm_103a"},
    {"cvt", ".e2m1 .e2m3 .e3m2 .ue8m0", kBlackwell},
    {"ldmatrix stmatrix", ".b8", kBlackwell},
    {"mma", ".kind::", kBlackwell},
    {"mma", ".e2m1 .e2m3 .e3m2 .block_scale", "sm_120f"},
    {"mma", ".kind::mxf4", "sm_120a sm_121a",
     [](const Instruction& mma) { return mma.has("sp::ordered_metadata"); }},
    {"cp", ".cta_group:: .tile::scatter4", kWithTensorMemory},
    {"tcgen05", "", kWithTensorMemory},
    {"tcgen05", ".kind::i8", "sm_100a sm_110a"},
    {"tcgen05", ".ld.red", "sm_103f sm_110f"},
    {"tcgen05", "tcgen05.shift .scale_vec::", "sm_100a sm_103a sm_110a"},
    {"tcgen05", ".kind::mxf4", "sm_100a sm_103a sm_110a",
     [](const Instruction& mma) { return mma.has("sp"); }},
});

std::vector<std::string_view> words_of(std::string_view list) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < list.size(); start += words.back().size() + 1) {
    words.push_back(list.substr(start, list.find(' ', start) - start));
  }
  return words;
}

// A requirement that the module's target does not meet.
struct Lack {
  const Requirement* requirement;
  std::vector<std::string_view> texts;

  bool covers(const Instruction& instruction) const {
    const auto is_in_spelling = [&](std::string_view text) {
      return instruction.spelling.find(text) != std::string::npos;
    };
    return (texts.empty() || std::ranges::any_of(texts, is_in_spelling)) &&
           (requirement->applies_to == nullptr || requirement->applies_to(instruction));
  }
};

std::unordered_map<std::string_view, std::vector<Lack>> lacks_by_opcode(const Arch& target) {
  std::unordered_map<std::string_view, std::vector<Lack>> lacks;
  const auto is_included = [&](std::string_view name) { return target.includes(arch_named(name)); };
  for (const Requirement& requirement : kRequirements) {
    if (std::ranges::any_of(words_of(requirement.targets), is_included)) continue;
    for (const std::string_view opcode : words_of(requirement.opcodes))
      lacks[opcode].push_back({&requirement, words_of(requirement.texts)});
  }
  return lacks;
}

Refusal refusal_for(const Instruction& instruction, const Lack& lack, const Arch& target) {
  return {fmt::format("a GPU would refuse its PTX, since sm_{} has no `{}`", target.name(),
                      instruction.spelling),
          fmt::format("build it for {}, and give that as --arch",
                      fmt::join(words_of(lack.requirement->targets), " or "))};
}

}  // namespace

std::string Arch::name() const { return fmt::format("{}{}", sm, suffix); }

bool Arch::runs_on(const Arch& gpu) const {
  if (suffix == "a") return sm == gpu.sm;
  return sm <= gpu.sm && (suffix.empty() || is_in_family_of(gpu));
}

bool Arch::includes(const Arch& other) const {
  return other.runs_on(*this) && (other.suffix.empty() || suffix == "a" || suffix == other.suffix);
}

Arch arch_named(std::string_view name) {
  Arch arch;
  name.remove_prefix(name.find('_') + 1);
  const char* end = std::from_chars(name.begin(), name.end(), arch.sm).ptr;
  arch.suffix = {end, name.end()};
  return arch;
}

std::optional<Refusal> refusal_of(const Module& module, const Arch& gpu) {
  const Arch target = arch_named(module.target);
  if (!target.runs_on(gpu)) {
    return Refusal{
        fmt::format("its PTX is for sm_{}, which an sm_{} GPU cannot run", target.name(), gpu.sm),
        fmt::format("give --arch sm_{}, or build it for sm_{}", target.name(), gpu.name())};
  }
  const auto lacks = lacks_by_opcode(target);
  for (const Function& function : module.functions) {
    for (const Statement& statement : function.body) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      const auto found = instruction == nullptr ? lacks.end() : lacks.find(instruction->opcode());
      if (found == lacks.end()) continue;
      for (const Lack& lack : found->second) {
        if (lack.covers(*instruction)) return refusal_for(*instruction, lack, target);
      }
    }
  }
  return std::nullopt;
}

}  // namespace tilefuzz::ptx
