#include "search/domain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tilefuzz::search {
namespace {

// Wide enough for any sum or difference of two 64-bit values.
using Wide = __int128;

Wide floor_to(Wide number, Wide step) { return number - (number % step + step) % step; }

Wide magnitude(Wide number) { return number < 0 ? -number : number; }

bool is_number(const Value& value) { return std::holds_alternative<std::int64_t>(value); }

// Each bit width is as likely as any other, so small numbers are common and large ones occur.
std::uint64_t log_uniform(Random& random, std::uint64_t highest) {
  const std::uint64_t width = random.up_to(std::bit_width(highest));
  return width == 0 ? 0 : std::min(highest, random.next() >> (64 - width));
}

Position nearest_in_range(const Domain& range, Wide number) {
  const Wide inside = std::clamp<Wide>(number, range.lowest, range.highest);
  return static_cast<Position>((inside - range.lowest + range.step / 2) / range.step);
}

// A position at or next to a multiple of the tile or, with no tile, a power of two.
Position sample_edge(const Domain& range, Random& random) {
  const auto reach =
      static_cast<std::uint64_t>(std::max(magnitude(range.lowest), magnitude(range.highest)));
  Wide edge = 0;
  if (range.tile > 0) {
    const Wide first = std::max<Wide>(floor_to(range.lowest, range.tile), range.tile);
    const auto tiles = static_cast<std::uint64_t>(magnitude(range.highest - first) / range.tile);
    edge = first + Wide{range.tile} * log_uniform(random, tiles);
  } else {
    edge = Wide{1} << random.up_to(std::bit_width(reach));
  }
  if (range.lowest < 0 && random.up_to(1) == 0) edge = -edge;
  return range.moved(nearest_in_range(range, edge), static_cast<int>(random.up_to(2)) - 1);
}

}  // namespace

Domain Domain::of_range(std::int64_t lowest, std::int64_t highest, std::int64_t step,
                        std::int64_t tile) {
  const Wide first = floor_to(Wide{lowest} + step - 1, step);
  const Wide last = floor_to(highest, step);
  if (first > last) return {};
  return {{}, static_cast<std::int64_t>(first), static_cast<std::int64_t>(last), step, tile};
}

Domain Domain::of_choices(std::vector<Value> choices) {
  if (std::ranges::all_of(choices, is_number)) {
    std::ranges::stable_sort(
        choices, {}, [](const Value& value) { return magnitude(std::get<std::int64_t>(value)); });
    choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  }
  return {std::move(choices)};
}

Domain Domain::restricted_to(const Constraint& constraint) const {
  if (empty()) return {};
  if (choices.empty() && constraint.values.empty()) {
    return of_range(std::max(lowest, constraint.lowest), std::min(highest, constraint.highest),
                    step, tile);
  }
  std::vector<Value> kept = choices;
  if (choices.empty()) {
    for (const Value& typed : constraint.values) {
      kept.push_back(at(spells(typed, 1) ? nearest(1) : nearest(typed)));
    }
  }
  std::erase_if(kept, [&](const Value& value) { return !constraint.allows(value); });
  return of_choices(std::move(kept));
}

std::string Domain::text() const {
  if (empty()) return "nothing";
  if (choices.empty()) {
    if (lowest == highest) return std::to_string(lowest);
    return fmt::format("{}..{}{}", lowest, highest,
                       step == 1 ? "" : fmt::format(" in steps of {}", step));
  }
  std::string text;
  for (const Value& choice : choices) text += (text.empty() ? "" : ", ") + text_of(choice);
  return text;
}

Position Domain::last() const {
  if (!choices.empty()) return choices.size() - 1;
  return static_cast<Position>((Wide{highest} - lowest) / step);
}

Value Domain::at(Position position) const {
  if (!choices.empty()) return choices[position];
  return static_cast<std::int64_t>(lowest + Wide{step} * position);
}

Position Domain::simplest() const { return choices.empty() ? nearest_in_range(*this, 0) : 0; }

Position Domain::nearest(const Value& value) const {
  const auto* number = std::get_if<std::int64_t>(&value);
  if (choices.empty()) return number != nullptr ? nearest_in_range(*this, *number) : simplest();

  auto found = std::ranges::find(choices, value);
  if (found == choices.end()) {
    found = std::ranges::find_if(choices, [&](const Value& own) { return spells(value, own); });
  }
  if (found == choices.end()) {
    if (number == nullptr || !std::ranges::all_of(choices, is_number)) return simplest();
    found = std::ranges::min_element(choices, {}, [&](const Value& choice) {
      return magnitude(Wide{std::get<std::int64_t>(choice)} - *number);
    });
  }
  return found - choices.begin();
}

Position Domain::sample(Random& random) const {
  if (!choices.empty()) return random.up_to(last());
  const std::uint64_t percent = random.up_to(99);
  if (percent < 10) return simplest();
  if (percent < 15) return lowest < 0 && random.up_to(1) == 0 ? 0 : last();
  if (percent < (tile > 0 ? 60 : 30)) return sample_edge(*this, random);
  if (percent % 2 == 0) return random.up_to(last());
  if (simplest() > 0 && random.up_to(1) == 0) return simplest() - log_uniform(random, simplest());
  return simplest() + log_uniform(random, last() - simplest());
}

Position Domain::moved(Position from, std::int64_t steps) const {
  return static_cast<Position>(std::clamp<Wide>(Wide{from} + steps, 0, last()));
}

std::uint64_t Domain::complexity(Position position) const {
  return static_cast<std::uint64_t>(magnitude(Wide{position} - simplest()));
}

Config config_of(const std::vector<Draw>& draws) {
  Config config;
  config.reserve(draws.size());
  for (const Draw& draw : draws) config.push_back({draw.axis, draw.value});
  return config;
}

}  // namespace tilefuzz::search
