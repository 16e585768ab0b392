// tcgen05.cp and shift (PTX ISA 9.7.16.9). They move their data when they are issued.
#include <algorithm>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/ops/tcgen05_descriptors.hpp"
#include "cpu/ops/tcgen05_operands.hpp"

namespace tilefuzz::cpu {
namespace {

struct CopyForm {
  std::uint8_t cta_group;
  std::uint8_t rows;
  std::uint8_t columns;
  std::uint8_t value_bits;
  std::array<std::uint8_t, kQuarters> first_rows;
};

// A narrow value gets a byte of its own, in which fp4 lies in the middle.
void copy_cells(const TensorCopy& copy, TensorMemory& memory) {
  const std::uint32_t value_bits = copy.source.packing.value_bits;
  copy.source.for_each_chunk([&](std::uint32_t address, std::uint32_t row, std::uint32_t byte) {
    const std::byte* chunk = copy.owner.shared + address;
    std::array<std::uint32_t, ptx::kChunkBytes / kCellBytes> cells{};
    if (value_bits == 8) {
      std::memcpy(cells.data(), chunk, ptx::kChunkBytes);
    } else {
      for (std::uint32_t i = 0; i < ptx::kChunkBytes; ++i) {
        const std::uint32_t value = narrow_element(chunk, i, value_bits)
                                    << (value_bits == 4 ? 2 : 0);
        cells[i / kCellBytes] |= value << i % kCellBytes * 8;
      }
    }
    copy.for_each_lane_of(row, [&](std::uint32_t lane) {
      for (std::uint32_t i = 0; i < cells.size(); ++i)
        memory.column(copy.area.first_column + byte / kCellBytes + i)[lane] = cells[i];
    });
  });
}

bool judge_in_each(std::span<Block* const> blocks, TensorAccess access) {
  return std::ranges::all_of(blocks, [&](const Block* block) {
    access.owner = block;
    return judge_cells({&access, 1});
  });
}

void copy_to_tensor_memory(WarpState& warp, const Step& step) {
  const auto form = step.op.options<CopyForm>();
  const std::span<Block* const> blocks = blocks_of_group(step, form.cta_group);
  const TensorAddress address = ops::tensor_address_at(step, 0);
  const auto descriptor = ops::operand_of<std::uint64_t>(step, ops::kAddressSources);
  ops::check_matrix_descriptor(step, descriptor, "the source", {});
  const SharedMatrix source(descriptor, {8, form.value_bits}, form.rows, form.columns * kCellBytes,
                            /*mn_major=*/false);

  // The smallest shape fills one lane of each quarter, and that may be any.
  const bool fills_quarters = form.rows >= kWarpSize;
  const std::uint32_t lane = fills_quarters ? 0 : address.lane % kWarpSize;
  const LaneMask lanes = fills_quarters ? kAllLanes : LaneMask{1} << lane;
  const TensorArea area{{lanes, lanes, lanes, lanes}, address.column, form.columns};
  if (!judge_first_lane(step, {address.lane - lane}, 0, "the destination") ||
      !judge_in_each(blocks, {nullptr, TensorUse::Copy, area, &step}) ||
      !judge_matrix(warp, step, step.op.site->checks.front(), source)) {
    return;
  }
  Executor& executor = executor_of(warp);
  tell_matrix(executor, step, source, blocks, /*by_quarter=*/false);
  for (Block* block : blocks) {
    executor.listener.on_tensor_access({block, TensorUse::Copy, area, &step});
    TensorCopy copy{step, *block, source, area, {}, fills_quarters ? kWarpSize : 1U, lane};
    std::ranges::copy(form.first_rows, copy.first_rows.begin());
    executor.listener.on_tensor_copy(copy);
    copy_cells(copy, block->tensor_memory);
  }
  executor.progress.note_change();
}

void shift_down(WarpState& warp, const Step& step) {
  const std::span<Block* const> blocks = blocks_of_group(step, step.op.options<std::uint8_t>());
  const TensorAddress address = ops::tensor_address_at(step, 0);
  const TensorArea area = TensorArea::of_columns(address.column, kShiftedColumns);
  if (!judge_first_lane(step, {address.lane % kWarpSize}, 0, "the matrix") ||
      !judge_in_each(blocks, {nullptr, TensorUse::Shift, area, &step})) {
    return;
  }
  for (Block* block : blocks) ops::shift_rows(warp, step, *block, address.column);
}

Handler decode_tensor_copy(Decoder& decoder) {
  struct CopyShape {
    const char* name;
    const char* multicast;
    CopyForm form;
  };
  constexpr auto kShapes = std::to_array<CopyShape>({
      {"128x256b", nullptr, {.rows = 128, .columns = 8, .first_rows = {0, 32, 64, 96}}},
      {"128x128b", nullptr, {.rows = 128, .columns = 4, .first_rows = {0, 32, 64, 96}}},
      {"64x128b", "warpx2::02_13", {.rows = 64, .columns = 4, .first_rows = {0, 32, 0, 32}}},
      {"64x128b", "warpx2::01_23", {.rows = 64, .columns = 4, .first_rows = {0, 0, 32, 32}}},
      {"32x128b", "warpx4", {.rows = 32, .columns = 4, .first_rows = {0, 0, 0, 0}}},
      {"4x256b", nullptr, {.rows = 4, .columns = 8, .first_rows = {0, 1, 2, 3}}},
  });
  ops::Form form(decoder);
  const auto* shape = std::ranges::find_if(kShapes, [&](const CopyShape& some) {
    return decoder.instruction().has(some.name) &&
           (some.multicast == nullptr || form.take(some.multicast));
  });
  ops::require(shape != kShapes.end(), "its shape is unknown");
  form.take("cp");
  form.take(shape->name);
  CopyForm options = shape->form;
  options.cta_group = ops::take_cta_group(form);
  options.value_bits = 8;
  if (form.take("b8x16")) {
    options.value_bits = 4 + 2 * ops::required(form.take_one_of({"b4x16_p64", "b6x16_p32"}),
                                               "it has no source format");
  }
  form.finish();
  form.require_operands(2);
  ops::bind_tensor_address(form, 0);
  decoder.source(1, ptx::Type::B64);
  decoder.options(options);
  return ops::issue_by_each_thread<copy_to_tensor_memory>;
}

Handler decode_tensor_shift(Decoder& decoder) {
  ops::Form form(decoder);
  decoder.options(ops::take_cta_group(form));
  form.take("shift");
  form.take("down");
  form.finish();
  ops::bind_tensor_address(form, 0);
  return ops::issue_by_each_thread<shift_down>;
}

}  // namespace

void ops::shift_rows(WarpState& warp, const Step& step, Block& owner, std::uint32_t first_column) {
  Executor& executor = executor_of(warp);
  const TensorArea area = TensorArea::of_columns(first_column, kShiftedColumns);
  executor.listener.on_tensor_access({&owner, TensorUse::Shift, area, &step});
  executor.listener.on_tensor_shift(owner, first_column);
  for (std::uint32_t column = first_column; column < area.end_column(); ++column) {
    for (std::uint32_t lane = 0; lane < kTensorLanes; lane += kWarpSize) {
      std::uint32_t* cells = owner.tensor_memory.column(column) + lane;
      std::shift_left(cells, cells + kWarpSize, 1);
    }
  }
  executor.progress.note_change();
}

void add_tensor_copies(InstructionSet& set) {
  set["tcgen05.cp"] = decode_tensor_copy;
  set["tcgen05.shift"] = decode_tensor_shift;
}

}  // namespace tilefuzz::cpu
