// How the protocol checkers report.
#pragma once

#include <string>

#include "cpu/check/checker.hpp"
#include "cpu/check/fault_log.hpp"

namespace tilefuzz::cpu {

// Adds a barrier-misuse at the step, and returns it to be filled in; or, if the step has one
// already, counts that and returns null.
Finding* add_misuse(const Step& step, std::string message,
                    FaultLog::Rank rank = FaultLog::Rank::InOrder);

}  // namespace tilefuzz::cpu
