#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gpu/instrument/codegen/check_code.hpp"
#include "gpu/instrument/codegen/inline_test.hpp"
#include "gpu/instrument/codegen/instruction_guard.hpp"
#include "gpu/instrument/codegen/known_addresses.hpp"
#include "gpu/instrument/codegen/product_guard.hpp"
#include "gpu/instrument/passes/passes.hpp"
#include "ptx/analysis/provenance.hpp"
#include "ptx/isa/opcodes.hpp"
#include "ptx/syntax/module.hpp"
#include "support/symbol_names.hpp"

namespace tilefuzz::gpu {
namespace {

using ptx::Footprint;
using ptx::Instruction;

// All 32 lanes must run it from the same place.
bool needs_whole_warp(const Instruction& instruction) {
  return ptx::effects_of(instruction).sync == ptx::Sync::Warp;
}

// Whether it means the same in either of two copies of the code around it.
bool can_be_copied(const Instruction& instruction, const ptx::Function& function) {
  if (needs_whole_warp(instruction)) return !instruction.guard;
  const ptx::Effects& effects = ptx::effects_of(instruction);
  if (effects.control != ptx::Control::None || effects.sync != ptx::Sync::None ||
      effects.category == ptx::Category::Exchange || effects.category == ptx::Category::Alloca ||
      effects.category == ptx::Category::StackPointer) {
    return false;
  }
  // The slots of a call's arguments and results belong to the one call.
  const bool is_of_call =
      instruction.space() == ptx::Space::Param &&
      (ptx::is_store(instruction) ||
       (ptx::is_load(instruction) &&
        std::ranges::count(function.variables, instruction.operands[1].parts.front().name,
                           &ptx::Variable::name) != 0));
  // An instruction that the table does not know may still say that it synchronizes.
  return !is_of_call && !instruction.has("sync") && !instruction.has("aligned");
}

constexpr const char* kUseCpu = "run it with --device cpu";

// The guards judge only a tensor copy that is one box. summarize_kernels speaks for the descriptors
// of tcgen05.
ptx::Footprints guarded_footprints(ptx::Footprints footprints) {
  std::erase_if(footprints.accesses, [](const Footprint& footprint) {
    return footprint.shape == ptx::Shape::TensorOperand;
  });
  const auto is_tiled = [](const Footprint& footprint) {
    return footprint.tensor_mode == ptx::TensorMode::Tile;
  };
  if (std::ranges::all_of(footprints.accesses, is_tiled)) return footprints;
  return {.unchecked_reason = "im2col, gather and scatter tensor copies are not checked on a GPU",
          .unchecked_remedy = kUseCpu};
}

void note_unchecked(const Instruction& instruction, const ptx::Function& function,
                    const ptx::Footprints& footprints, Catalog& catalog) {
  Unchecked item{instruction.spelling + " in " + readable_name(function.name),
                 footprints.unchecked_reason, footprints.unchecked_remedy};
  if (item.remedy == kUseCpu) item.cause = Unchecked::Cause::LeftToCpu;
  merge_into(catalog.notes(function.name).summary.unchecked, item);
}

// A straight run of accesses is written twice: as it is, for where one inline test passes them all,
// and with a call before each. The first keeps the order and the wide loads that ptxas would
// choose.
class FunctionGuard {
 public:
  FunctionGuard(ptx::Function& function, const ptx::Module& module, const GuardOptions& options,
                Catalog& catalog)
      : function_(function),
        module_(module),
        catalog_(catalog),
        // Coverage is gathered by the runtime. Fuzzing gains by that: its cases are small, and
        // code without inline tests is quicker to compile.
        tests_inline_(!options.coverage),
        provenance_(ptx::trace_provenance(function, module)),
        code_(function),
        checks_(code_, module, provenance_, options, catalog) {}

  void write() {
    const std::vector<Step> steps = list_steps();
    for (std::span<const Step> rest = steps; !rest.empty();) rest = rest.subspan(write_some(rest));
    code_.replace_body();
    checks_.origins().add_prologue();
  }

 private:
  std::vector<Step> list_steps() {
    const KnownAddresses known(function_, module_);
    std::vector<Step> steps(function_.body.size());
    for (std::size_t at = 0; at < steps.size(); ++at) {
      Step& step = steps[at];
      step.statement = &function_.body[at];
      step.instruction = std::get_if<Instruction>(step.statement);
      if (step.instruction == nullptr) continue;
      ptx::Footprints footprints =
          guarded_footprints(ptx::footprints_of(*step.instruction, function_, module_));
      if (!footprints.unchecked_reason.empty()) {
        note_unchecked(*step.instruction, function_, footprints, catalog_);
      }
      step.footprints = std::move(footprints.accesses);
      for (const Footprint& footprint : step.footprints) {
        if (known.is_safe(*step.instruction, footprint)) continue;
        step.accesses.push_back(checks_.add_site(at, *step.instruction, footprint));
      }
    }
    return steps;
  }

  // Returns how many of the steps it has written.
  std::size_t write_some(std::span<const Step> steps) {
    const Step& first = steps.front();
    if (first.accesses.empty()) {
      code_.add(*first.statement);
      if (first.instruction != nullptr) checks_.origins().follow(code_, *first.instruction);
    } else if (is_product(first)) {
      if (!first.instruction->guard)
        return write_products(code_, checks_, run_of_products(steps), tests_inline_);
      write_behind_branch(first);
    } else if (const std::size_t count = tests_inline_ ? write_run(steps) : 0; count != 0) {
      return count;
    } else if (first.instruction->guard) {
      write_behind_branch(first);
    } else {
      write_with_calls(first);
    }
    return 1;
  }

  std::size_t write_run(std::span<const Step> steps) {
    InlineTest test(code_, checks_, module_);
    std::size_t count = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Instruction* instruction = steps[at].instruction;
      if (instruction == nullptr || !can_be_copied(*instruction, function_) ||
          checks_.origins().changes_a_root(*instruction) ||
          !test.append(*instruction, steps[at].accesses)) {
        break;
      }
      if (!steps[at].accesses.empty()) count = at + 1;
    }
    if (count != 0) write_both_ways(steps.first(count), test.write());
    return count;
  }

  void write_both_ways(std::span<const Step> run, const ptx::Operand& passes) {
    if (std::ranges::any_of(run,
                            [](const Step& step) { return needs_whole_warp(*step.instruction); })) {
      code_.add("vote.sync.all.pred", {passes, passes, integer(ptx::kAllLanes)});
    }
    const ptx::LabelId doubted = code_.fresh_label("doubted");
    const ptx::LabelId joined = code_.fresh_label("joined");
    code_.branch(doubted, unless(passes));
    for (const Step& step : run) code_.add(*step.statement);
    code_.branch(joined);
    code_.place(doubted);
    for (const Step& step : run) write_with_calls(step);
    code_.place(joined);
  }

  void write_with_calls(const Step& step) {
    if (step.accesses.empty()) return code_.add(*step.statement);
    write_checked(code_, checks_, *step.instruction, step.footprints, step.accesses);
  }

  // A collective or a tensor copy can be tested only by the lanes that run it.
  void write_behind_branch(Step step) {
    ptx::Statement statement = *step.statement;
    Instruction& bare = std::get<Instruction>(statement);
    const ptx::LabelId skipped = code_.fresh_label("skipped");
    code_.branch(skipped, inverted(*std::exchange(bare.guard, {})));
    step.statement = &statement;
    step.instruction = &bare;
    write_some({&step, 1});
    code_.place(skipped);
  }

  std::span<const Step> run_of_products(std::span<const Step> steps) {
    const auto end = std::ranges::find_if_not(steps, [this](const Step& step) {
      if (is_product(step)) return !step.instruction->guard;
      return step.instruction != nullptr && step.accesses.empty() &&
             can_be_copied(*step.instruction, function_) &&
             !checks_.origins().changes_a_root(*step.instruction);
    });
    return {steps.begin(), end};
  }

  ptx::Function& function_;
  const ptx::Module& module_;
  Catalog& catalog_;
  bool tests_inline_;
  const ptx::Provenance provenance_;
  Code code_;
  CheckCode checks_;
};

}  // namespace

void guard_accesses(ptx::Module& module, const GuardOptions& options, Catalog& catalog) {
  for (ptx::Function& function : module.functions) {
    if (function.has_body) FunctionGuard(function, module, options, catalog).write();
  }
}

}  // namespace tilefuzz::gpu
