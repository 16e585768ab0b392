// cp.async.bulk and cp.reduce.async.bulk, plain and through a tensor map, and their groups (PTX ISA
// 9.7.9.25.4, 9.7.9.25.5). A copy to shared memory signals an mbarrier; any other joins a group.
#include <fmt/core.h>

#include <cstring>

#include "cpu/access/executor.hpp"
#include "cpu/access/tensor_operands.hpp"
#include "cpu/ops/box_copy.hpp"
#include "cpu/ops/decoder.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {
namespace {

// The footprints are the barrier, where there is one, and then either the destination and the
// source, or the map, the tile and the tensor.
constexpr int kBarrier = 0;
// Moving this many bytes takes about as long as one instruction.
constexpr std::uint32_t kBytesPerInstruction = 64;

struct BulkForm {
  Reduction reduction;  // of a plain copy; a tensor's follows from the type in its map
  std::optional<ReductionKind> kind;
  bool is_tensor = false;
  bool signals = false;

  int first_footprint() const { return signals ? 1 : 0; }
};

// Lanes that issue one copy together.
struct Issuers {
  WarpState& warp;
  const Op& op;
  LaneMask lanes;
};

// A block of the cluster, by the start of its shared memory.
std::byte* shared_holding(const WarpState& warp, const std::byte* pointer) {
  const Block* owner = warp.block->cluster->owner_of(pointer);
  return owner == nullptr ? warp.shared : owner->shared;
}

std::uint32_t shared_address_of(const WarpState& warp, const std::byte* pointer) {
  return static_cast<std::uint32_t>(pointer - shared_holding(warp, pointer));
}

const shadow::TensorMap& map_of(WarpState& warp, int lane) {
  return executor_of(warp).judged_maps[lane].value();
}

std::uint32_t bytes_moved(WarpState& warp, const Op& op, int lane) {
  const auto form = op.options<BulkForm>();
  if (form.is_tensor) {
    return shadow::credited_bytes(map_of(warp, lane), copy_operands_of(warp, *op.site, lane));
  }
  return static_cast<std::uint32_t>(integer(warp, *op.site->checks.back().size, lane));
}

BoxCopy box_of(WarpState& warp, const Op& op, int lane) {
  const auto form = op.options<BulkForm>();
  return {map_of(warp, lane), copy_operands_of(warp, *op.site, lane),
          shared_address_of(warp, warp.pointers[form.first_footprint() + 1][lane])};
}

void move_bytes(std::byte* to, const std::byte* from, std::uint32_t size_bytes,
                Reduction reduction) {
  if (reduction.combine == nullptr) {
    std::memmove(to, from, size_bytes);
  } else {
    reduction.apply(to, from, size_bytes);
  }
}

[[noreturn]] void stop_multicast(const Issuers& step, std::string message) {
  Finding finding = finding_at(Kind::BarrierMisuse, step.warp, *step.op.site, step.lanes);
  finding.message = std::move(message);
  end_launch(*step.warp.faults, LaunchStatus::Stopped, std::move(finding));
}

// Calls `visit(data's shared memory, barrier)` for each block that one lane's copy goes to.
template <typename Visit>
void for_each_receiver(WarpState& warp, const Op& op, int lane, std::byte* shared,
                       const Visit& visit) {
  std::byte* barrier = warp.pointers[kBarrier][lane];
  if (op.source_count == 0) {
    visit(shared, barrier);
    return;
  }
  const std::vector<Block*>& blocks = warp.block->cluster->blocks;
  const std::uint32_t ranks = warp.row<std::uint32_t>(op.sources[0])[lane] & 0xffff;
  if (ranks >> blocks.size() != 0) {
    stop_multicast({warp, op, lane_bit(lane)},
                   fmt::format("the multicast mask {:#x} names a rank beyond the cluster of {}",
                               ranks, blocks.size()));
  }
  // A copy for pairs signals the member of each receiver's pair that has the barrier's parity.
  const std::uint32_t peer_bit = op.site->checks[kBarrier].footprint.is_of_pair ? 1 : 0;
  const std::uint32_t parity = warp.block->cluster->owner_of(barrier)->rank & peer_bit;
  for (const std::uint32_t rank : EachLane(ranks)) {
    const std::uint32_t signalled = (rank & ~peer_bit) | parity;
    if (signalled >= blocks.size()) {
      stop_multicast(
          {warp, op, lane_bit(lane)},
          fmt::format("the copy signals the peer of rank {}, which the cluster of {} lacks", rank,
                      blocks.size()));
    }
    visit(blocks[rank]->shared, blocks[signalled]->shared + shared_address_of(warp, barrier));
  }
}

// Each kind of copy has these functions. `shared` is the shared memory of the block that holds the
// tile or, in a copy between blocks, the destination.
struct RunCopy {
  std::byte* global_to;  // null where the destination is at `shared_to`
  std::uint32_t shared_to;
  const std::byte* from;
  std::uint32_t size_bytes;
  Reduction reduction;

  std::byte* to(std::byte* shared) const {
    return global_to != nullptr ? global_to : shared + shared_to;
  }
  void move(std::byte* shared) const {
    if (size_bytes != 0) move_bytes(to(shared), from, size_bytes, reduction);
  }
  void add_sides(const AddSide& add, std::byte* shared) const {
    add(from, size_bytes, false);
    add(to(shared), size_bytes, true);
  }
  void for_each_move(const VisitMove& visit, int lane, std::byte* shared) const {
    visit(lane, to(shared), from, size_bytes);
  }
};

struct TensorCopy {
  BoxCopy box;
  bool is_store;
  Reduction reduction;

  void move(std::byte* shared) const { is_store ? box.store(shared, reduction) : box.load(shared); }
  void add_sides(const AddSide& add, std::byte* shared) const {
    box.for_each_side(shared, is_store, add);
  }
  void for_each_move(const VisitMove& visit, int lane, std::byte* shared) const {
    box.for_each_piece(
        is_store, [&](std::uint32_t address, std::byte* tensor, std::uint32_t size_bytes) {
          std::byte* tile = shared + address;
          visit(lane, is_store ? tensor : tile, is_store ? tile : tensor, size_bytes);
        });
  }
};

template <typename Copy, typename Issue>
void run_copy(const Issuers& step, const Copy& copy, std::byte* shared, const std::byte* barrier,
              const Issue& issue) {
  const int lane = first_lane(step.lanes);
  const Step told{step.warp, step.op, step.lanes};
  const auto add_sides = [&](TransferBuilder& sides) {
    copy.add_sides(
        [&](const std::byte* bytes, std::uint32_t size_bytes, bool is_written) {
          sides.add_side(told, lane, bytes, size_bytes, is_written);
        },
        shared);
  };
  const auto moves = [&](const VisitMove& visit) { copy.for_each_move(visit, lane, shared); };
  executor_of(step.warp).run_copy(told, barrier, add_sides, moves, issue);
}

// `tile` lies in the shared memory that the copy's functions take.
template <typename Copy>
void issue_copy(const Issuers& step, const std::byte* tile, const Copy& copy) {
  WarpState& warp = step.warp;
  const Op& op = step.op;
  const int lane = first_lane(step.lanes);
  std::byte* home = shared_holding(warp, tile);
  if (!op.options<BulkForm>().signals) {
    const auto finish = [=](LaneMask /*lanes*/) { copy.move(home); };
    return run_copy(step, copy, home, nullptr, [&] { warp.bulk_stores.issue(step.lanes, finish); });
  }
  const std::uint32_t size_bytes = bytes_moved(warp, op, lane);
  Listener* listener = &listener_of(warp);
  Cluster* cluster = warp.block->cluster;
  for_each_receiver(warp, op, lane, home, [&](std::byte* shared, std::byte* barrier) {
    const auto finish = [=] {
      copy.move(shared);
      land(*listener, *cluster, barrier, size_bytes);
    };
    run_copy(step, copy, shared, barrier, [&] { cluster->issue({barrier, finish}); });
  });
}

void issue_plain(const Issuers& step) {
  const auto& [warp, op, lanes] = step;
  const int lane = first_lane(lanes);
  const auto form = op.options<BulkForm>();
  const std::uint32_t size_bytes = bytes_moved(warp, op, lane);
  if (size_bytes == 0) return;
  std::byte* to = warp.pointers[form.first_footprint()][lane];
  const std::byte* from = warp.pointers[form.first_footprint() + 1][lane];
  issue_copy(step, to,
             RunCopy{form.signals ? nullptr : to, form.signals ? shared_address_of(warp, to) : 0,
                     from, size_bytes, form.reduction});
}

Reduction tensor_reduction(const WarpState& warp, const Op& op, const shadow::TensorMap& map) {
  const std::optional<ReductionKind> kind = op.options<BulkForm>().kind;
  if (!kind) return {};
  const ptx::Type type = element_type_of(map);
  const Reduction reduction = reduction_of(*kind, type == ptx::Type::TF32 ? ptx::Type::F32 : type);
  if (reduction.combine == nullptr) {
    give_up_at(warp, *op.site, "the map's element type has no such reduction");
  }
  return reduction;
}

void issue_tensor(const Issuers& step) {
  const auto& [warp, op, lanes] = step;
  const int lane = first_lane(lanes);
  const auto form = op.options<BulkForm>();
  const BoxCopy box = box_of(warp, op, lane);
  const std::byte* tile = warp.pointers[form.first_footprint() + 1][lane];
  issue_copy(step, tile, TensorCopy{box, !form.signals, tensor_reduction(warp, op, box.map)});
}

// CUTLASS has a whole warp issue one store. Lanes that only repeat a store need not move it again.
LaneMask lanes_with_same_copy(const Warp& warp, const Op& op, LaneMask lanes) {
  const int first = first_lane(lanes);
  const auto form = op.options<BulkForm>();
  if (form.signals || form.kind) return lane_bit(first);
  const AccessCheck& last = op.site->checks.back();
  LaneMask alike = lanes;
  for (const int lane : EachLane(lanes)) {
    const bool is_same =
        warp.pointers[0][lane] == warp.pointers[0][first] &&
        warp.pointers[1][lane] == warp.pointers[1][first] &&
        (!last.size || integer(warp, *last.size, lane) == integer(warp, *last.size, first));
    if (!is_same) alike &= ~lane_bit(lane);
  }
  for (const Slot coordinate : last.coordinates) {
    const Row<std::uint32_t>& row = warp.row<std::uint32_t>(coordinate);
    alike &= lanes_equal_to(row, row[first]);
  }
  return alike;
}

void copy_in_bulk(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  while (lanes != 0) {
    const Issuers step{state, op, lanes_with_same_copy(warp, op, lanes)};
    (op.options<BulkForm>().is_tensor ? issue_tensor : issue_plain)(step);
    executor_of(state).instructions +=
        bytes_moved(state, op, first_lane(lanes)) / kBytesPerInstruction;
    lanes &= ~step.lanes;
  }
  executor_of(state).progress.note_change();
}

// A refused load still signals its mbarrier, so that the kernel can go on. That is not possible if
// the barrier or the size is itself bad.
void signal_only(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const auto form = op.options<BulkForm>();
  const std::array<LaneMask, kMaxFootprints>& refused = executor_of(state).refused;
  if (refused[kBarrier] != 0 || (form.is_tensor && refused[form.first_footprint()] != 0)) {
    stop_launch(warp, op, lanes);
  }
  for (const int lane : EachLane(lanes)) {
    const std::uint32_t multiple = op.site->checks.back().footprint.size_multiple;
    if (bytes_moved(state, op, lane) % multiple != 0) stop_launch(warp, op, lanes);
    issue_copy({state, op, lane_bit(lane)}, warp.pointers[kBarrier][lane], RunCopy{});
  }
}

Handler decode_bulk_copy(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  Site& site = decoder.site();
  BulkForm form{.is_tensor = instruction.has("tensor"),
                .signals = site.checks.at(kBarrier).footprint.is_mbarrier};
  if (instruction.has("reduce")) form.kind = reduction_kind(instruction);
  if (form.kind && !form.is_tensor) {
    form.reduction = reduction_of(*form.kind, instruction.types().at(0));
    if (form.reduction.combine == nullptr) return nullptr;
  }
  // The side that is written must be shared memory if, and only if, a barrier is signalled.
  const ptx::Footprint& side =
      site.checks.at(form.first_footprint() + (form.is_tensor ? 1 : 0)).footprint;
  const bool writes_shared =
      side.space == ptx::Space::Shared && side.direction != ptx::Direction::Read;
  if (writes_shared != form.signals) return nullptr;

  if (instruction.has("multicast::cluster")) {
    const int before_mask = site.checks.back().footprint.offsets_operand.value_or(
        site.checks[kBarrier].footprint.operand);
    decoder.source(before_mask + 1, ptx::Type::U16);
  }
  if (form.signals) site.on_refusal = signal_only;
  decoder.options(form);
  return copy_in_bulk;
}

void commit_stores(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  listener_of(state).on_commit({state, op, lanes});
  state.bulk_stores.commit(lanes);
}

// A wait for the source alone (.read) also writes the destination, but no thread may count on that.
void wait_for_stores(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const auto newest = op.options<std::uint32_t>();
  listener_of(state).on_wait({state, op, lanes}, newest);
  if (state.bulk_stores.wait(lanes, newest)) executor_of(state).progress.note_change();
}

Handler decode_store_wait(Decoder& decoder) {
  decoder.options(static_cast<std::uint32_t>(decoder.operand(0).value));
  return wait_for_stores;
}

}  // namespace

void add_bulk_copies(InstructionSet& set) {
  set["cp.async.bulk"] = set["cp.reduce.async.bulk"] = decode_bulk_copy;
  set["cp.async.bulk.commit_group"] = [](Decoder& /*decoder*/) -> Handler { return commit_stores; };
  set["cp.async.bulk.wait_group"] = decode_store_wait;
}

}  // namespace tilefuzz::cpu
