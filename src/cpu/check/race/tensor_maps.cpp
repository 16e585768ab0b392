#include "cpu/check/race/tensor_maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "cpu/events/place.hpp"
#include "cpu/state/findings.hpp"
#include "shadow/rules/place.hpp"
#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::cpu {
namespace {

// Keeps these findings apart from the other races at the same instructions.
constexpr std::uint64_t kMapKeyBit = std::uint64_t{1} << 60;

LaneMask lanes_known(const VectorClock& clock, const Stamp& stamp) {
  return lanes_at(clock.horizons_of(stamp.block), stamp.slot, stamp.tick);
}

bool covers(const VectorClock& clock, const Record& write, Cell cell) {
  const LaneMask lanes =
      write.is_collective || cell.has_several_lanes() ? write.lanes : lane_bit(cell.lane());
  return (lanes_known(clock, write.stamp) & lanes) != 0;
}

bool touches(const Span& span, const std::byte* map) {
  bool is_inside = false;
  for_each_piece({&span, 1}, [&](const Span& piece) {
    is_inside |=
        piece.bytes < map + shadow::kTensorMapBytes && map < piece.bytes + piece.size_bytes;
  });
  return is_inside;
}

struct MapRace {
  std::string_view direction;
  std::string_view problem;
  std::string_view other_label;
  StackId other;
  std::string_view cure;
};

void report_map_race(const Step& step, const std::byte* map, const MapRace& race) {
  const WarpState& warp = step.warp;
  const std::uint64_t key = std::uint64_t{race.other} << 32 | warp.stack_of(step.op) | kMapKeyBit;
  if (warp.faults->repeat(Kind::Race, key, warp, step.lanes)) return;
  const Place place = place_of(warp, ptx::Space::Global, map);
  Finding finding = finding_at(Kind::Race, warp, *step.op.site, step.lanes);
  finding.space = ptx::Space::Global;
  finding.access = Access{std::string(race.direction), shadow::kTensorMapBytes, place.address};
  finding.object = shadow::subject_of(place.object, place.address);
  finding.message =
      fmt::format("{}, {}", race.problem, shadow::place_inside(place.object, place.address));
  finding.related.push_back(warp.stacks->related_place(std::string(race.other_label), race.other));
  finding.cure = race.cure;
  warp.faults->add_first(key, std::move(finding));
}

std::string_view missing_map_fences(bool is_released, bool is_acquired) {
  if (is_released) {
    return "each block that uses the map must run fence.proxy.tensormap::generic.acquire on it, "
           "ordered after the edit and its release";
  }
  if (is_acquired)
    return "put fence.proxy.tensormap::generic.release between the edit and the acquire";
  return "put fence.proxy.tensormap::generic.release after the edit, and then .acquire on the map "
         "before the copy";
}

}  // namespace

void TensorMapChecker::on_launch_begin() {
  released_.clear();
  readers_.clear();
}

void TensorMapChecker::on_fence(const Step& step, Fence fence) {
  const VectorClock past = ordering_.clocks_of(step.warp).past_of(step.lanes);
  if (fence == Fence::MapRelease) {
    released_.join(past);
    return released_.finish_joins();
  }
  const Row<std::uint64_t>& addresses = step.warp.row<std::uint64_t>(step.op.sources[0]);
  for (const int lane : EachLane(step.lanes)) {
    const std::byte* map = host_pointer(addresses[lane] + step.op.options<std::int64_t>());
    Acquired& acquired = acquired_[*step.warp.block][map];
    acquired.past.join(past);
    acquired.released = released_;
  }
}

void TensorMapChecker::on_copy(const Transfer& copy) {
  const std::vector<AccessCheck>& checks = copy.op.site->checks;
  const auto index = static_cast<std::size_t>(checks.front().map_check);
  if (index == checks.size()) return;
  const std::byte* map = copy.warp.pointers[index][first_lane(copy.lanes)];
  // Nothing can write a map among the parameters.
  if (!copy.warp.launch->memory.is_device_address(address_of(map))) return;
  judge_fences(copy, map);
  note_reader(copy, map);
}

void TensorMapChecker::judge_fences(const Transfer& copy, const std::byte* map) {
  for (const Cell cell : history_.writes_to(map, shadow::kTensorMapBytes)) {
    const Record& edit = history_[cell];
    const auto& acquired = acquired_[*copy.warp.block];
    const auto fence = acquired.find(map);
    const bool is_acquired = fence != acquired.end() && covers(fence->second.past, edit, cell);
    const bool is_released =
        copy.warp.stacks->instruction_of(edit.stack).is("tensormap.cp_fenceproxy") ||
        covers(is_acquired ? fence->second.released : released_, edit, cell);
    if (is_acquired && is_released) continue;
    return report_map_race(copy, map,
                           {"read", "it may use a tensor map as it was before the kernel edited it",
                            "the edit", edit.stack, missing_map_fences(is_released, is_acquired)});
  }
}

void TensorMapChecker::note_reader(const Transfer& copy, const std::byte* map) {
  // A map that many blocks use is seldom edited, so the last few of them will do.
  constexpr std::size_t kMostReaders = 32;
  // A multicast has read its map once it has reached any block.
  const Block& block = *copy.warp.block;
  if (copy.signalled != nullptr) {
    const std::uint32_t peer_bit = copy.op.site->checks.front().footprint.is_of_pair ? 1 : 0;
    if ((block.cluster->owner_of(copy.signalled)->rank | peer_bit) != (block.rank | peer_bit))
      return;
  }
  const Reader reader{ordering_.stamp(copy, false),
                      ordering_.clocks_of(copy.warp).stamp(Role::BulkSources),
                      copy.warp.stack_of(copy.op)};
  std::vector<Reader>& readers = readers_[map];
  std::erase_if(readers, [&](const Reader& other) {
    return other.done.block == reader.done.block && other.done.slot == reader.done.slot;
  });
  if (readers.size() == kMostReaders) readers.erase(readers.begin());
  readers.push_back(reader);
}

bool TensorMapChecker::has_finished(const Reader& reader, const Step& edit) const {
  const WarpClocks& clocks = ordering_.clocks_of(edit.warp);
  if ((clocks.own_lanes(reader.in_group) & edit.lanes) != 0) return true;
  return std::ranges::any_of(clocks.views(), [&](const View& view) {
    const VectorClock past = view.knowledge.heard_of();
    return (view.lanes & edit.lanes) != 0 &&
           (lanes_known(past, reader.done) | lanes_known(past, reader.in_group)) != 0;
  });
}

void TensorMapChecker::judge_edits(const Transfer& transfer) {
  for (const Span& span : transfer.writes) {
    if (span.space != ptx::Space::Global || !span.is_tracked) continue;
    const auto end = readers_.lower_bound(span.bytes + span.extent_bytes());
    for (auto entry = readers_.upper_bound(span.bytes - shadow::kTensorMapBytes); entry != end;
         ++entry) {
      const auto& [map, readers] = *entry;
      const auto busy = std::ranges::find_if_not(
          readers, [&](const Reader& reader) { return has_finished(reader, transfer); });
      if (busy == readers.end() || !touches(span, map)) continue;
      report_map_race(transfer, map,
                      {"write", "it edits a tensor map that an earlier copy may not have read yet",
                       "the earlier copy", busy->stack,
                       busy->done.role == Role::Signalled
                           ? "first wait for the phase of the mbarrier that the copy signals, or "
                             "edit a second map"
                           : "first commit the copy and wait with cp.async.bulk.wait_group.read, "
                             "or edit a second map"});
    }
  }
}

}  // namespace tilefuzz::cpu
