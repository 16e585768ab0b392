// What a run looked for. Leaks of tensor memory come with the bounds check, and other leaks only on
// request, so a report's list of kinds does not say it all.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace tilefuzz::report {

bool looked_for(const Report& report, Kind kind, std::optional<ptx::Space> space);

// The kinds that were looked for in at least one space that the run had.
std::vector<Kind> checked_kinds(const Report& report);
// Their names. Leaks that were looked for in tensor memory alone are "leak tensor".
std::vector<std::string> check_names(const Report& report);

}  // namespace tilefuzz::report
