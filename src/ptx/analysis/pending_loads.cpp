#include "ptx/analysis/pending_loads.hpp"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "ptx/analysis/flow_graph.hpp"
#include "ptx/isa/opcodes.hpp"

namespace tilefuzz::ptx {
namespace {

bool is_arrival(const Statement& statement) {
  const auto* instruction = std::get_if<Instruction>(&statement);
  return instruction != nullptr &&
         (instruction->is("mbarrier.arrive") || instruction->is("mbarrier.arrive_drop"));
}

bool loads_from_shared(const Instruction& instruction) {
  return instruction.is("ldmatrix") ||
         (is_load(instruction) && instruction.space() == Space::Shared);
}

bool waits_for_loads(const Instruction& instruction) {
  const Effects& effects = effects_of(instruction);
  return effects.category == Category::Fence || effects.category == Category::Mbarrier ||
         effects.category == Category::MbarrierWait || effects.sync == Sync::BlockBarrier ||
         effects.sync == Sync::ClusterBarrier || effects.control == Control::Call;
}

// One path, backwards from an arrival.
struct Walk {
  BlockId block;
  std::size_t end;
  std::set<RegisterId> needed;  // by the instructions that it has passed

  // False if no earlier load can be pending.
  bool pass(const Instruction& instruction, std::set<const Instruction*>& pending) {
    if (waits_for_loads(instruction)) return false;
    const bool is_needed = std::ranges::any_of(written_registers(instruction),
                                               [&](RegisterId id) { return needed.contains(id); });
    if (loads_from_shared(instruction)) {
      // The shared loads of a warp finish in order.
      if (is_needed) return false;
      pending.insert(&instruction);
    }
    // ptxas removes a mov, so that needs nothing by itself.
    if (is_needed || !instruction.is("mov")) {
      for (const RegisterId id : source_registers(instruction)) needed.insert(id);
    }
    return true;
  }
};

void walk_back(const Function& function, const FlowGraph& graph, Walk start,
               std::set<const Instruction*>& pending) {
  std::vector<bool> is_seen(graph.blocks.size());
  for (std::vector<Walk> walks{std::move(start)}; !walks.empty();) {
    Walk walk = std::move(walks.back());
    walks.pop_back();
    const BasicBlock& block = graph.blocks[walk.block];
    bool goes_on = true;
    for (std::size_t at = walk.end; goes_on && at-- > block.begin;) {
      const auto* instruction = std::get_if<Instruction>(&function.body[at]);
      goes_on = instruction == nullptr || walk.pass(*instruction, pending);
    }
    if (!goes_on) continue;
    for (const BlockId before : block.predecessors) {
      if (is_seen[before]) continue;
      is_seen[before] = true;
      walks.push_back({before, graph.blocks[before].end, walk.needed});
    }
  }
}

// query_cancel only picks bits out of a register, and nothing makes ptxas do that before an
// arrival. So the manual and CUTLASS put a proxy fence after each load of a reply.
void add_loads_of_replies(const Function& function, std::set<const Instruction*>& pending) {
  std::set<RegisterId> replies;
  for (const Statement& statement : std::views::reverse(function.body)) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr) continue;
    const bool makes_reply =
        !replies.empty() && std::ranges::any_of(written_registers(*instruction),
                                                [&](RegisterId id) { return replies.erase(id); });
    if (makes_reply && loads_from_shared(*instruction)) pending.insert(instruction);
    if (instruction->is("clusterlaunchcontrol.query_cancel") ||
        (makes_reply && instruction->is("mov"))) {
      for_each_part(instruction->operands.back(), [&](const Operand& part) {
        if (part.kind == Operand::Kind::Register) replies.insert(part.id);
      });
    }
  }
}

}  // namespace

std::set<const Instruction*> loads_pending_at_arrivals(const Function& function) {
  std::set<const Instruction*> pending;
  // Under -G, the arrival after the load of a reply lies in another function.
  add_loads_of_replies(function, pending);
  if (std::ranges::none_of(function.body, is_arrival)) return pending;
  const FlowGraph graph = flow_graph_of(function);
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    for (std::size_t at = graph.blocks[block].begin; at < graph.blocks[block].end; ++at) {
      if (is_arrival(function.body[at])) walk_back(function, graph, {block, at, {}}, pending);
    }
  }
  return pending;
}

}  // namespace tilefuzz::ptx
