// clusterlaunchcontrol.try_cancel and query_cancel (PTX ISA 9.7.13.17, 9.7.13.18). A request takes
// effect at once, and its reply lands as late as a bulk load does.
#include <array>
#include <cstring>
#include <span>

#include "cpu/access/executor.hpp"
#include "cpu/ops/decoder.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {
namespace {

struct CancelReply {
  // Bytes that no request wrote are neither of these.
  static constexpr std::uint32_t kCanceled = 0x00736579;
  static constexpr std::uint32_t kFailed = 0x00006f6e;

  Dim3 first_block{};
  std::uint32_t outcome = kFailed;
};
static_assert(sizeof(CancelReply) == ptx::kCancelReplyBytes);

CancelReply cancel_next_cluster(WarpState& warp) {
  const Launch& launch = *warp.launch;
  const Dim3& count = launch.cluster_count;
  const Dim3& own = warp.block->cluster->index;
  const std::uint64_t number = own[0] + count[0] * (own[1] + std::uint64_t{count[1]} * own[2]);
  const auto canceled = executor_of(warp).unstarted->cancel_for(number, volume(count));
  if (!canceled) return {};
  CancelReply reply{unflattened(*canceled, count), CancelReply::kCanceled};
  for (std::size_t d = 0; d < count.size(); ++d) reply.first_block[d] *= launch.cluster_size[d];
  return reply;
}

void send_reply(WarpState& warp, const Step& request, const CancelReply& reply, std::byte* place,
                std::byte* barrier) {
  Listener* listener = &listener_of(warp);
  Cluster* cluster = warp.block->cluster;
  const auto finish = [=] {
    std::memcpy(place, &reply, sizeof reply);
    land(*listener, *cluster, barrier, sizeof reply);
  };
  const auto add_sides = [&](TransferBuilder& sides) {
    sides.add_side(request, first_lane(request.lanes), place, sizeof reply, /*is_written=*/true);
  };
  executor_of(warp).run_copy(
      request, barrier, add_sides, [](const VisitMove& /*visit*/) {},
      [&] { cluster->issue({barrier, finish}); });
}

// The footprints are the barrier and then the reply.
template <bool kMulticast>
void try_cancel(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  const std::span<Block* const> receivers =
      kMulticast ? std::span(state.block->cluster->blocks) : std::span(&state.block, 1);
  for (const int lane : EachLane(lanes)) {
    const Step request{state, op, lane_bit(lane)};
    listener_of(warp).on_cancel(request, CancelEvent::Request);
    const CancelReply reply = cancel_next_cluster(state);
    for (Block* block : receivers) {
      send_reply(state, request, reply, block->shared + (warp.pointers[1][lane] - warp.shared),
                 block->shared + (warp.pointers[0][lane] - warp.shared));
    }
  }
  executor_of(warp).progress.note_change();
}

LaneMask lanes_with_outcome(const Row<CancelReply>& replies, LaneMask lanes,
                            std::uint32_t outcome) {
  LaneMask found = 0;
  for (const int lane : EachLane(lanes)) {
    if (replies[lane].outcome == outcome) found |= lane_bit(lane);
  }
  return found;
}

void is_canceled(Warp& warp, const Op& op, LaneMask lanes) {
  const Row<CancelReply>& replies = warp.row<CancelReply>(op.sources[0]);
  if (const LaneMask failed = lanes_with_outcome(replies, lanes, CancelReply::kFailed)) {
    listener_of(warp).on_cancel({state_of(warp), op, failed}, CancelEvent::SeesFailure);
  }
  warp.write_predicate(op.destinations[0],
                       lanes_with_outcome(replies, lanes, CancelReply::kCanceled), lanes);
}

// The options hold the dimension of the first destination.
void get_first_block(Warp& warp, const Op& op, LaneMask lanes) {
  const Row<CancelReply> replies = warp.row<CancelReply>(op.sources[0]);
  for (std::uint32_t i = 0; i < op.destination_count; ++i) {
    const std::uint32_t d = op.options<std::uint32_t>() + i;
    Row<std::uint32_t>& row = warp.mutable_row<std::uint32_t>(op.destinations[i]);
    for (const int lane : EachLane(lanes)) {
      const Dim3& index = replies[lane].first_block;
      row[lane] = d < index.size() ? index[d] : 0;
    }
  }
  if (const LaneMask failed = lanes_with_outcome(replies, lanes, CancelReply::kFailed)) {
    listener_of(warp).on_cancel({state_of(warp), op, failed}, CancelEvent::TakesIdOfFailure);
  }
}

Handler decode_try_cancel(Decoder& decoder) {
  decoder.site().on_refusal = stop_launch;
  return decoder.instruction().has("multicast::cluster::all") ? try_cancel<true>
                                                              : try_cancel<false>;
}

Handler decode_query_cancel(Decoder& decoder) {
  constexpr std::array kOneDimension{"get_first_ctaid::x", "get_first_ctaid::y",
                                     "get_first_ctaid::z"};
  const ptx::Instruction& instruction = decoder.instruction();
  decoder.require_vector_length(0);
  decoder.source(1, ptx::Type::B128);
  if (instruction.has("is_canceled")) {
    decoder.destination(0, ptx::Type::Pred);
    return is_canceled;
  }
  decoder.destination(0, ptx::Type::B32);
  for (std::uint32_t d = 0; d < kOneDimension.size(); ++d) {
    if (!instruction.has(kOneDimension[d]) && !instruction.has("get_first_ctaid")) continue;
    decoder.options(d);
    return get_first_block;
  }
  return nullptr;
}

}  // namespace

void add_launch_control(InstructionSet& set) {
  set["clusterlaunchcontrol.try_cancel"] = decode_try_cancel;
  set["clusterlaunchcontrol.query_cancel"] = decode_query_cancel;
}

}  // namespace tilefuzz::cpu
