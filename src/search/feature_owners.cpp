#include "search/feature_owners.hpp"

#include <utility>

namespace tilefuzz::search {

std::vector<Rank> FeatureOwners::claim(Rank claimant, std::span<const std::uint64_t> features) {
  std::vector<Rank> displaced;
  for (const std::uint64_t feature : features) {
    const auto [owner, is_new] = owners_.emplace(feature, claimant);
    if (!is_new && owner->second <= claimant) continue;
    ++owned_counts_[claimant];
    if (is_new) continue;
    const Rank loser = std::exchange(owner->second, claimant);
    if (--owned_counts_[loser] == 0) {
      owned_counts_.erase(loser);
      displaced.push_back(loser);
    }
  }
  return displaced;
}

}  // namespace tilefuzz::search
