// Which compile-time points to build, and in what order.
#pragma once

#include <cstddef>
#include <vector>

#include "search/target.hpp"

namespace tilefuzz::search {

// At most `limit` of the candidates. The first candidate comes first, then points that cover every
// pair of values soonest, then the rest. The same arguments always give the same plan.
std::vector<Point> plan_points(const Target& target, std::vector<Point> candidates,
                               std::size_t limit);

}  // namespace tilefuzz::search
