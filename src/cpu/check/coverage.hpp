// Records the features that steer the search, from the first and the last lane of each access.
#pragma once

#include <utility>
#include <vector>

#include "cpu/check/checker.hpp"
#include "shadow/coverage.hpp"

namespace tilefuzz::cpu {

class CoverageRecorder final : public Checker {
 public:
  void on_access(const WarpAccess& access) override;

  // The features that sites have gained since the last call.
  std::vector<shadow::SiteFeatures> take() { return std::exchange(gained_, {}); }

 private:
  std::vector<shadow::SiteFeatures> gained_;
};

}  // namespace tilefuzz::cpu
