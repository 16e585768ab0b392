#include "cpu/check/race/viewpoint.hpp"

#include <algorithm>
#include <bit>

#include "cpu/state/block.hpp"

namespace tilefuzz::cpu {

Viewpoint::Viewpoint(const Block& block, AsyncWork work, const Record& access,
                     const WarpClocks& clocks, const Knowledge& knowledge)
    : access_(access),
      clocks_(clocks),
      knowledge_(knowledge),
      home_block_(block),
      block_(home_block_.number),
      home_(knowledge.happened.horizons_of(block_)),
      uses_async_proxy_(uses_async_proxy(work)) {}

// No one lane makes a collective access, so no lane can call it its own. But the collectives of a
// warp run in order, and each has read or written for all its lanes before any goes on.
Order Viewpoint::with_own_lanes(const Record& earlier, LaneMask known) const {
  if (earlier.stamp.role == Role::Reads || earlier.stamp.role == Role::TensorCore ||
      earlier.writes_mbarrier())
    known |= lanes_in(knowledge_.unfenced, earlier.stamp);
  if (!access_.needs_acquire) known |= lanes_in(knowledge_.unacquired, earlier.stamp);
  const LaneMask own = clocks_.own_lanes(earlier.stamp);
  if (own == 0) return {known};
  if (!earlier.is_collective)
    return {known, access_.is_collective && !std::has_single_bit(access_.lanes) ? 0 : own};
  const bool is_in_order = !earlier.writes || access_.stamp.is_by_thread();
  return {is_in_order ? kAllLanes : known};
}

Strength Viewpoint::distance_to(const Record& earlier) const {
  if (earlier.stamp.block == block_) return Strength::Block;
  const std::uint32_t rank = earlier.stamp.block - (block_ - home_block_.rank);
  return rank < home_block_.cluster->blocks.size() ? Strength::Cluster : Strength::Device;
}

bool Viewpoint::is_morally_strong_with(const Record& earlier) const {
  return std::min(access_.strength, earlier.strength) >= distance_to(earlier) &&
         !mixes_sizes(access_.word_count | earlier.word_count);
}

bool Viewpoint::follows(Order order, int lane, const Record& earlier, Cell cell) {
  const LaneMask seen = order.seen_by(lane) & earlier.lanes;
  if (earlier.is_collective) return seen != 0;
  if (!cell.has_several_lanes()) return has_lane(seen, cell.lane());
  // Which lanes they were is not kept. Of lanes that stored one value, or that saw each other's
  // updates, any one will do. Otherwise there were at least two.
  const bool one_will_do = earlier.observes || (earlier.writes && !earlier.is_update);
  return std::popcount(seen) >= (one_will_do ? 1 : 2);
}

}  // namespace tilefuzz::cpu
