// tcgen05.alloc, dealloc and relinquish_alloc_permit (PTX ISA 9.7.16.7). A warp waits for columns
// that are taken. The two warps of a pair may wait for each other, so here they always do.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/events/tensor_findings.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/ops/tcgen05_operands.hpp"

namespace tilefuzz::cpu {
namespace {

using Request = TensorMemory::Meeting;

void wake_waiters(WarpState& warp, std::span<Block* const> blocks) {
  for (Block* block : blocks) {
    for (const int index : EachLane(block->live_warps))
      block->warps[index].wake(Wait::TensorMemory);
  }
  warp.processor().progress.note_change();
}

std::uint32_t column_count_of(const Step& step) {
  const std::uint32_t columns = uniform_operand(step, step.op.sources[0], "number of columns");
  if (!std::has_single_bit(columns) || columns < kAllocationUnitColumns ||
      columns > kTensorColumns) {
    stop_at(step, Kind::Trap,
            fmt::format("the number of columns must be a power of two from {} to {}, and it is {}",
                        kAllocationUnitColumns, kTensorColumns, columns));
  }
  return columns;
}

// Kernels rely on the first allocation starting at column 0. The others keep their distance where
// they can, so that an overrun does not land in one.
std::optional<std::uint32_t> find_room(std::span<Block* const> blocks, std::uint32_t columns) {
  for (const std::uint32_t margin : {kAllocationUnitColumns, 0U}) {
    for (std::uint32_t first = 0; first < kTensorColumns; first += columns) {
      const std::uint32_t begin = first - std::min(first, margin);
      const std::uint32_t end = std::min(first + columns + margin, kTensorColumns);
      const auto has_room = [&](const Block* block) {
        return block->tensor_memory.are_free(begin, end - begin);
      };
      if (std::ranges::all_of(blocks, has_room)) return first;
    }
  }
  return std::nullopt;
}

std::string request_text(const Request& request) {
  return request.frees ? "frees " + columns_text(request.first_column, request.columns)
                       : fmt::format("allocates {} columns", request.columns);
}

// Does for all the blocks what each has asked for, if it can be done now.
void grant_requests(WarpState& warp, const Step& step, std::span<Block* const> blocks) {
  const Request own = *warp.block->tensor_memory.meeting;
  for (const Block* block : blocks) {
    const std::optional<Request>& other = block->tensor_memory.meeting;
    if (!other || other->is_done) return;
    if (other->frees == own.frees && other->columns == own.columns &&
        other->first_column == own.first_column) {
      continue;
    }
    stop_at(step, Kind::BarrierMisuse,
            fmt::format("the blocks of a pair must do the same, but this one {} and the other {}",
                        request_text(own), request_text(*other)));
  }
  const std::optional<std::uint32_t> first =
      own.frees ? own.first_column : find_room(blocks, own.columns);
  if (!first) return;
  for (Block* block : blocks) {
    TensorMemory& memory = block->tensor_memory;
    Request& request = *memory.meeting;
    if (own.frees) {
      memory.free(*first, own.columns, request.stack);
    } else {
      memory.allocate(*first, own.columns, request.stack, request.warp);
    }
    request.first_column = *first;
    request.is_done = true;
    listener_of(warp).on_tensor_turnover(*block, TensorArea::of_columns(*first, own.columns));
  }
}

// `announce` is called once, when the request is made. Returns the first column
// once the request is granted. Until then the warp waits, and runs the instruction again.
template <typename Announce>
std::optional<std::uint32_t> request_columns(WarpState& warp, const Step& step,
                                             std::span<Block* const> blocks, Request request,
                                             const Announce& announce) {
  std::optional<Request>& made = warp.block->tensor_memory.meeting;
  if (!made) {
    announce();
    request.warp = static_cast<std::uint8_t>(warp.index);
    request.stack = warp.stack_of(step.op);
    made = request;
  }
  const bool is_own = made->warp == warp.index;
  if (is_own && !made->is_done) grant_requests(warp, step, blocks);
  if (!is_own || !made->is_done) {
    warp.retry_later(step.lanes, step.op, Wait::TensorMemory);
    return std::nullopt;
  }
  const std::uint32_t first_column = made->first_column;
  made.reset();
  wake_waiters(warp, blocks);
  return first_column;
}

void check_permit(const Step& step, std::uint32_t columns) {
  const TensorMemory& memory = step.warp.block->tensor_memory;
  const std::uint32_t last = memory.last_allocation_columns;
  if (memory.relinquished_at == kNoStack && (last == 0 || columns <= last)) return;
  Finding finding = tensor_finding(Kind::BarrierMisuse, step);
  if (memory.relinquished_at != kNoStack) {
    finding.message = "the block has already given up its permit to allocate";
    finding.related = {step.warp.stacks->related_place("given up", memory.relinquished_at)};
    finding.cure = "move tcgen05.relinquish_alloc_permit after the last allocation";
  } else {
    finding.message = fmt::format(
        "a block's allocations may not grow, but it asks for {} columns after {}", columns, last);
    finding.cure = "make the larger allocation first, or one that holds both";
  }
  report_once(step, std::move(finding));
}

void allocate_columns(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  const Step step{warp, op, lanes};
  const std::span<Block* const> blocks = blocks_of_group(step, op.options<std::uint8_t>());
  const std::uint32_t columns = column_count_of(step);
  // Another warp of the block may yet free columns, so this must not stand in its way.
  const bool is_new = !warp.block->tensor_memory.meeting;
  if (is_new && !find_room({&warp.block, 1}, columns))
    return warp.retry_later(lanes, op, Wait::TensorMemory);
  const auto first = request_columns(warp, step, blocks, {.columns = columns}, [&] {
    check_permit(step, columns);
    for (const Block* block : blocks) {
      if (block != warp.block) listener_of(warp).on_pair_allocation(step, *block);
    }
  });
  if (!first) return;
  listener_of(warp).on_tensor_access(
      {warp.block, TensorUse::Allocation, TensorArea::of_columns(*first, columns), &step});
  if (has_lane(lanes, 0)) std::memcpy(warp.pointers[0][0], &*first, sizeof *first);
}

// Columns that are not allocated at all get a finding of their own.
bool is_inside_allocation(const TensorMemory& memory, std::uint32_t column) {
  if (column % kAllocationUnitColumns != 0) return true;
  return !memory.first_gap(column, 1) && !memory.unit_at(column).starts_allocation;
}

void free_columns(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  const Step step{warp, op, lanes};
  const std::span<Block* const> blocks = blocks_of_group(step, op.options<std::uint8_t>());
  const std::uint32_t columns = column_count_of(step);
  const TensorAddress address = TensorAddress::of(uniform_operand(step, op.sources[1], "address"));
  const std::uint32_t first = address.column;
  if (address.lane != 0) {
    warn_at(step, Kind::Trap,
            fmt::format("it frees from lane {}, but an allocation starts at lane 0", address.lane),
            "free the address that tcgen05.alloc stored");
  }
  if (is_inside_allocation(warp.block->tensor_memory, first)) {
    stop_at(step, Kind::Trap,
            fmt::format("it frees from column {}, where no allocation starts", first),
            "free the address that tcgen05.alloc stored");
  }
  request_columns(warp, step, blocks, {.frees = true, .first_column = first, .columns = columns},
                  [&] {
                    TensorAccess access{warp.block, TensorUse::Free,
                                        TensorArea::of_columns(first, columns), &step};
                    if (!judge_cells({&access, 1})) throw LaunchEnded{LaunchStatus::Stopped};
                    for (const Block* block : blocks) {
                      access.owner = block;
                      listener_of(warp).on_tensor_access(access);
                    }
                  });
}

void relinquish(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  blocks_of_group({warp, op, lanes}, op.options<std::uint8_t>());
  warp.block->tensor_memory.relinquished_at = warp.stack_of(op);
}

Handler decode_allocation(Decoder& decoder) {
  ops::Form form(decoder);
  form.take_sync_aligned();
  decoder.options(ops::take_cta_group(form));
  Handler handler = relinquish;
  if (!form.take("relinquish_alloc_permit")) {
    form.require_operands(2);
    form.take("b32");
    decoder.source(1, ptx::Type::U32);
    if (form.take("alloc")) {
      form.take_one_of({"shared::cta", "shared"});
      decoder.site().on_refusal = stop_launch;
      handler = allocate_columns;
    } else {
      form.take("dealloc");
      decoder.source(0, ptx::Type::U32);
      handler = free_columns;
    }
  }
  form.finish();
  return handler;
}

}  // namespace

void add_tensor_allocations(InstructionSet& set) {
  set["tcgen05.alloc"] = set["tcgen05.dealloc"] = set["tcgen05.relinquish_alloc_permit"] =
      decode_allocation;
}

}  // namespace tilefuzz::cpu
