#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "gpu/instrument/code.hpp"
#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {
namespace {

// A thread polls once in this many back edges, counted over all the loops of a function.
constexpr std::uint32_t kPollPeriod = 1024;

// Every cycle has a branch to a label that stands before it.
bool is_back_edge(const ptx::Instruction& instruction, const ptx::Function& function,
                  const std::vector<bool>& placed) {
  if (instruction.is("bra")) return placed[instruction.operands.front().id];
  if (!instruction.is("brx")) return false;
  return std::ranges::any_of(function.branch_targets, [&](const ptx::BranchTargets& targets) {
    return targets.name == instruction.operands.back().name &&
           std::ranges::any_of(targets.labels, [&](ptx::LabelId label) { return placed[label]; });
  });
}

ptx::Operand turns(Code& code) { return code.named("turns", ptx::Type::B32); }

void add_poll(Code& code, SiteId site) {
  const ptx::Operand phase = code.named("phase", ptx::Type::B32);
  const ptx::Operand due = code.named("due", ptx::Type::Pred);
  code.add("add.u32", {turns(code), turns(code), integer(1)});
  code.add("and.b32", {phase, turns(code), integer(kPollPeriod - 1)});
  code.add("setp.eq.b32", {due, phase, integer(0)});
  code.call("poll", {}, {integer(site), code.scope()}, when(due));
}

// A turn that sleeps can take a millisecond, so the back edge after it polls.
void hasten_poll_after(const ptx::Instruction& instruction, Code& code) {
  const Operands make_due = {turns(code), turns(code), integer(kPollPeriod - 1)};
  if (instruction.is("nanosleep")) {
    code.add("or.b32", make_due, instruction.guard);
  } else {
    code.add("or.b32", make_due, unless(instruction.operands.front()));
  }
}

bool may_sleep(const ptx::Instruction& instruction) {
  return instruction.is("nanosleep") || instruction.is("mbarrier.try_wait");
}

void poll_in(ptx::Function& function, Catalog& catalog) {
  Code code(function);
  std::vector<bool> placed(function.labels.size());
  bool counts_turns = false;
  for (ptx::Statement& statement : function.body) {
    if (const auto* label = std::get_if<ptx::Label>(&statement)) placed[label->id] = true;
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (instruction != nullptr && may_sleep(*instruction)) {
      code.add(*instruction);
      hasten_poll_after(*instruction, code);
      counts_turns = true;
      continue;
    }
    if (instruction != nullptr && is_back_edge(*instruction, function, placed)) {
      add_poll(code, catalog.add_site(function, *instruction));
      counts_turns = true;
    }
    code.add(std::move(statement));
  }
  code.replace_body();
  if (!counts_turns) return;
  code.add("mov.b32", {turns(code), integer(0)});
  code.prepend_to_body();
}

}  // namespace

void poll_in_loops(ptx::Module& module, Catalog& catalog) {
  for (ptx::Function& function : module.functions) poll_in(function, catalog);
}

}  // namespace tilefuzz::gpu
