// Lowers every axis of a failing case while it keeps the same finding.
#pragma once

#include <string>

#include "search/outcome.hpp"

namespace tilefuzz::search {

struct Shrunk {
  Outcome outcome;
  bool is_minimal = false;  // no single axis can be lowered; false if time ran out first
};

// `failing` has the finding with this identity, and so has the result. Every lower value of an axis
// is tried where there are at most a thousand; beyond that, a bisection and the values around it.
Shrunk shrink(Outcome failing, const std::string& identity, const Evaluate& evaluate);

}  // namespace tilefuzz::search
