#include "search/explanation.hpp"

#include <algorithm>
#include <utility>

namespace tilefuzz::search {
namespace {

constexpr std::int64_t kNearbySteps = 16;

// Other positions of an axis, nearest first: the neighbours, then edges of tiles and powers of two.
std::vector<Position> alternatives(const Draw& draw) {
  const Domain& domain = draw.domain;
  const Position own = draw.position();
  std::vector<Position> positions = {0, domain.last()};
  for (std::int64_t steps = -kNearbySteps; steps <= kNearbySteps; ++steps) {
    positions.push_back(domain.moved(own, steps));
  }
  if (domain.choices.empty()) {
    for (int bit = 0; bit < 63; ++bit) positions.push_back(domain.nearest(std::int64_t{1} << bit));
    if (domain.tile > 0) {
      const std::int64_t below = std::get<std::int64_t>(draw.value) / domain.tile * domain.tile;
      positions.push_back(domain.nearest(below));
      if (below <= INT64_MAX - domain.tile) {
        positions.push_back(domain.nearest(below + domain.tile));
      }
    }
  }
  std::ranges::sort(positions, {}, [own](Position position) {
    return std::pair(std::max(position, own) - std::min(position, own), position);
  });
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  std::erase(positions, own);
  return positions;
}

// The axis that was varied, and any that had to follow it because its domain moved.
Config difference(const Config& failing, const Outcome& passing) {
  Config changed;
  for (const Draw& draw : passing.draws) {
    const Value* before = find_value(failing, draw.axis);
    if (before != nullptr && *before != draw.value) changed.push_back({draw.axis, draw.value});
  }
  return changed;
}

}  // namespace

Explanation explain(const Outcome& failing, const std::string& identity, const Evaluate& evaluate) {
  const Config config = config_of(failing.draws);
  Explanation explanation;
  for (const Draw& draw : failing.draws) {
    bool kept = false;
    bool lost = false;
    for (const Position position : alternatives(draw)) {
      const auto outcome = evaluate(with_value(config, draw.axis, draw.domain.at(position)));
      if (!outcome) return explanation;
      if (outcome->finding_with(identity) != nullptr) {
        kept = true;
      } else if (outcome->passed()) {
        lost = true;
        explanation.passes.push_back(difference(config, *outcome));
        break;
      } else {
        lost |= outcome->failed();
      }
    }
    if (lost) {
      explanation.matters.push_back(draw.axis);
    } else if (kept) {
      explanation.irrelevant.push_back(draw.axis);
    }
  }
  return explanation;
}

}  // namespace tilefuzz::search
