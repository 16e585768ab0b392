// Reports mbarrier counts and bytes that cannot add up (PTX ISA 9.7.13.15).
#pragma once

#include "cpu/check/checker.hpp"

namespace tilefuzz::cpu {

class MbarrierChecker final : public Checker {
 public:
  void on_mbarrier(const MbarrierEvent& event) override;
};

}  // namespace tilefuzz::cpu
