#include "search/feature_owners.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

namespace tilefuzz::search {
namespace {

TEST(FeatureOwners, KeepsTheSameCasesInWhateverOrderTheyCome) {
  std::vector<std::pair<Rank, std::vector<std::uint64_t>>> cases = {
      {{1, 0}, {10, 11}}, {{1, 1}, {12}}, {{2, 0}, {11, 12}}, {{2, 1}, {10, 13}}, {{3, 0}, {13}}};
  do {
    FeatureOwners owners;
    std::set<Rank> kept;
    for (const auto& [rank, features] : cases) {
      for (const Rank displaced : owners.claim(rank, features)) ASSERT_EQ(kept.erase(displaced), 1);
      if (owners.owns_any(rank)) kept.insert(rank);
    }
    ASSERT_EQ(kept, (std::set<Rank>{{1, 0}, {1, 1}, {2, 1}}));
  } while (std::ranges::next_permutation(cases).found);
}

}  // namespace
}  // namespace tilefuzz::search
