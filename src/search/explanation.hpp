// Varies each axis of a shrunk case to see which ones the finding depends on.
#pragma once

#include <string>
#include <vector>

#include "search/config.hpp"
#include "search/outcome.hpp"

namespace tilefuzz::search {

// An axis that is in neither `matters` nor `irrelevant` had no other value that could run.
struct Explanation {
  std::vector<std::string> matters;     // some other value loses the finding
  std::vector<std::string> irrelevant;  // every other value that was tried keeps it
  // The nearest configurations that ran and passed, each as its difference from the failing one.
  std::vector<Config> passes;
  std::vector<std::string> passing_builds;  // in which the very same case passes
};

Explanation explain(const Outcome& failing, const std::string& identity, const Evaluate& evaluate);

}  // namespace tilefuzz::search
