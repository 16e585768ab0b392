#include "cpu/access/tensor_gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/access/lane_judge.hpp"
#include "cpu/events/tensor_findings.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

std::string allocations_text(const TensorMemory& memory) {
  std::vector<std::string> ranges;
  for (const TensorArea& area : memory.allocations())
    ranges.push_back(columns_text(area.first_column, area.columns));
  return ranges.empty() ? "none" : "only " + listed(ranges);
}

Finding finding_of_gap(const TensorAccess& access, std::uint32_t gap) {
  const TensorMemory& memory = access.owner->tensor_memory;
  const WarpState& warp = access.step->warp;
  TensorArea at_fault = access.area;
  at_fault.first_column = gap;
  at_fault.columns = 1;
  while (at_fault.end_column() < access.area.end_column() &&
         memory.first_gap(at_fault.end_column(), 1)) {
    ++at_fault.columns;
  }
  const bool is_freed = gap < kTensorColumns && memory.unit_at(gap).freed_at != kNoStack;
  Finding finding =
      tensor_finding(is_freed ? Kind::UseAfterFree : Kind::OutOfBounds, access, at_fault);
  const std::string owner =
      access.owner == warp.block ? "the block" : "the other block of the pair";
  const std::string cells = cells_text(at_fault);
  if (const auto signed_gap = static_cast<std::int16_t>(access.area.first_column); signed_gap < 0) {
    finding.message = fmt::format("it starts {} before column 0 of tensor memory",
                                  counted(-signed_gap, "column"));
  } else if (gap >= kTensorColumns) {
    finding.message =
        fmt::format("it uses {}, but tensor memory has only {} columns", cells, kTensorColumns);
  } else if (is_freed) {
    const TensorMemory::Unit& unit = memory.unit_at(gap);
    finding.message = fmt::format("it {} {}, which {} has freed",
                                  access.use == TensorUse::Free ? "frees" : "uses", cells, owner);
    finding.related = {warp.stacks->related_place("freed", unit.freed_at),
                       warp.stacks->related_place("allocated", unit.allocated_at)};
    if (access.use != TensorUse::Free)
      finding.cure = "free the columns only after a barrier that every user of them has reached";
  } else {
    finding.message = fmt::format("it {} {}, but {} has allocated {}",
                                  access.use == TensorUse::Free ? "frees" : "uses", cells, owner,
                                  allocations_text(memory));
    if (gap != 0 && memory.unit_at(gap - 1).is_live()) {
      finding.related = {
          warp.stacks->related_place("allocated", memory.unit_at(gap - 1).allocated_at)};
    }
  }
  return finding;
}

// Nothing promises that two allocations lie side by side.
bool judge_one_allocation(const TensorAccess& access) {
  const TensorMemory& memory = access.owner->tensor_memory;
  const TensorArea& area = access.area;
  std::uint32_t next = (area.first_column / kAllocationUnitColumns + 1) * kAllocationUnitColumns;
  while (next < area.end_column() && !memory.unit_at(next).starts_allocation)
    next += kAllocationUnitColumns;
  if (next >= area.end_column()) return true;
  const TensorArea at_fault{area.lanes, next, area.end_column() - next};
  Finding finding = tensor_finding(Kind::OutOfBounds, access, at_fault);
  finding.message =
      fmt::format("it {} {}, but its allocation ends at column {}, and another follows",
                  access.use == TensorUse::Free ? "frees" : "uses",
                  columns_text(area.first_column, area.columns), next - 1);
  finding.related = {access.step->warp.stacks->related_place(
      "allocated", memory.unit_at(area.first_column).allocated_at)};
  report_once(*access.step, std::move(finding));
  return false;
}

// The fast path, for the matrix in the warp's own block: it counts as its whole range.
bool try_whole_range(Executor& executor, const Step& step, const SharedMatrix& matrix) {
  const auto [begin, end] = matrix.range();
  const Block& block = *step.warp.block;
  const Extent extent{.first = block.shared + begin,
                      .length_bytes = end - begin,
                      .marks = block.shared_marks + begin,
                      .lanes = step.lanes,
                      .size_bytes = end - begin,
                      .space = ptx::Space::Shared,
                      .layout = LaneLayout::Packed,
                      .is_tracked = true};
  return executor.listener.on_simple_transfer({step, {&extent, 1}});
}

}  // namespace

void stop_at(const Step& step, Kind kind, std::string message, std::string cure) {
  Finding finding = tensor_finding(kind, step);
  finding.message = std::move(message);
  finding.cure = std::move(cure);
  end_launch(*step.warp.faults, LaunchStatus::Stopped, std::move(finding));
}

void warn_at(const Step& step, Kind kind, std::string message, std::string cure) {
  Finding finding = tensor_finding(kind, step);
  finding.message = std::move(message);
  finding.cure = std::move(cure);
  finding.is_tolerated = true;
  report_once(step, std::move(finding));
}

std::span<Block* const> blocks_of_group(const Step& step, std::uint32_t cta_group) {
  Block& block = *step.warp.block;
  std::uint32_t& used = block.tensor_memory.cta_group;
  if (used != 0 && used != cta_group) {
    stop_at(step, Kind::BarrierMisuse,
            fmt::format("it has .cta_group::{}, but the kernel has already used .cta_group::{}",
                        cta_group, used),
            "give every tcgen05 instruction of the kernel the same .cta_group");
  }
  used = cta_group;
  const std::span<Block* const> blocks = block.cluster->blocks;
  if (blocks.size() % cta_group != 0) {
    stop_at(step, Kind::BarrierMisuse,
            fmt::format(".cta_group::2 works on pairs of blocks, but the cluster has {}",
                        counted(blocks.size(), "block")),
            "launch the kernel in clusters of an even size");
  }
  return blocks.subspan(block.rank - block.rank % cta_group, cta_group);
}

std::uint32_t uniform_operand(const Step& step, Slot slot, const char* name) {
  const Row<std::uint32_t>& values = step.warp.row<std::uint32_t>(slot);
  const int lane = first_lane(step.lanes);
  if (const LaneMask others = step.lanes & ~lanes_equal_to(values, values[lane]); others != 0) {
    stop_at(step, Kind::BarrierMisuse,
            fmt::format("all threads of the warp must give the same {}, but thread {} gives {:#x} "
                        "and thread {} gives {:#x}",
                        name, lane, values[lane], first_lane(others), values[first_lane(others)]));
  }
  return values[lane];
}

bool judge_first_lane(const Step& step, TensorAddress address, std::uint32_t last_lane,
                      const char* name) {
  if (address.lane == 0 || address.lane == last_lane) return true;
  const bool is_aligned = address.lane % (last_lane == 0 ? kWarpSize : last_lane) == 0;
  Finding finding = tensor_finding(is_aligned ? Kind::OutOfBounds : Kind::Misaligned, step);
  finding.message = fmt::format(
      "{} spans all four quarters of tensor memory, so it must start at lane 0{}, and not at lane "
      "{}",
      name, last_lane == 0 ? "" : fmt::format(" or {}", last_lane), address.lane);
  report_once(step, std::move(finding));
  return false;
}

bool judge_same_lane(const Step& step, TensorAddress address, TensorAddress d, const char* name) {
  if (address.lane == d.lane) return true;
  Finding finding = tensor_finding(Kind::Misaligned, step);
  finding.message = fmt::format("{} starts at lane {}, but it must start where D does, at lane {}",
                                name, address.lane, d.lane);
  report_once(step, std::move(finding));
  return false;
}

bool judge_cells(std::span<const TensorAccess> accesses) {
  return std::ranges::all_of(accesses, [](const TensorAccess& access) {
    const std::optional<std::uint32_t> gap =
        access.owner->tensor_memory.first_gap(access.area.first_column, access.area.columns);
    if (gap) report_once(*access.step, finding_of_gap(access, *gap));
    return !gap && judge_one_allocation(access);
  });
}

bool judge_matrix(WarpState& warp, const Step& step, const AccessCheck& check,
                  const SharedMatrix& matrix) {
  const ptx::SharedRange range = matrix.range();
  Row<std::uint64_t> addresses{};
  addresses[first_lane(step.lanes)] = range.begin;
  return LaneJudge(warp, *step.op.site, check, addresses, 0)
             .judge_bytes(step.lanes, range.end - range.begin) != nullptr;
}

void tell_matrix(Executor& executor, const Step& step, const SharedMatrix& matrix,
                 std::span<Block* const> owners, bool by_quarter) {
  if (!executor.needs_transfers()) return;
  const Block* told = try_whole_range(executor, step, matrix) ? step.warp.block : nullptr;
  if (told != nullptr && owners.size() == 1) return;
  const std::uint32_t parts = by_quarter ? kQuarters : 1;
  for (std::uint32_t part = 0; part < parts; ++part) {
    executor.transfers.clear();
    for (const Block* owner : owners) {
      if (owner == told) continue;
      matrix.for_each_run(part, parts, [&](std::uint32_t address, std::uint32_t size_bytes) {
        executor.transfers.add_side(step, first_lane(step.lanes), owner->shared + address,
                                    size_bytes, /*is_written=*/false);
      });
    }
    Transfer transfer = executor.transfers.transfer_of(step, AsyncWork::TensorCore);
    transfer.quarter_bit = by_quarter ? 1 << part : 0;
    executor.run_transfer(transfer, [] {});
  }
}

}  // namespace tilefuzz::cpu
