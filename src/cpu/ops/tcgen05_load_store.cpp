// tcgen05.ld and st (PTX ISA 9.7.16.8). They move their data at once. That they may end only at
// their wait matters to the race checker.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/events/tensor_findings.hpp"
#include "cpu/ops/float_formats.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/ops/tcgen05_operands.hpp"

namespace tilefuzz::cpu {
namespace {

using RowShape = TensorRows::Shape;

// Of tcgen05.ld.red.
struct RowReduction {
  ptx::Type type;
  bool is_max;
  bool is_absolute;
  bool keeps_nan;
};

struct RowsForm {
  RowShape shape;
  bool packs;
  bool reduces;
  RowReduction reduction;
  std::uint16_t second_half_columns;
};

// The quarter follows from the warp, and sound code names quarter 0 in all of them.
bool judge_lane(const TensorAccess& access, std::uint32_t named_lane, RowShape shape) {
  const Step& step = *access.step;
  const std::uint32_t own = step.warp.index % kQuarters * kWarpSize;
  const std::uint32_t alignment = shape == RowShape::S32x32b ? kWarpSize : kHalfQuarterLanes;
  const bool is_within_reach = named_lane < kWarpSize || named_lane - own < kWarpSize;
  if (is_within_reach && named_lane % alignment == 0) return true;
  Finding finding =
      tensor_finding(is_within_reach ? Kind::Misaligned : Kind::OutOfBounds, access, {});
  TensorPicture& picture = *finding.tensor_memory;
  picture.touched = {{named_lane, alignment, access.area.first_column, access.area.columns}};
  picture.at_fault = picture.touched;
  if (finding.access) finding.access->address = named_lane << 16 | access.area.first_column;
  if (is_within_reach) {
    finding.message =
        fmt::format("it starts at lane {}, but this shape must start at a multiple of {}",
                    named_lane, alignment);
  } else {
    finding.message = fmt::format("it starts at lane {}, but warp {} can reach only lanes {}-{}",
                                  named_lane, step.warp.index, own, own + kWarpSize - 1);
    finding.cure = "take the lane from the warp's index in its block: 32 * (warp % 4)";
  }
  report_once(step, std::move(finding));
  return false;
}

// Calls `move` with the rows, unless the access is refused.
template <typename Move>
bool with_rows(WarpState& warp, const Step& step, TensorUse use, std::span<const Slot> registers,
               const Move& move) {
  const auto form = step.op.options<RowsForm>();
  uniform_operand(step, step.op.sources[0], "address");
  const TensorAddress named = ops::tensor_address_at(step, 0);
  const std::uint32_t quarter = warp.index % kQuarters;
  const bool is_split = form.shape == RowShape::S16x32bx2;
  const bool has_all_lanes = form.shape == RowShape::S32x32b;
  std::array<TensorArea, 2> areas{};
  areas[0].lanes[quarter] = has_all_lanes ? kAllLanes : kLowerHalfQuarter << named.lane % kWarpSize;
  areas[0].first_column = named.column;
  areas[0].columns = static_cast<std::uint32_t>(registers.size()) * (form.packs ? 2 : 1) *
                     (has_all_lanes || is_split ? 1 : 2);
  areas[1] = areas[0];
  areas[1].first_column += form.second_half_columns;
  const TensorRows rows{step,
                        form.shape,
                        {quarter * kWarpSize + named.lane % kWarpSize, named.column},
                        form.packs,
                        form.second_half_columns,
                        registers,
                        std::span(areas).first(form.second_half_columns != 0 ? 2 : 1)};
  const std::array both{TensorAccess{warp.block, use, areas[0], &step, &rows},
                        TensorAccess{warp.block, use, areas[1], &step, &rows}};
  const auto accesses = std::span(both).first(rows.areas.size());
  // A column below 0 borrows from the lane, which is then wrong only for that reason.
  const bool has_borrowed = named.column >= kTensorColumns;
  if ((!has_borrowed && !judge_lane(both[0], named.lane, form.shape)) || !judge_cells(accesses))
    return false;
  Listener& listener = listener_of(warp);
  for (const TensorAccess& access : accesses) listener.on_tensor_access(access);
  listener.on_tensor_rows(rows);
  move(rows, warp.block->tensor_memory);
  return true;
}

Row<std::uint32_t> loaded_register(const TensorRows& rows, const TensorMemory& memory,
                                   std::uint32_t index) {
  Row<std::uint32_t> values;
  if (rows.shape == RowShape::S32x32b && !rows.packs) {
    std::copy_n(memory.column(rows.first.column + index) + rows.first.lane, kWarpSize,
                values.begin());
    return values;
  }
  for (int thread = 0; thread < kWarpSize; ++thread) {
    const auto [lane, column] = rows.cell_of(thread, index);
    values[thread] = memory.column(column)[lane];
    if (rows.packs)
      values[thread] = (values[thread] & 0xffff) | memory.column(column + 1)[lane] << 16;
  }
  return values;
}

std::uint32_t reduced(const RowReduction& how, std::uint32_t one, std::uint32_t other) {
  const auto choose = [&](auto left, auto right) {
    return (left < right) == how.is_max ? other : one;
  };
  if (how.type == ptx::Type::U32) return choose(one, other);
  if (how.type == ptx::Type::S32)
    return choose(static_cast<std::int32_t>(one), static_cast<std::int32_t>(other));
  if (how.is_absolute) {
    one &= ~ops::kF32.sign_bit();
    other &= ~ops::kF32.sign_bit();
  }
  const auto left = std::bit_cast<float>(one);
  const auto right = std::bit_cast<float>(other);
  if (std::isnan(left) || std::isnan(right)) {
    if (how.keeps_nan || (std::isnan(left) && std::isnan(right))) return ops::kF32.nan();
    return std::isnan(left) ? other : one;
  }
  // Negative zero is the smaller zero.
  return left == right ? choose(other, one) : choose(left, right);
}

void load_rows(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  const auto form = op.options<RowsForm>();
  const std::span results(op.destinations, op.destination_count);
  const auto load = [&](const TensorRows& rows, const TensorMemory& memory) {
    Row<std::uint32_t> extremes{};
    for (std::uint32_t index = 0; index < rows.registers.size(); ++index) {
      const Row<std::uint32_t> values = loaded_register(rows, memory, index);
      warp.write(rows.registers[index], values, lanes);
      if (!form.reduces) continue;
      for (int lane = 0; lane < kWarpSize; ++lane) {
        extremes[lane] =
            index == 0 ? values[lane] : reduced(form.reduction, extremes[lane], values[lane]);
      }
    }
    if (form.reduces) warp.write(results.back(), extremes, lanes);
  };
  if (with_rows(warp, {warp, op, lanes}, TensorUse::Load,
                results.first(results.size() - (form.reduces ? 1 : 0)), load)) {
    return;
  }
  for (const Slot slot : results) warp.write(slot, Row<std::uint32_t>{}, lanes);
}

void store_rows(Warp& any_warp, const Op& op, LaneMask lanes) {
  WarpState& warp = state_of(any_warp);
  const auto store = [&](const TensorRows& rows, TensorMemory& memory) {
    for (std::uint32_t index = 0; index < rows.registers.size(); ++index) {
      const Row<std::uint32_t>& values = warp.row<std::uint32_t>(rows.registers[index]);
      if (rows.shape == RowShape::S32x32b && !rows.packs) {
        std::ranges::copy(values, memory.column(rows.first.column + index) + rows.first.lane);
        continue;
      }
      for (int thread = 0; thread < kWarpSize; ++thread) {
        const auto [lane, column] = rows.cell_of(thread, index);
        for (std::uint32_t half = 0; half < rows.cells_per_register(); ++half)
          memory.column(column + half)[lane] = rows.stored_part(values[thread], half);
      }
    }
  };
  with_rows(warp, {warp, op, lanes}, TensorUse::Store,
            std::span(op.sources, op.source_count).subspan(ops::kAddressSources), store);
  warp.processor().progress.note_change();
}

RowReduction take_reduction(ops::Form& form) {
  return {.type = form.take_type(),
          .is_max = ops::required(form.take_one_of({"min", "max"}), "it has no operation") == 1,
          .is_absolute = form.take("abs"),
          .keeps_nan = form.take("NaN")};
}

Handler decode_rows(Decoder& decoder) {
  ops::Form form(decoder);
  form.take_sync_aligned();
  const bool loads = form.take_one_of({"ld", "st"}) == 0;
  RowsForm options{.shape = ops::required(form.take_as<RowShape>({"32x32b", "16x64b", "16x128b",
                                                                  "16x256b", "16x32bx2"}),
                                          "its shape is unknown"),
                   .packs = form.take(loads ? "pack::16b" : "unpack::16b"),
                   .reduces = loads && form.take("red")};
  const int repeats =
      1 << ops::required(form.take_one_of({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"}),
                         "it has no count");
  if (options.reduces) {
    options.reduction = take_reduction(form);
  } else {
    form.take("b32");
  }
  form.finish();

  const bool is_split = options.shape == RowShape::S16x32bx2;
  const int address = !loads ? 0 : options.reduces ? 2 : 1;
  const int data = loads ? 0 : is_split ? 2 : 1;
  form.require_operands(2 + (is_split ? 1 : 0) + (options.reduces ? 1 : 0));
  if (is_split) options.second_half_columns = static_cast<std::uint16_t>(form.literal(address + 1));
  const int per_repeat = options.shape == RowShape::S16x256b   ? 4
                         : options.shape == RowShape::S16x128b ? 2
                                                               : 1;
  ops::require(decoder.length_of(data) == repeats * per_repeat,
               "its operand is not as long as its shape");
  ops::bind_tensor_address(form, address);
  decoder.options(options);
  if (!loads) {
    decoder.source(data, ptx::Type::B32);
    return store_rows;
  }
  decoder.destination(data, ptx::Type::B32);
  if (options.reduces) decoder.destination(1, ptx::Type::B32);
  return load_rows;
}

}  // namespace

void add_tensor_loads_and_stores(InstructionSet& set) {
  set["tcgen05.ld"] = set["tcgen05.st"] = decode_rows;
}

}  // namespace tilefuzz::cpu
