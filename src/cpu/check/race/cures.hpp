// The synchronization that a race lacks, in words.
#pragma once

#include <string>

#include "cpu/check/race/race_log.hpp"

namespace tilefuzz::cpu {

std::string cure_for(const Transfer& transfer, const Viewpoint& viewpoint,
                     const Conflict& conflict);

// What would make `record` finish before a thread of this warp goes on.
std::string missing_synchronization(const WarpState& warp, const Record& record, Strength distance);

// The same in Triton's words. Empty for a race in what its compiler arranges.
std::string triton_cure_for(const Viewpoint& viewpoint, const Conflict& conflict);

}  // namespace tilefuzz::cpu
