// Adds up the parts of a report.
#pragma once

#include "report/report.hpp"
#include "search/outcome.hpp"

namespace tilefuzz::report {

// Adds its counts, targets, findings, fixed files, notes, unchecked items, samples and lines.
void add_to(Report& total, const Report& part);

// Adds one case's launches and unchecked items, and counts it if it was rejected.
void add_to(Report& total, const search::Outcome& outcome);

}  // namespace tilefuzz::report
