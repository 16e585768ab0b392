// Warns of an access that is aligned only by luck: it needs more than its object declares.
#pragma once

#include "cpu/check/checker.hpp"

namespace tilefuzz::cpu {

class UnderalignmentChecker final : public Checker {
 public:
  void on_access(const WarpAccess& access) override;
};

}  // namespace tilefuzz::cpu
