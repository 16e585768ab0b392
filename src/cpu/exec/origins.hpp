// Numbers each instruction together with the calls that led to it, so that a checker can keep a
// whole stack in four bytes.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "cpu/exec/activation.hpp"

namespace tilefuzz::cpu {

class Origins {
 public:
  Origin of(const Activation& activation, const Op& op) {
    const Origin callers = activation.caller == nullptr ? kNoOrigin : of_call(activation);
    Site& site = *op.site;
    if (site.recent_origin == kNoOrigin || site.recent_callers != callers) {
      site.recent_origin = number(callers, *site.op);
      site.recent_callers = callers;
    }
    return site.recent_origin;
  }

  // From the kernel's op inwards.
  std::vector<const Op*> ops_of(Origin origin) const;
  const ptx::Instruction& instruction_of(Origin origin) const;
  std::vector<Frame> stack_of(const ptx::Module& module, Origin origin) const;

 private:
  using Step = std::pair<Origin, const Op*>;  // the callers, and the op

  Origin of_call(const Activation& callee);
  Origin number(Origin callers, const Op& op);

  std::vector<Step> steps_{1};
  std::map<Step, Origin> numbers_;
};

}  // namespace tilefuzz::cpu
