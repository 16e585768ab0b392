// The ways in which a case can end before its body does.
#pragma once

#include <stdexcept>
#include <string>

#include "finding/finding.hpp"

namespace tilefuzz::harness {

// The harness is wrong whatever the case, so the run ends.
struct HarnessError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This case cannot run; others may. It is no std::exception, so that a harness does not catch it.
struct Rejection {
  std::string reason;
};

// The harness's own code failed, and knows where.
struct HostFailure {
  Finding finding;
};

}  // namespace tilefuzz::harness
