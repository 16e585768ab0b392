#include "cpu/check/access.hpp"

#include <algorithm>

#include "cpu/check/lane_judge.hpp"
#include "cpu/exec/address_space.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/exec/rows.hpp"

namespace tilefuzz::cpu {
namespace {

using Addresses = Row<std::uint64_t>;

// The offset is added first, and the sum then cut to the width of the space (PTX ISA 6.4.1).
[[gnu::always_inline]] inline void evaluate_addresses(const Warp& warp, const AccessCheck& check,
                                                      Addresses& addresses) {
  const ptx::Footprint& footprint = check.footprint;
  const auto offset = static_cast<std::uint64_t>(check.offset_bytes);
  if (!is_wide(check.address)) {
    const Row<std::uint32_t>& row = warp.row<std::uint32_t>(check.address);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] = row[lane] + static_cast<std::uint32_t>(offset);
    }
    return;
  }
  const bool is_narrow = has_window(footprint.space) && footprint.shape != ptx::Shape::Descriptor;
  const std::uint64_t mask = is_narrow ? kWindowBytes - 1 : ~std::uint64_t{0};
  const Row<std::uint64_t>& row = warp.row<std::uint64_t>(check.address);
  for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = (row[lane] + offset) & mask;
}

bool is_uniform(const Warp& warp, Slot slot, LaneMask lanes) {
  if (is_wide(slot)) return std::has_single_bit(lanes);
  const Row<std::uint32_t>& row = warp.row<std::uint32_t>(slot);
  const std::uint32_t first = row[first_lane(lanes)];
  std::uint32_t differences = 0;
  for_lanes(lanes, [&](int lane) { differences |= row[lane] ^ first; });
  return differences == 0;
}

// The size that all the lanes share, where it is legal; otherwise 0.
std::uint64_t common_size(const Warp& warp, const AccessCheck& check, LaneMask lanes) {
  const ptx::Footprint& footprint = check.footprint;
  if (!check.size) return footprint.size_bytes;
  const std::uint64_t size_bytes = integer(warp, *check.size, first_lane(lanes));
  const bool is_legal = size_bytes % footprint.size_multiple == 0 &&
                        (footprint.size_bytes == 0 || size_bytes <= footprint.size_bytes);
  return is_legal && is_uniform(warp, *check.size, lanes) ? size_bytes : 0;
}

// The rules that only pitched buffers and `bounded` ranges have.
bool keeps_finer_bounds(const WarpAccess& access) {
  const Target& target = access.target;
  const bool reads = is_read(access.check.footprint);
  // Mostly a warp stays within one row, which spares each lane a division.
  if (target.bound == nullptr) {
    std::uint64_t lowest = UINT64_MAX;
    std::uint64_t highest = 0;
    for (const int lane : EachLane(access.lanes)) {
      lowest = std::min(lowest, access.address(lane));
      highest = std::max(highest, access.address(lane));
    }
    if (target.region.holds(lowest, highest - lowest + access.size_bytes, reads)) return true;
  }
  for (const int lane : EachLane(access.lanes)) {
    const std::uint64_t address = access.address(lane);
    if (!target.region.holds(address, access.size_bytes, reads)) return false;
    if (target.bound != nullptr && !shadow::contains(bounded_range(access.warp, target, lane),
                                                     address, access.size_bytes, reads)) {
      return false;
    }
  }
  return true;
}

// The usual case: all lanes are aligned and inside one object. False decides nothing.
[[gnu::always_inline]] inline bool pass_together(WarpState& warp, const Site& site,
                                                 AccessCheck& check, LaneMask lanes,
                                                 const Addresses& addresses,
                                                 Row<std::byte*>& pointers) {
  const ptx::Footprint& footprint = check.footprint;
  if (footprint.shape != ptx::Shape::Bytes || footprint.first_used_byte != 0) return false;
  const std::uint64_t size_bytes = common_size(warp, check, lanes);
  if (size_bytes == 0 || (check.selector && !is_uniform(warp, *check.selector, lanes)))
    return false;

  const int first = first_lane(lanes);
  const Target target = locate(warp, check, first, addresses[first]);
  const Region& region = target.region;
  const shadow::Object* object = region.object;
  if (object == nullptr || object->freed || size_bytes > object->bounds.size_bytes ||
      !shadow::allows_space(footprint, target.space)) {
    return false;
  }

  // An offset below 0 or above `last` sets the top bit, with no comparison to keep it scalar.
  const std::uint64_t start = region.base + (addresses[first] - target.address);
  const std::uint64_t last = object->bounds.size_bytes - size_bytes;
  const auto bytes = reinterpret_cast<std::uint64_t>(region.bytes);
  std::uint64_t outside = 0;
  std::uint64_t address_bits = 0;
  for_lanes(lanes, [&](int lane) {
    const std::uint64_t offset = addresses[lane] - start;
    outside |= offset | (last - offset);
    address_bits |= addresses[lane];
    pointers[lane] = host_pointer(bytes + offset);
  });
  if (outside >> 63 != 0 || (address_bits & (footprint.alignment - 1)) != 0) return false;

  const WarpAccess access{warp, site, check, lanes, target, addresses, size_bytes};
  if ((object->bounds.pitch_count != 0 || target.bound != nullptr) && !keeps_finer_bounds(access)) {
    return false;
  }
  if (const std::size_t stride = region.lane_stride_bytes; stride != 0) {
    for_lanes(lanes, [&](int lane) { pointers[lane] += lane * stride; });
  }
  warp.last_space = target.space;
  warp.launch->tell_of_access(access);
  return true;
}

// Returns the lanes that this footprint refuses. Its loops are inlined so that both clones have
// them.
[[gnu::target_clones("avx2", "default")]] LaneMask judge_warp(WarpState& warp, const Site& site,
                                                              AccessCheck& check,
                                                              LaneMask executing,
                                                              LaneMask already_refused,
                                                              Row<std::byte*>& pointers) {
  const LaneMask lanes = touching_lanes(warp, check, executing);
  if (lanes == 0) return 0;
  Addresses addresses;
  evaluate_addresses(warp, check, addresses);
  if (already_refused == 0 && pass_together(warp, site, check, lanes, addresses, pointers))
    return 0;
  const LaneMask refused =
      LaneJudge(warp, site, check, addresses, already_refused).judge(lanes, pointers);
  return refused != 0 && check.footprint.collective ? executing : refused;
}

void run_refused(WarpState& warp, const Op& op, LaneMask refused) {
  if (op.site->on_refusal != nullptr) op.site->on_refusal(warp, op, refused);
  // The destinations of wgmma are its accumulators.
  if (op.site->checks.front().footprint.shape == ptx::Shape::Descriptor) return;
  for (int i = 0; i < op.destination_count; ++i) fill(warp, op.destinations[i], 0, refused);
}

}  // namespace

LaneMask touching_lanes(const Warp& warp, const AccessCheck& check, LaneMask lanes) {
  lanes &= check.footprint.lanes;
  if (check.ignore) lanes &= ~warp.predicate(*check.ignore);
  if (!check.size) return lanes;
  for (const int lane : EachLane(lanes)) {
    if (integer(warp, *check.size, lane) == 0) lanes &= ~lane_bit(lane);
  }
  return lanes;
}

void check_then_run(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  Site& site = *op.site;
  TransferBuilder& transfers = state.launch->transfers;
  transfers.clear();
  LaneMask refused = 0;
  std::size_t index = 0;
  for (AccessCheck& check : site.checks) {
    state.launch->refused[index] =
        judge_warp(state, site, check, lanes, refused, warp.pointers[index]);
    refused |= state.launch->refused[index++];
  }
  if (refused != 0) {
    transfers.drop_lanes(refused == lanes ? kAllLanes : refused);
    run_refused(state, op, refused);
  }
  if (refused == lanes) return;
  if (state.launch->keeps_history()) {
    transfers.run({state, op, lanes & ~refused});
  } else {
    site.semantics(warp, op, lanes & ~refused);
  }
}

const std::byte* bytes_to_print(WarpState& warp, Site& site, int lane, std::uint64_t address,
                                std::uint64_t size_bytes) {
  Addresses addresses{};
  addresses[lane] = address;
  TransferBuilder& transfers = warp.launch->transfers;
  transfers.clear();
  const std::byte* bytes = LaneJudge(warp, site, site.checks.front(), addresses, 0)
                               .judge_bytes(lane_bit(lane), size_bytes);
  warp.launch->tell(&Checker::on_print, transfers.transfer_of({warp, *site.op, lane_bit(lane)},
                                                              Agent::Thread, nullptr));
  return bytes;
}

}  // namespace tilefuzz::cpu
