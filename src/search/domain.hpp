// The values that one axis may take in one case. Drawing, mutating and shrinking all work on
// positions in a domain, so they treat every kind of axis alike.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "search/config.hpp"
#include "search/constraint.hpp"
#include "search/random.hpp"

namespace tilefuzz::search {

using Position = std::uint64_t;

// Either `choices`, simplest first, or the multiples of `step` from `lowest` to `highest`.
struct Domain {
  std::vector<Value> choices;
  std::int64_t lowest = 1;
  std::int64_t highest = 0;
  std::int64_t step = 1;
  std::int64_t tile = 0;  // draws favour its multiples and their neighbours

  static Domain of_range(std::int64_t lowest, std::int64_t highest, std::int64_t step = 1,
                         std::int64_t tile = 0);
  // Numbers are simpler the closer they are to zero; other values keep their order.
  static Domain of_choices(std::vector<Value> choices);

  bool empty() const { return choices.empty() && lowest > highest; }
  Domain restricted_to(const Constraint& constraint) const;
  // "1..512", "8..256 in steps of 8" or "half, float".
  std::string text() const;

  // The rest need a domain that is not empty.
  Position last() const;
  Value at(Position position) const;
  Position simplest() const;
  // The value's own position or, if it is not in the domain, that of the closest one.
  Position nearest(const Value& value) const;
  Position sample(Random& random) const;
  // Stops at the ends.
  Position moved(Position from, std::int64_t steps) const;
  // 0 for the simplest position. This one measure defines "lower" for the shrinker.
  std::uint64_t complexity(Position position) const;

  bool operator==(const Domain&) const = default;
};

// One axis of a case that ran.
struct Draw {
  std::string axis;
  Value value;
  Domain domain;

  Position position() const { return domain.nearest(value); }
  std::uint64_t complexity() const { return domain.complexity(position()); }
};

Config config_of(const std::vector<Draw>& draws);

}  // namespace tilefuzz::search
