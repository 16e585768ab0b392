// Runs one case of a target on a device.
#pragma once

#include <functional>
#include <vector>

#include "search/constraint.hpp"
#include "search/genome.hpp"
#include "search/outcome.hpp"
#include "search/target.hpp"
#include "shadow/device.hpp"
#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::harness {

struct CaseRequest {
  shadow::Device& device;
  const search::Target& target;
  const std::vector<search::Constraint>& constraints;
  const search::Genome& genome;
  std::function<void(Case&)> body;
  // Hears each draw at once, so that the case is known even if the process then dies.
  std::function<void(const search::Draw&)> on_draw;
};

struct CaseResult {
  search::Outcome outcome;
  std::vector<shadow::SiteFeatures> new_features;
  std::uint64_t fallback_sites = 0;
  bool device_lost = false;
};

// Throws HarnessError, which names the case, if the harness misuses the header.
CaseResult run_case(const CaseRequest& request);

}  // namespace tilefuzz::harness
