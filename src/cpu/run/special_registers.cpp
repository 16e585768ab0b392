#include "cpu/run/special_registers.hpp"

#include <map>
#include <string>

#include "cpu/access/executor.hpp"
#include "cpu/memory/address_space.hpp"
#include "cpu/ops/decoder.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {
namespace {

using Value = std::uint64_t;
// `axis` is 0, 1 or 2 for a name that ends in .x, .y or .z.
using ReadForWarp = Value (*)(const WarpState& warp, int axis);
using ReadForLane = LaneMask (*)(int lane);

struct WarpValue {
  ReadForWarp read;
  int axis;
};

void read_warp_value(Warp& warp, const Op& op, LaneMask lanes) {
  const auto [read, axis] = op.options<WarpValue>();
  fill(warp, op.destinations[0], read(state_of(warp), axis), lanes);
}

void read_lane_value(Warp& warp, const Op& op, LaneMask lanes) {
  const auto read = op.options<ReadForLane>();
  for (const int lane : EachLane(lanes)) set_integer(warp, op.destinations[0], lane, read(lane));
}

TILEFUZZ_VECTOR_CLONES void read_thread_index(Warp& warp, const Op& op, LaneMask lanes) {
  const int axis = op.options<int>();
  const Dim3& size = state_of(warp).launch->config.block;
  const std::uint32_t first = warp.index * kWarpSize;
  const std::uint32_t step = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
  const bool is_one_row = size[0] % kWarpSize == 0 || size[1] * size[2] == 1;
  Row<std::uint32_t> values;
  if (is_one_row) {
    const std::uint32_t start = first / step % size[axis];
    for (int lane = 0; lane < kWarpSize; ++lane) values[lane] = start + (axis == 0 ? lane : 0);
  } else {
    for (int lane = 0; lane < kWarpSize; ++lane) values[lane] = (first + lane) / step % size[axis];
  }
  write_integers(warp, op.destinations[0], values, lanes);
}

// Each reading takes long, so that a loop which waits for some time to pass soon ends.
void read_clock(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr std::uint64_t kNanosecondsPerReading = 1000;
  WarpState& state = state_of(warp);
  ++state.polls.clock_readings;
  executor_of(warp).pass_time(kNanosecondsPerReading);
  fill(warp, op.destinations[0], executor_of(warp).clock.now() >> op.options<int>(), lanes);
}

Value zero(const WarpState& /*warp*/, int /*axis*/) { return 0; }
Value reserved_end(const WarpState& /*warp*/, int /*axis*/) { return kReservedSharedBytes; }

Value workspace(const WarpState& warp) {
  return warp.launch->config.cooperative ? warp.launch->grid_workspace : 0;
}

Value total_shared_bytes(const WarpState& warp, int /*axis*/) {
  constexpr std::uint64_t kAllocationUnitBytes = 128;
  return align_up(warp.launch->kernel->attributes.static_shared_bytes +
                      warp.launch->config.dynamic_shared_bytes,
                  kAllocationUnitBytes);
}

// Where cooperative groups keep the scratch space of tiles wider than a warp.
Value reserved_scratch(const WarpState& warp, int /*axis*/) {
  constexpr Value kOffsetBytes = 256;
  return warp.block->rank << kSharedRankShift | kOffsetBytes;
}

const std::map<std::string_view, ReadForWarp>& warp_registers() {
  using W = const WarpState&;
  static const std::map<std::string_view, ReadForWarp> registers{
      {"%ntid", [](W w, int axis) -> Value { return w.launch->config.block[axis]; }},
      {"%ctaid", [](W w, int axis) -> Value { return w.block->index[axis]; }},
      {"%nctaid", [](W w, int axis) -> Value { return w.launch->config.grid[axis]; }},
      {"%clusterid", [](W w, int axis) -> Value { return w.block->cluster->index[axis]; }},
      {"%nclusterid", [](W w, int axis) -> Value { return w.launch->cluster_count[axis]; }},
      {"%cluster_ctaid", [](W w, int axis) -> Value { return w.block->cluster_index[axis]; }},
      {"%cluster_nctaid", [](W w, int axis) -> Value { return w.launch->cluster_size[axis]; }},
      {"%cluster_ctarank", [](W w, int) -> Value { return w.block->rank; }},
      {"%cluster_nctarank", [](W w, int) -> Value { return volume(w.launch->cluster_size); }},
      {"%is_explicit_cluster", [](W w, int) -> Value { return w.launch->config.cluster ? 1 : 0; }},
      {"%warpid", [](W w, int) -> Value { return w.index; }},
      {"%nwarpid", [](W w, int) -> Value { return w.launch->limits.threads_per_sm / kWarpSize; }},
      {"%smid", [](W w, int) -> Value { return w.block->sm; }},
      {"%nsmid", [](W w, int) -> Value { return w.launch->config.sm_count; }},
      {"%gridid", [](W w, int) -> Value { return w.launch->grid_id; }},
      {"%dynamic_smem_size",
       [](W w, int) -> Value { return w.launch->config.dynamic_shared_bytes; }},
      {"%total_smem_size", total_shared_bytes},
      {"%aggr_smem_size",
       [](W w, int) -> Value { return total_shared_bytes(w, 0) + kReservedSharedBytes; }},
      {"%reserved_smem_offset_begin", zero},
      {"%reserved_smem_offset_end", reserved_end},
      {"%reserved_smem_offset_cap", reserved_end},
      {"%reserved_smem_offset_0", zero},
      {"%reserved_smem_offset_1", reserved_scratch},
      {"%envreg1", [](W w, int) -> Value { return workspace(w) >> 32; }},
      {"%envreg2", [](W w, int) -> Value { return workspace(w) & 0xffffffff; }},
      {"%current_graph_exec", zero},

  };
  return registers;
}

const std::map<std::string_view, ReadForLane>& lane_registers() {
  static const std::map<std::string_view, ReadForLane> registers{
      {"%laneid", [](int lane) { return static_cast<LaneMask>(lane); }},
      {"%lanemask_eq", lane_bit},
      {"%lanemask_lt", [](int lane) { return lane_bit(lane) - 1; }},
      {"%lanemask_le", [](int lane) { return (lane_bit(lane) << 1) - 1; }},
      {"%lanemask_gt", [](int lane) { return ~((lane_bit(lane) << 1) - 1); }},
      {"%lanemask_ge", [](int lane) { return ~(lane_bit(lane) - 1); }},
  };
  return registers;
}

}  // namespace

void decode_special_register(std::string_view name, Op& op) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const int axis = name.ends_with(".y") ? 1 : name.ends_with(".z") ? 2 : 0;
  if (name.ends_with(".w") || ((stem.starts_with("%envreg") || stem.starts_with("%pm")) &&
                               !warp_registers().contains(stem))) {
    op.run = read_warp_value;
    op.set_options(WarpValue{zero, 0});
  } else if (stem.starts_with("%clock") || stem.starts_with("%globaltimer")) {
    op.run = read_clock;
    op.set_options(stem.ends_with("_hi") ? 32 : 0);
  } else if (stem == "%tid") {
    op.run = read_thread_index;
    op.set_options(axis);
  } else if (warp_registers().contains(stem)) {
    op.run = read_warp_value;
    op.set_options(WarpValue{warp_registers().at(stem), axis});
  } else if (lane_registers().contains(stem)) {
    op.run = read_lane_value;
    op.set_options(lane_registers().at(stem));
  } else {
    throw Unsupported("tilefuzz does not know the special register " + std::string(name));
  }
}

}  // namespace tilefuzz::cpu
