// What the instructions of tcgen05 do to tensor memory, apart from products: which cells they use,
// and which data goes where.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/events/shared_matrix.hpp"
#include "cpu/events/transfer.hpp"

namespace tilefuzz::cpu {

constexpr std::uint32_t kCellBytes = 4;
// Some shapes take only half of each quarter, from lane 0 or from this one.
constexpr std::uint32_t kHalfQuarterLanes = kWarpSize / 2;
constexpr LaneMask kLowerHalfQuarter = 0xffff;
// tcgen05.shift moves each lane's cells in this many columns to the lane before, within a quarter.
constexpr std::uint32_t kShiftedColumns = 8;

// The order matters: reads come before writes, and the uses of cells before Allocation and Free.
enum class TensorUse : std::uint8_t {
  Load,
  Operand,  // of a product: A, the metadata or the scales
  Store,
  Accumulator,
  Copy,
  Shift,
  Allocation,
  Free,
};

constexpr bool writes(TensorUse use) { return use > TensorUse::Operand; }

// The cells of a tcgen05.ld or st (PTX ISA 9.7.16.2.3.1).
struct TensorRows : Step {
  enum class Shape : std::uint8_t { S32x32b, S16x64b, S16x128b, S16x256b, S16x32bx2 };

  // If it packs, this cell and the one in the next column each hold a half of the register.
  TensorAddress cell_of(std::uint32_t thread, std::uint32_t index) const {
    const auto at = [&](std::uint32_t lane, std::uint32_t column) {
      return TensorAddress{first.lane + lane, first.column + column * cells_per_register()};
    };
    switch (shape) {
      case Shape::S32x32b:
        return at(thread, index);
      case Shape::S16x64b:
        return at(thread / 4 + 8 * (thread % 2), thread / 2 % 2 + 2 * index);
      case Shape::S16x128b:
        return at(thread / 4 + 8 * (index % 2), thread % 4 + 4 * (index / 2));
      case Shape::S16x256b:
        return at(thread / 4 + 8 * (index / 2 % 2), 2 * (thread % 4) + index % 2 + 8 * (index / 4));
      default:
        const TensorAddress cell = at(thread % kHalfQuarterLanes, index);
        return {cell.lane, cell.column + thread / kHalfQuarterLanes * second_half_columns};
    }
  }
  std::uint32_t cells_per_register() const { return packs ? 2 : 1; }
  // What the cell of this half of a register is to hold.
  std::uint32_t stored_part(std::uint32_t value, std::uint32_t half) const {
    return packs ? value >> 16 * half & 0xffff : value;
  }

  Shape shape;
  TensorAddress first;
  bool packs;
  std::uint32_t second_half_columns;  // of S16x32bx2
  std::span<const Slot> registers;
  std::span<const TensorArea> areas;
};

struct TensorAccess {
  const Block* owner;
  TensorUse use;
  TensorArea area;
  const Step* step;
  const TensorRows* rows = nullptr;  // of a load or a store
};

// One block's part of a tcgen05.cp. Each element of the source becomes one byte.
struct TensorCopy : Step {
  // Calls `visit(lane)` for the lanes that get this row of the source.
  template <typename Visit>
  void for_each_lane_of(std::uint32_t row, const Visit& visit) const {
    for (std::uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
      const std::uint32_t offset = row - first_rows[quarter];
      if (offset < rows_per_quarter) visit(quarter * kWarpSize + first_lane + offset);
    }
  }

  const Block& owner;
  const SharedMatrix& source;
  const TensorArea& area;
  std::array<std::uint32_t, kQuarters> first_rows;
  std::uint32_t rows_per_quarter;
  std::uint32_t first_lane;  // within each quarter
};

}  // namespace tilefuzz::cpu
