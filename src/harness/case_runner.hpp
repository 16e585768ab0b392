// Runs one case of a target on a device.
#pragma once

#include <functional>
#include <vector>

#include "harness/result_files.hpp"
#include "search/constraint.hpp"
#include "search/genome.hpp"
#include "search/outcome.hpp"
#include "search/target.hpp"
#include "shadow/device.hpp"
#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::harness {

class CaseBuffer;

struct CaseRequest {
  shadow::Device& device;
  const search::Target& target;
  const std::vector<search::Constraint>& constraints;
  const search::Genome& genome;
  std::function<void(detail::CaseHost&)> body;
  // Hears each draw at once, so that the case is known even if the process then dies.
  std::function<void(const search::Draw&)> on_draw;
  std::function<void(const CaseBuffer&)> on_buffer;
};

struct CaseResult {
  search::Outcome outcome;
  std::vector<shadow::SiteFeatures> new_features;
  std::uint64_t fallback_sites = 0;
  bool device_lost = false;
};

// Throws HarnessError, which names the case, if the harness misuses the header.
CaseResult run_case(const CaseRequest& request, const ResultFiles& results = {});

// The body's own name is a detail of the header; the user knows it as the target.
void name_body_as_target(Finding& finding, const std::string& target);

}  // namespace tilefuzz::harness
