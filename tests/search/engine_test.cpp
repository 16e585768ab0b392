#include "search/engine.hpp"

#include <gtest/gtest.h>

#include <string>

namespace tilefuzz::search {
namespace {

// Six axes must each hold one value of a hundred: blind draws would need some 10^12 cases.
TEST(Engine, OffersWantedCasesAndClimbsByFeedback) {
  constexpr int kAxes = 6;
  const Domain domain = Domain::of_range(0, 99);
  MutationSpace space{{0}};
  for (int axis = 0; axis < kAxes; ++axis) space.axes.push_back(hash_of(std::to_string(axis)));
  Engine engine(1);

  const Genome wanted{0, 42};
  EXPECT_EQ(engine.next(space, wanted), wanted);

  int best = 0;
  for (int cases = 0; cases < 200'000 && best < kAxes; ++cases) {
    const Genome genome = engine.next(space, std::nullopt);
    int matched = 0;
    while (matched < kAxes && genome.draw(std::to_string(matched), domain) == Value(41)) ++matched;
    engine.note_feature(matched + 1);
    best = std::max(best, matched);
  }
  EXPECT_EQ(best, kAxes);
}

}  // namespace
}  // namespace tilefuzz::search
