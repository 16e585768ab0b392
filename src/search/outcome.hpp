// What came of running one case.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "finding/finding.hpp"
#include "search/config.hpp"
#include "search/domain.hpp"

namespace tilefuzz::search {

struct Outcome {
  std::vector<Draw> draws;
  std::vector<Finding> findings;  // any warnings, and the first error
  std::vector<Unchecked> unchecked;
  std::string rejection;  // why the case did not count; empty if it did
  std::uint64_t launches = 0;

  bool failed() const { return std::ranges::any_of(findings, is_error); }
  bool passed() const { return rejection.empty() && unchecked.empty() && !failed(); }

  const Finding* finding_with(const std::string& identity) const {
    const auto found = std::ranges::find(findings, identity, identity_of);
    return found == findings.end() ? nullptr : &*found;
  }
};

// Runs a configuration. Missing axes take their simplest value, and a value outside its domain the
// closest one. Returns nothing once the caller's time is up.
using Evaluate = std::function<std::optional<Outcome>(const Config&)>;

}  // namespace tilefuzz::search
