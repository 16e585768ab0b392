#include "search/point_plan.hpp"

#include <algorithm>
#include <utility>

namespace tilefuzz::search {
namespace {

// Counts how often each pair of values, of two axes or of one axis with itself, has been planned.
class PairCounts {
 public:
  explicit PairCounts(const Target& target) : target_(target) {
    for (const CompileAxis& axis : target.axes) {
      first_value_.push_back(value_count_);
      value_count_ += axis.values.size();
    }
    counts_.resize(value_count_ * value_count_);
  }

  std::vector<std::size_t> pairs_of(Point point) const {
    const std::vector<std::size_t> digits = target_.digits_of(point);
    std::vector<std::size_t> pairs;
    for (std::size_t a = 0; a < digits.size(); ++a) {
      for (std::size_t b = a; b < digits.size(); ++b) {
        pairs.push_back((first_value_[a] + digits[a]) * value_count_ + first_value_[b] + digits[b]);
      }
    }
    return pairs;
  }

  // Lower is better: first the pairs that are already covered, then how often they are.
  std::pair<std::size_t, std::size_t> staleness(const std::vector<std::size_t>& pairs) const {
    std::pair<std::size_t, std::size_t> total{};
    for (const std::size_t pair : pairs) {
      total.first += counts_[pair] > 0 ? 1 : 0;
      total.second += counts_[pair];
    }
    return total;
  }

  void add(const std::vector<std::size_t>& pairs) {
    for (const std::size_t pair : pairs) ++counts_[pair];
  }

 private:
  const Target& target_;
  std::vector<std::size_t> first_value_;
  std::size_t value_count_ = 0;
  std::vector<std::size_t> counts_;
};

}  // namespace

std::vector<Point> plan_points(const Target& target, std::vector<Point> candidates,
                               std::size_t limit) {
  PairCounts counts(target);
  std::vector<std::vector<std::size_t>> pairs;
  pairs.reserve(candidates.size());
  for (const Point point : candidates) pairs.push_back(counts.pairs_of(point));

  std::vector<Point> plan;
  while (plan.size() < limit && !candidates.empty()) {
    const auto best = std::ranges::min_element(
        pairs, {}, [&](const auto& of_point) { return counts.staleness(of_point); });
    const auto chosen = candidates.begin() + (best - pairs.begin());
    plan.push_back(*chosen);
    counts.add(*best);
    candidates.erase(chosen);
    pairs.erase(best);
  }
  return plan;
}

}  // namespace tilefuzz::search
