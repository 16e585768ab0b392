// Whatever judges or records accesses beyond their bounds listens to the executor through this. A
// checker owns its state, changes nothing that the kernel sees, and reports to the launch's
// FaultLog.
#pragma once

#include <cstdint>

#include "cpu/check/region.hpp"

namespace tilefuzz::cpu {

// Lanes of one warp that are about to touch one object, and have been allowed to.
struct WarpAccess {
  const WarpState& warp;
  const Site& site;
  AccessCheck& check;
  LaneMask lanes;
  const Target& target;  // of the first lane
  // Any lane's address is the first lane's plus the difference of their entries here.
  const Row<std::uint64_t>& operands;
  std::uint64_t size_bytes;

  std::uint64_t address(int lane) const {
    return target.address + (operands[lane] - operands[first_lane(lanes)]);
  }
};

class Checker {
 public:
  virtual ~Checker() = default;
  virtual void on_access(const WarpAccess& access) = 0;
};

}  // namespace tilefuzz::cpu
