#include "cpu/check/transfer.hpp"

#include <algorithm>

#include "cpu/exec/address_space.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/exec/rows.hpp"

namespace tilefuzz::cpu {
namespace {

Span span_in(const Target& target, std::uint64_t address, int lane, std::uint64_t size_bytes) {
  const Region& region = target.region;
  std::byte* bytes = region.pointer(address, lane);
  return {bytes, region.marks == nullptr ? nullptr : region.marks + (bytes - region.bytes),
          static_cast<std::uint32_t>(size_bytes), static_cast<std::uint8_t>(lane), target.space};
}

Span span_at(const Cluster& cluster, const std::byte* place, std::uint32_t size_bytes, int lane) {
  Span span{const_cast<std::byte*>(place), nullptr, size_bytes, static_cast<std::uint8_t>(lane),
            Space::Global};
  if (const Block* owner = cluster.owner_of(place)) {
    span.marks = owner->shared_marks + (place - owner->shared);
    span.space = Space::Shared;
  }
  return span;
}

// Bit i: lanes i, i + 1 and i + 2 are not evenly spaced.
[[gnu::target_clones("avx2", "default")]] LaneMask bends_of(const Row<std::uint64_t>& addresses) {
  constexpr int kLast = kWarpSize - 2;
  const auto bend_at = [&](int lane) {
    return addresses[lane] + addresses[lane + 2] - 2 * addresses[lane + 1];
  };
  std::uint64_t any = 0;
  for (int lane = 0; lane < kLast; ++lane) any |= bend_at(lane);
  if (any == 0) return 0;
  std::uint64_t bends = 0;
  for (std::uint64_t lane = 0; lane < kLast; ++lane)
    bends |= std::uint64_t{bend_at(lane) != 0} << lane;
  return bends;
}

}  // namespace

void TransferBuilder::clear() {
  reads_.clear();
  writes_.clear();
  barriers_.clear();
}

void TransferBuilder::drop_lanes(LaneMask lanes) {
  for (SpanList* list : {&reads_, &writes_, &barriers_}) list->drop_lanes(lanes);
}

void TransferBuilder::add(const WarpAccess& access) {
  const ptx::Footprint& footprint = access.check.footprint;
  const Traits& traits = access.site.traits;
  const Target& target = access.target;
  if (traits.agent == Agent::Nobody || !footprint.moves_data || target.space == Space::Param ||
      target.space == Space::Const || (copies(traits.agent) && !footprint.is_mbarrier)) {
    return;
  }
  // mbarrier.init and mbarrier.inval are ordinary writes.
  SpanList& list = footprint.is_mbarrier && footprint.direction != ptx::Direction::Write ? barriers_
                   : footprint.direction == ptx::Direction::Read                         ? reads_
                                                                                         : writes_;
  if (footprint.shape == ptx::Shape::Lines) return add_lines(access, list);
  if (footprint.shape == ptx::Shape::Descriptor) return add_operand(access);

  // An atomic on a narrow element works on the word around it, and leaves the other bytes as they
  // are.
  if (const std::optional<Slot>& offset = access.check.element_offset) {
    for (const int lane : EachLane(access.lanes)) {
      *list.extend(1) = span_in(
          target, access.address(lane) + integer(access.warp, *offset, lane) % access.size_bytes,
          lane, 1);
    }
    return;
  }
  // What is aligned to its size crosses no page.
  if (access.size_bytes <= std::min<std::uint64_t>(footprint.alignment, kWidestAccessBytes)) {
    return add_runs(access, list);
  }
  for (const int lane : EachLane(access.lanes)) {
    list.add_by_page(
        span_in(target, access.address(lane) + footprint.first_used_byte, lane, access.size_bytes));
  }
}

void TransferBuilder::add_runs(const WarpAccess& access, SpanList& list) {
  const Row<std::uint64_t>& operands = access.operands;
  const Target& target = access.target;
  const std::uint64_t bias =
      target.address - operands[first_lane(access.lanes)] + access.check.footprint.first_used_byte;
  const std::uint8_t lane_step = access.site.traits.is_collective ? 0 : 1;
  const LaneMask bends = bends_of(operands);
  for (LaneMask rest = access.lanes; rest != 0;) {
    const int lane = first_lane(rest);
    Span span = span_in(target, operands[lane] + bias, lane, access.size_bytes);
    span.lane *= lane_step;
    span.lane_step = lane_step;
    const std::uint64_t stride_bytes = operands[std::min(lane + 1, kWarpSize - 1)] - operands[lane];
    int count = 1;
    if (stride_bytes < kPageBytes) {
      count = std::min(std::countr_one(rest >> lane), 2 + std::countr_zero(bends >> lane));
      const std::uint32_t room_bytes = bytes_left_in_page(span.bytes);
      if (target.space != Space::Local && (count - 1) * stride_bytes >= room_bytes) {
        count = static_cast<int>((room_bytes - 1) / stride_bytes) + 1;
      }
      span.count = count;
      span.stride_bytes = stride_bytes + target.region.lane_stride_bytes;
    }
    *list.extend(1) = span;
    rest &= static_cast<LaneMask>(~std::uint64_t{0} << (lane + count));
  }
}

void TransferBuilder::add_lines(const WarpAccess& access, SpanList& list) {
  const ptx::Footprint& footprint = access.check.footprint;
  const std::uint64_t stride_bytes = access.line_stride_bytes();
  for (std::uint32_t line = 0; line < footprint.lines; ++line) {
    list.add_by_page(span_in(access.target, access.target.address + line * stride_bytes, 0,
                             footprint.size_bytes));
  }
}

// Each warp of a warpgroup reads all of B, and its own quarter of A.
void TransferBuilder::add_operand(const WarpAccess& access) {
  constexpr int kOperandA = 1;
  const ptx::Footprint& footprint = access.check.footprint;
  const ptx::MatrixShape shape = footprint.matrix;
  const bool is_a = footprint.operand == kOperandA;
  const std::uint32_t rows = is_a ? shape.rows / kWarpsPerGroup : shape.rows;
  const std::uint32_t first_row = is_a ? access.warp.index % kWarpsPerGroup * rows : 0;

  const std::uint32_t first_line = shape.mn_major ? 0 : first_row;
  const std::uint32_t lines = shape.mn_major ? shape.k_bytes / shape.element_bytes : rows;
  const std::uint32_t first_byte = shape.mn_major ? first_row * shape.element_bytes : 0;
  const std::uint32_t line_bytes = shape.mn_major ? rows * shape.element_bytes : shape.k_bytes;
  const auto matrix = ptx::decode_descriptor(access.operands[first_lane(access.lanes)]);
  const Block& block = *access.warp.block;
  // A swizzle keeps an aligned run together, and repeats after eight lines.
  const std::uint32_t steps =
      matrix.start | (shape.mn_major ? matrix.leading_bytes : 0) | matrix.stride_bytes;
  const std::uint32_t run_bytes =
      1U << std::countr_zero(steps | first_byte | line_bytes | 1U << matrix.span_log2);
  for (std::uint32_t byte = first_byte; byte < first_byte + line_bytes; byte += run_bytes) {
    for (std::uint32_t row = 0; row < ptx::kLinesPerCoreMatrix; ++row) {
      for (std::uint32_t line = first_line + row; line < first_line + lines;
           line += ptx::kLinesPerCoreMatrix) {
        const std::uint32_t address =
            ptx::line_address(matrix, shape.mn_major, line, byte) % kSharedSpanBytes &
            ~(run_bytes - 1);
        reads_.append(
            {block.shared + address, block.shared_marks + address, run_bytes, 0, Space::Shared});
      }
    }
  }
}

void TransferBuilder::add_side(const Cluster& cluster, int lane, const std::byte* bytes,
                               std::uint32_t size_bytes, bool is_written) {
  SpanList& list = is_written ? writes_ : reads_;
  const Span span = span_at(cluster, bytes, size_bytes, lane);
  if (size_bytes <= bytes_left_in_page(bytes)) {
    if (size_bytes != 0) list.append(span);
  } else {
    list.add_by_page(span);
  }
}

void for_each_pair(const Transfer& copy,
                   const std::function<void(const Span& from, const Span& to)>& visit) {
  const Cluster& cluster = *copy.warp.block->cluster;
  (*copy.moves)([&](int lane, std::byte* to, const std::byte* from, std::uint32_t size_bytes) {
    while (size_bytes != 0) {
      const std::uint32_t count =
          std::min({size_bytes, bytes_left_in_page(to), bytes_left_in_page(from)});
      visit(span_at(cluster, from, count, lane), span_at(cluster, to, count, lane));
      to += count;
      from += count;
      size_bytes -= count;
    }
  });
}

void TransferBuilder::run(const Step& step) const {
  const Site& site = *step.op.site;
  const Launch& launch = *step.warp.launch;
  if (site.traits.agent == Agent::Thread && site.traits.strength == Strength::Weak &&
      barriers_.all().empty()) {
    const Transfer transfer = transfer_of(step, Agent::Thread, nullptr);
    for (Checker* checker : launch.plain_listeners) checker->on_transfer(transfer);
    site.semantics(step.warp, step.op, step.lanes);
    if (transfer.writes.empty()) return;
    for (Checker* checker : launch.plain_listeners) checker->on_written(transfer);
    return;
  }
  const Agent agent = copies(site.traits.agent) ? Agent::Thread : site.traits.agent;
  const Transfer transfer = transfer_of(
      step, agent, agent == Agent::AsyncStore ? barriers_.all().front().bytes : nullptr);
  if (!copies(site.traits.agent) || !transfer.barriers.empty())
    launch.tell(&Checker::on_transfer, transfer);
  site.semantics(step.warp, step.op, step.lanes);
  if (!transfer.writes.empty()) launch.tell(&Checker::on_written, transfer);
}

}  // namespace tilefuzz::cpu
