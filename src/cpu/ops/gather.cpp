#include "cpu/ops/gather.hpp"

#include <algorithm>

#include "cpu/access/executor.hpp"
#include "cpu/code/register_layout.hpp"

namespace tilefuzz::cpu {
namespace {

void run(WarpState& warp, const Op& op, LaneMask lanes) {
  listener_of(warp).on_meeting(Step{warp, op, lanes});
  // A matrix product costs about as much as one plain instruction for each of its operands.
  executor_of(warp).instructions += op.source_count + op.destination_count;
  (op.site->gate != nullptr ? op.site->gate : op.site->semantics)(warp, op, lanes);
}

LaneMask member_mask(const Path& path, int lane) {
  const std::optional<Slot>& slot = path.next->site->member_mask;
  if (!slot) return kAllLanes;
  return *reinterpret_cast<const LaneMask*>(path.activation->bytes_of({.slot = slot}, lane));
}

LaneMask lanes_with_mask(const Path& path, LaneMask mask) {
  const std::optional<Slot>& slot = path.next->site->member_mask;
  if (!slot) return mask == kAllLanes ? path.lanes : 0;
  const std::byte* masks = path.activation->bytes_of({.slot = slot}, 0);
  return lanes_equal_to(*reinterpret_cast<const Row<LaneMask>*>(masks), mask) & path.lanes;
}

bool is_same_place(const Path& left, const Path& right) {
  return left.next == right.next && left.activation == right.activation;
}

// The addresses of a memory instruction are checked where they stand, so it joins only itself.
bool can_join(const Path& left, const Path& right) {
  if (right.wait != Wait::OtherLanes) return false;
  const Op& one = *left.next;
  const Op& other = *right.next;
  if (!one.site->checks.empty() || one.site->traits.uses_tensor_memory)
    return is_same_place(left, right);
  return one.site->semantics == other.site->semantics && one.option_bytes == other.option_bytes &&
         one.source_count == other.source_count && one.destination_count == other.destination_count;
}

void copy_lanes(Warp& warp, Slot to, Slot from, LaneMask lanes) {
  if (to.lane_bytes == 0) {
    warp.write_predicate(to, warp.predicate(from), lanes);
  } else {
    blend_row(warp.bytes(to), warp.bytes(from), to.lane_bytes, lanes);
  }
}

// Brings the operands of all parts into one bank, runs the op there, and hands the results back.
void run_across(WarpState& warp, const std::vector<Path>& parts, LaneMask lanes) {
  constexpr std::uint32_t kWidestRowBytes = row_bytes_of(16);
  listener_of(warp).on_scattered(warp, parts);
  Op op = *parts.front().next;
  std::vector<Slot> slots(op.sources, op.sources + op.source_count);
  slots.insert(slots.end(), op.destinations, op.destinations + op.destination_count);
  for (std::uint32_t i = 0; i < slots.size(); ++i) {
    slots[i] = {i * kWidestRowBytes, Slot::Bank::Gathered, slots[i].lane_bytes};
  }
  op.sources = slots.data();
  op.destinations = slots.data() + op.source_count;
  warp.banks[static_cast<std::size_t>(Slot::Bank::Gathered)] =
      executor_of(warp).gathered_rows.reserve(slots.size() * kWidestRowBytes);

  for (const Path& part : parts) {
    warp.bind(*part.activation);
    for (int i = 0; i < op.source_count; ++i) {
      copy_lanes(warp, op.sources[i], part.next->sources[i], part.lanes);
    }
    // A handler may leave a destination alone in some lanes.
    for (int i = 0; i < op.destination_count; ++i) {
      copy_lanes(warp, op.destinations[i], part.next->destinations[i], part.lanes);
    }
  }
  warp.bind(*parts.front().activation);
  run(warp, op, lanes);
  for (const Path& part : parts) {
    warp.bind(*part.activation);
    for (int i = 0; i < op.destination_count; ++i) {
      copy_lanes(warp, part.next->destinations[i], op.destinations[i], part.lanes);
    }
  }
}

// Runs the collective at which `waiting` stands for the lanes with this mask, if they are all
// there.
bool try_to_run(WarpState& warp, const Path waiting, LaneMask mask) {
  std::vector<Path> parts;
  LaneMask lanes = 0;
  for (const Path& other : warp.parked) {
    const LaneMask members = can_join(waiting, other) ? lanes_with_mask(other, mask) : 0;
    if (members != 0) parts.push_back({other.activation, other.next, members});
    lanes |= members;
  }
  if ((mask & warp.live & ~lanes) != 0) return false;

  warp.meeting_mask = mask;
  for (Path& other : warp.parked) other.lanes &= ~lanes;
  std::erase_if(warp.parked, [](const Path& other) { return other.lanes == 0; });
  for (const Path& part : parts)
    warp.parked.push_back({part.activation, part.next + 1, part.lanes});
  if (std::ranges::all_of(parts, [&](const Path& part) { return is_same_place(part, waiting); })) {
    warp.bind(*waiting.activation);
    run(warp, *waiting.next, lanes);
  } else {
    run_across(warp, parts, lanes);
  }
  return true;
}

bool run_one_collective(WarpState& warp) {
  for (const Path& waiting : warp.parked) {
    if (waiting.wait != Wait::OtherLanes) continue;
    for (LaneMask rest = waiting.lanes; rest != 0;) {
      const LaneMask mask = member_mask(waiting, first_lane(rest));
      if (try_to_run(warp, waiting, mask)) return true;
      rest &= ~lanes_with_mask(waiting, mask);
    }
  }
  return false;
}

}  // namespace

void gather(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  if (lanes == kAllLanes && !op.site->member_mask) {
    state.meeting_mask = kAllLanes;
    return run(state, op, lanes);
  }
  Path here{state.activation, &op, lanes};
  while (here.lanes != 0) {
    const LaneMask mask = member_mask(here, first_lane(here.lanes));
    const LaneMask members = lanes_with_mask(here, mask);
    if ((mask & state.live & ~members) != 0) break;
    state.meeting_mask = mask;
    run(state, op, members);
    here.lanes &= ~members;
  }
  if (here.lanes == 0) return;
  state.suspend(here.lanes, &op, Wait::OtherLanes);
  run_gathered_collectives(state);
}

void run_gathered_collectives(WarpState& warp) {
  warp.park();
  while (run_one_collective(warp)) {
  }
}

LaneMask lanes_needed_by(const WarpState& warp, const Path& path) {
  return member_mask(path, first_lane(path.lanes)) & warp.live;
}

}  // namespace tilefuzz::cpu
