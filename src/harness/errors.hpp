// The two ways in which a harness's request can be refused.
#pragma once

#include <stdexcept>
#include <string>

namespace tilefuzz::harness {

// The harness is wrong whatever the case, so the run ends.
struct HarnessError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This case cannot run; others may. It is no std::exception, so that a harness does not catch it.
struct Rejection {
  std::string reason;
};

}  // namespace tilefuzz::harness
