#include "ptx/isa/opcodes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <unordered_map>

namespace tilefuzz::ptx {
namespace {

using enum Direction;

constexpr SpaceSet kGlobalOrShared = kGlobalSpace | kSharedSpace;
constexpr SpaceSet kWritable = kGlobalOrShared | space_bit(Space::Local);
constexpr SpaceSet kReadable = kWritable | kReadOnlySpaces;

// A pattern is an opcode and some modifiers. It matches an instruction that has those modifiers,
// among any others, and "mbarrier" also matches "mbarrier::complete_tx::bytes". Of the patterns
// that match, the one with the most modifiers wins.
struct OpcodeRow {
  std::string_view patterns;  // separated by spaces
  Effects effects;
};

// clang-format off
constexpr auto kOpcodeRows = std::to_array<OpcodeRow>({
  // Arithmetic.
  {"add sub mul mad neg min max shl shr and or xor not lop3 bfe bfi prmt "
   "mov selp setp cvt cvta mapa",
   {.category = Category::Compute, .builds_addresses = true}},
  {"abs div rem mul24 mad24 sad dp4a dp2a fma rcp sqrt rsqrt sin cos lg2 ex2 tanh copysign testp",
   {.category = Category::Compute}},
  {"cnot shf popc clz brev bfind fns bmsk szext set slct isspacep getctarank istypep",
   {.category = Category::Compute}},
  {"vadd vsub vabsdiff vmin vmax vshl vshr vset vmad", {.category = Category::Compute}},
  {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4",
   {.category = Category::Compute}},

  // These read the carry flag, of which each lane has its own.
  {"addc subc madc", {.category = Category::Compute, .varies_by_lane = true}},

  // Exchanges between lanes.
  {"shfl",
   {.category = Category::Exchange, .sync = Sync::Lanes, .crosses_lanes = true,
    .varies_by_lane = true}},
  {"vote match redux",
   {.category = Category::Exchange, .sync = Sync::Lanes, .crosses_lanes = true}},
  {"elect", {.category = Category::Exchange, .sync = Sync::Lanes, .varies_by_lane = true}},
  {"activemask", {.category = Category::Exchange}},

  // Control flow and the stack.
  {"bra", {.category = Category::Control, .control = Control::Branch}},
  {"brx",
   {.category = Category::Control, .control = Control::IndexedBranch, .reads_first_operand = true}},
  {"call", {.category = Category::Control, .control = Control::Call, .varies_by_lane = true}},
  {"ret", {.category = Category::Control, .control = Control::Return}},
  {"exit", {.category = Category::Control, .control = Control::Exit}},
  {"trap brkpt", {.category = Category::Control, .control = Control::Trap}},
  {"alloca", {.category = Category::Alloca, .varies_by_lane = true}},
  {"stacksave", {.category = Category::StackPointer, .varies_by_lane = true}},
  {"stackrestore", {.category = Category::StackPointer, .reads_first_operand = true}},

  // Loads, stores and atomics.
  {"ld", {.category = Category::Load, .memory = {MemoryRule::Typed, Read, kReadable}}},
  {"ldu", {.category = Category::Other, .memory = {MemoryRule::Typed, Read, kGlobalSpace}}},
  {"st", {.category = Category::Store, .memory = {MemoryRule::Typed, Write, kWritable}}},
  {"st.bulk", {.category = Category::Store, .memory = {MemoryRule::BulkZero, Write, kSharedSpace}}},
  {"atom",
   {.category = Category::Atomic, .memory = {MemoryRule::Atomic, ReadWrite, kGlobalOrShared},
    .varies_by_lane = true}},
  {"red",
   {.category = Category::Reduction, .memory = {MemoryRule::Atomic, ReadWrite, kGlobalOrShared}}},
  {"st.async",
   {.category = Category::Store, .async = AsyncWork::AsyncStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::Typed, Write, kGlobalOrShared}}},
  {"red.async",
   {.category = Category::Reduction, .async = AsyncWork::AsyncStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::Typed, ReadWrite, kGlobalOrShared}}},

  // Hints.
  {"discard", {.category = Category::Hint, .memory = {MemoryRule::CacheLine, Write, kGlobalSpace}}},
  {"applypriority",
   {.category = Category::Hint, .memory = {MemoryRule::CacheHint, Read, kGlobalSpace}}},
  {"prefetch", {.category = Category::Hint, .memory = {MemoryRule::Prefetch, Read, kReadable}}},
  {"prefetchu createpolicy", {.category = Category::Hint, .memory = {MemoryRule::NoAccess}}},
  {"pmevent", {.category = Category::Hint}},
  {"setmaxnreg", {.category = Category::Hint, .sync = Sync::Warpgroup}},

  // Matrices.
  {"ldmatrix",
   {.category = Category::MatrixMove, .sync = Sync::Warp,
    .memory = {MemoryRule::MatrixRows, Read, kSharedSpace}, .varies_by_lane = true}},
  {"stmatrix",
   {.category = Category::MatrixMove, .sync = Sync::Warp,
    .memory = {MemoryRule::MatrixRows, Write, kSharedSpace}}},
  {"movmatrix",
   {.category = Category::MatrixMove, .sync = Sync::Warp, .crosses_lanes = true,
    .varies_by_lane = true}},
  {"mma",
   {.category = Category::Mma, .sync = Sync::Warp, .crosses_lanes = true, .varies_by_lane = true}},
  {"wmma.mma",
   {.category = Category::Wmma, .sync = Sync::Warp, .crosses_lanes = true, .varies_by_lane = true}},
  {"wmma.load",
   {.category = Category::Wmma, .sync = Sync::Warp,
    .memory = {MemoryRule::MatrixLines, Read, kGlobalOrShared}, .crosses_lanes = true,
    .varies_by_lane = true}},
  {"wmma.store",
   {.category = Category::Wmma, .sync = Sync::Warp,
    .memory = {MemoryRule::MatrixLines, Write, kGlobalOrShared}, .crosses_lanes = true}},
  {"wgmma.mma_async",
   {.category = Category::Wgmma, .sync = Sync::Warpgroup, .async = AsyncWork::Wgmma,
    .step = AsyncStep::Issue, .memory = {MemoryRule::Descriptors, Read, kSharedSpace},
    .crosses_lanes = true, .varies_by_lane = true}},
  {"wgmma.fence",
   {.category = Category::Wgmma, .sync = Sync::Warpgroup, .async = AsyncWork::Wgmma,
    .step = AsyncStep::Fence}},
  {"wgmma.commit_group",
   {.category = Category::Wgmma, .sync = Sync::Warpgroup, .async = AsyncWork::Wgmma,
    .step = AsyncStep::Commit}},
  {"wgmma.wait_group",
   {.category = Category::Wgmma, .sync = Sync::Warpgroup, .async = AsyncWork::Wgmma,
    .step = AsyncStep::Wait}},

  // Tensor memory.
  {"tcgen05.alloc",
   {.category = Category::TensorMemory, .sync = Sync::Warp,
    .memory = {MemoryRule::TensorAllocation, Write, kSharedSpace}}},
  {"tcgen05.dealloc",
   {.category = Category::TensorMemory, .sync = Sync::Warp, .reads_first_operand = true}},
  {"tcgen05.relinquish_alloc_permit", {.category = Category::TensorMemory, .sync = Sync::Warp}},
  {"tcgen05.ld",
   {.category = Category::TensorMemory, .sync = Sync::Warp, .async = AsyncWork::TensorLoad,
    .step = AsyncStep::Issue, .memory = {MemoryRule::NoAccess}, .varies_by_lane = true}},
  {"tcgen05.ld.red",
   {.category = Category::TensorMemory, .sync = Sync::Warp, .async = AsyncWork::TensorLoad,
    .step = AsyncStep::Issue, .memory = {MemoryRule::NoAccess}, .has_two_results = true,
    .varies_by_lane = true}},
  {"tcgen05.st",
   {.category = Category::TensorMemory, .sync = Sync::Warp, .async = AsyncWork::TensorStore,
    .step = AsyncStep::Issue, .memory = {MemoryRule::NoAccess}}},
  {"tcgen05.wait", {.category = Category::TensorMemory, .sync = Sync::Warp, .step = AsyncStep::Wait}},
  {"tcgen05.mma tcgen05.cp",
   {.category = Category::TensorMemory, .async = AsyncWork::TensorCore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::TensorOperands, Read, kSharedSpace}}},
  {"tcgen05.shift",
   {.category = Category::TensorMemory, .async = AsyncWork::TensorCore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::NoAccess}}},
  {"tcgen05.commit.mbarrier",
   {.category = Category::TensorMemory, .async = AsyncWork::TensorCore, .step = AsyncStep::Arrive,
    .memory = {MemoryRule::TensorCommit, ReadWrite, kSharedSpace}}},
  {"tcgen05.fence", {.category = Category::TensorMemory, .step = AsyncStep::Fence}},

  // Copies of 4 to 16 bytes.
  {"cp.async",
   {.category = Category::Copy, .async = AsyncWork::SmallCopy, .step = AsyncStep::Issue,
    .memory = {MemoryRule::SmallCopy, Write, kSharedSpace}}},
  {"cp.async.commit_group",
   {.category = Category::Copy, .async = AsyncWork::SmallCopy, .step = AsyncStep::Commit}},
  {"cp.async.wait_group",
   {.category = Category::Copy, .async = AsyncWork::SmallCopy, .step = AsyncStep::Wait}},
  {"cp.async.wait_all",
   {.category = Category::Copy, .async = AsyncWork::SmallCopy, .step = AsyncStep::CommitAndWait}},
  {"cp.async.mbarrier.arrive",
   {.category = Category::Copy, .async = AsyncWork::SmallCopy, .step = AsyncStep::Arrive,
    .memory = {MemoryRule::OwnMbarrier, ReadWrite, kSharedSpace}}},

  // Bulk and tensor copies.
  {"cp.async.bulk",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::BulkCopy, Write, kGlobalOrShared}}},
  {"cp.async.bulk.mbarrier",
   {.category = Category::Copy, .async = AsyncWork::BulkLoad, .step = AsyncStep::Issue,
    .memory = {MemoryRule::BulkCopy, Write, kGlobalOrShared}}},
  {"cp.reduce.async.bulk",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::BulkCopy, ReadWrite, kGlobalOrShared}}},
  {"cp.reduce.async.bulk.mbarrier",
   {.category = Category::Copy, .async = AsyncWork::BulkLoad, .step = AsyncStep::Issue,
    .memory = {MemoryRule::BulkCopy, ReadWrite, kGlobalOrShared}}},
  {"cp.async.bulk.tensor",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::TensorCopy, Write, kGlobalOrShared}}},
  {"cp.async.bulk.tensor.mbarrier",
   {.category = Category::Copy, .async = AsyncWork::BulkLoad, .step = AsyncStep::Issue,
    .memory = {MemoryRule::TensorCopy, Write, kGlobalOrShared}}},
  {"cp.reduce.async.bulk.tensor",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Issue,
    .memory = {MemoryRule::TensorCopy, ReadWrite, kGlobalSpace}}},
  {"cp.async.bulk.commit_group",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Commit}},
  {"cp.async.bulk.wait_group",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::Wait}},
  {"cp.async.bulk.wait_group.read",
   {.category = Category::Copy, .async = AsyncWork::BulkStore, .step = AsyncStep::WaitForReads}},
  {"cp.async.bulk.prefetch",
   {.category = Category::Copy, .memory = {MemoryRule::BulkPrefetch, Read, kGlobalSpace}}},
  {"cp.async.bulk.prefetch.tensor",
   {.category = Category::Copy, .memory = {MemoryRule::TensorPrefetch, Read, kGlobalSpace}}},
  {"tensormap.replace",
   {.category = Category::TensorMapEdit,
    .memory = {MemoryRule::MapEdit, ReadWrite, kGlobalOrShared}}},

  // Triton has one lane edit a tensor map, and the warp copy it with no barrier between.
  {"tensormap.cp_fenceproxy",
   {.category = Category::Other, .sync = Sync::WarpBarrier,
    .memory = {MemoryRule::MapCopy, Write, kGlobalSpace}}},

  // Cluster launch control.
  {"clusterlaunchcontrol.try_cancel",
   {.category = Category::Copy, .async = AsyncWork::BulkLoad, .step = AsyncStep::Issue,
    .memory = {MemoryRule::CancelReply, Write, kSharedSpace}}},
  {"clusterlaunchcontrol.query_cancel", {.category = Category::Compute}},

  // Barriers and fences.
  {"bar",
   {.category = Category::Barrier, .sync = Sync::BlockBarrier, .reads_first_operand = true,
    .is_aligned = true}},
  {"bar.arrive",
   {.category = Category::Barrier, .sync = Sync::BlockBarrier, .reads_first_operand = true,
    .is_aligned = true, .only_arrives = true}},
  {"bar.red", {.category = Category::Barrier, .sync = Sync::BlockBarrier, .is_aligned = true}},
  {"bar.warp",
   {.category = Category::Barrier, .sync = Sync::WarpBarrier, .reads_first_operand = true}},
  {"barrier",
   {.category = Category::Barrier, .sync = Sync::BlockBarrier, .reads_first_operand = true}},
  {"barrier.arrive",
   {.category = Category::Barrier, .sync = Sync::BlockBarrier, .reads_first_operand = true,
    .only_arrives = true}},
  {"barrier.red", {.category = Category::Barrier, .sync = Sync::BlockBarrier}},
  {"barrier.cluster.arrive",
   {.category = Category::Barrier, .sync = Sync::ClusterBarrier, .only_arrives = true}},
  {"barrier.cluster.wait", {.category = Category::Barrier, .sync = Sync::ClusterBarrier}},
  {"mbarrier",
   {.category = Category::Mbarrier, .memory = {MemoryRule::AnyMbarrier, ReadWrite, kSharedSpace},
    .varies_by_lane = true}},
  {"mbarrier.init mbarrier.inval",
   {.category = Category::Mbarrier, .memory = {MemoryRule::OwnMbarrier, Write, kSharedSpace}}},
  {"mbarrier.test_wait mbarrier.try_wait",
   {.category = Category::MbarrierWait, .memory = {MemoryRule::OwnMbarrier, Read, kSharedSpace},
    .varies_by_lane = true}},
  {"fence membar", {.category = Category::Fence, .memory = {MemoryRule::NoAccess}}},
  {"griddepcontrol", {.category = Category::Other, .sync = Sync::Grid}},
  {"nanosleep", {.category = Category::Sleep, .reads_first_operand = true}},

  // Instructions whose accesses have no footprint.
  {"txq suq", {.category = Category::Other, .memory = {MemoryRule::NoAccess}}},
  {"tex tld4 suld sust sured", {.category = Category::Other, .memory = {MemoryRule::Texels}}},
  {"multimem",
   {.category = Category::Other, .memory = {MemoryRule::Multimem}, .varies_by_lane = true}},
});
// clang-format on

std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

struct Pattern {
  std::vector<std::string_view> modifiers;
  const Effects* effects;

  bool matches(const Instruction& instruction) const {
    if (modifiers.empty()) return true;
    const std::vector<std::string_view> words = instruction.modifiers();
    const auto stem = [](std::string_view word) { return word.substr(0, word.find("::")); };
    return std::ranges::all_of(modifiers, [&](std::string_view modifier) {
      return std::ranges::count(words, modifier, stem) != 0;
    });
  }
};

// For each opcode, its patterns with the longest first.
using PatternIndex = std::unordered_map<std::string_view, std::vector<Pattern>>;

PatternIndex index_patterns() {
  PatternIndex index;
  for (const OpcodeRow& row : kOpcodeRows) {
    for (const std::string_view pattern : split_at(' ', row.patterns)) {
      const std::vector<std::string_view> words = split_at('.', pattern);
      index[words.front()].push_back({{words.begin() + 1, words.end()}, &row.effects});
    }
  }
  for (auto& [opcode, patterns] : index) {
    std::ranges::stable_sort(patterns, std::greater(),
                             [](const Pattern& pattern) { return pattern.modifiers.size(); });
  }
  return index;
}

bool has_any(const Instruction& instruction, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers,
                             [&](std::string_view word) { return instruction.has(word); });
}

bool has_result(const Instruction& instruction) {
  if (instruction.operands.empty()) return false;
  const Operand::Kind first = instruction.operands.front().kind;
  const Effects& effects = effects_of(instruction);
  if (effects.control == Control::Call) return first == Operand::Kind::List;
  return first != Operand::Kind::Address && !effects.reads_first_operand;
}

std::size_t result_count(const Instruction& instruction) {
  if (!has_result(instruction)) return 0;
  return effects_of(instruction).has_two_results && instruction.operands.size() > 1 ? 2 : 1;
}

void add_registers_in(const Operand& operand, std::vector<RegisterId>& registers) {
  for_each_part(operand, [&](const Operand& part) {
    if (part.kind == Operand::Kind::Register) registers.push_back(part.id);
  });
}

bool names_varying_special_register(const Operand& operand) {
  constexpr std::array kPrefixes = {"%tid", "%lane", "%clock", "%globaltimer", "%pm"};
  if (operand.kind != Operand::Kind::Special) {
    return std::ranges::any_of(operand.parts, names_varying_special_register);
  }
  return std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return operand.name.starts_with(prefix); });
}

}  // namespace

const Effects& effects_of(const Instruction& instruction) {
  static constexpr Effects kNoRow{.varies_by_lane = true};
  // It is never destroyed, because programs call CUDA from their own static destructors.
  static const PatternIndex& index = *new PatternIndex(index_patterns());
  if (const auto found = index.find(instruction.opcode()); found != index.end()) {
    for (const Pattern& pattern : found->second) {
      if (pattern.matches(instruction)) return *pattern.effects;
    }
  }
  return kNoRow;
}

std::vector<RegisterId> written_registers(const Instruction& instruction) {
  std::vector<RegisterId> written;
  for (const Operand& operand : std::span(instruction.operands).first(result_count(instruction))) {
    add_registers_in(operand, written);
  }
  return written;
}

std::vector<RegisterId> source_registers(const Instruction& instruction) {
  std::vector<RegisterId> sources;
  if (instruction.guard) sources.push_back(instruction.guard->predicate);
  const std::size_t first = result_count(instruction);
  for (const Operand& operand : std::span(instruction.operands).subspan(first)) {
    add_registers_in(operand, sources);
  }
  return sources;
}

bool only_writes_registers(const Instruction& instruction) {
  const Effects& effects = effects_of(instruction);
  return effects.control == Control::None && effects.category != Category::Barrier &&
         effects.async == AsyncWork::None && !written_registers(instruction).empty() &&
         std::ranges::count(instruction.operands, Operand::Kind::Address, &Operand::kind) == 0;
}

bool result_varies_by_lane(const Instruction& instruction) {
  // Each lane has a stack of its own, which also holds the parameters of device functions.
  const Space space = instruction.space();
  const bool may_read_stack = is_load(instruction) && space != Space::Global &&
                              space != Space::Shared && space != Space::Const;
  return may_read_stack || effects_of(instruction).varies_by_lane ||
         std::ranges::any_of(instruction.operands, names_varying_special_register);
}

bool is_branch(const Instruction& instruction) {
  const Control control = control_of(instruction);
  return control == Control::Branch || control == Control::IndexedBranch;
}

bool leaves_function(const Instruction& instruction) {
  const Control control = control_of(instruction);
  return control == Control::Return || control == Control::Exit;
}

bool transfers_control(const Instruction& instruction) {
  return is_branch(instruction) || leaves_function(instruction);
}

bool is_aligned(const Instruction& instruction) {
  return effects_of(instruction).is_aligned || instruction.has("aligned");
}

bool is_warp_product(const Instruction& instruction) {
  const Effects& effects = effects_of(instruction);
  return effects.category == Category::Mma ||
         (effects.category == Category::Wmma && effects.memory.rule != MemoryRule::MatrixLines);
}

bool uses_tensor_memory(const Instruction& instruction) {
  const Effects& effects = effects_of(instruction);
  return effects.category == Category::TensorMemory &&
         (effects.step == AsyncStep::Issue || instruction.has("alloc") ||
          instruction.has("dealloc"));
}

bool is_update(const Instruction& instruction) {
  const Effects& effects = effects_of(instruction);
  return effects.memory.direction == ReadWrite &&
         (effects.memory.rule == MemoryRule::Atomic || effects.step == AsyncStep::Issue);
}

// The ISA calls an access strong if it is atomic or has one of these qualifiers (8.4), and calls
// cache operators mere hints (9.7.9.1). But code from before the memory model makes its flags with
// the operators that bypass L1, so a wait on one ends too: they count here, and `manner_of` tells
// them apart. They do not count on a copy, or on ld.global.nc, which is outside the model (8.1).
Strength strength_of(const Instruction& instruction) {
  const bool bypasses_cache = has_any(instruction, {"cg", "cv", "wt"}) && !instruction.has("nc") &&
                              category_of(instruction) != Category::Copy;
  if (!is_update(instruction) && !bypasses_cache &&
      !has_any(instruction, {"volatile", "relaxed", "acquire", "release", "acq_rel"})) {
    return Strength::Weak;
  }
  if (instruction.has("cta")) return Strength::Block;
  return instruction.has("cluster") ? Strength::Cluster : Strength::Device;
}

Manner manner_of(const Instruction& instruction) {
  if (instruction.is("ldu") || instruction.has("nc")) return Manner::ReadOnly;
  if (strength_of(instruction) == Strength::Weak) return Manner::Plain;
  if (instruction.has("volatile")) return Manner::Volatile;
  return is_update(instruction) || has_any(instruction, {"relaxed", "acquire", "release"})
             ? Manner::Atomic
             : Manner::Hinted;
}

bool is_strong_read(const Instruction& instruction) {
  const Category category = category_of(instruction);
  return (category == Category::Load || category == Category::Atomic) &&
         strength_of(instruction) != Strength::Weak;
}

bool has_acquire_semantics(const Instruction& instruction) {
  return has_any(instruction, {"acquire", "acq_rel"});
}

bool has_release_semantics(const Instruction& instruction) {
  return has_any(instruction, {"release", "acq_rel"});
}

}  // namespace tilefuzz::ptx
