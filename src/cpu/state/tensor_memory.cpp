#include "cpu/state/tensor_memory.hpp"

#include <algorithm>
#include <span>

namespace tilefuzz::cpu {
namespace {

template <typename Units>
auto units_of(Units& units, std::uint32_t first_column, std::uint32_t columns) {
  return std::span(units).subspan(first_column / kAllocationUnitColumns,
                                  columns / kAllocationUnitColumns);
}

}  // namespace

bool TensorMemory::are_free(std::uint32_t first_column, std::uint32_t columns) const {
  return std::ranges::none_of(units_of(units, first_column, columns), &Unit::is_live);
}

std::optional<std::uint32_t> TensorMemory::first_gap(std::uint32_t first_column,
                                                     std::uint32_t columns) const {
  for (std::uint32_t at = first_column; at < first_column + columns;
       at += kAllocationUnitColumns - at % kAllocationUnitColumns) {
    if (at >= kTensorColumns || !unit_at(at).is_live()) return at;
  }
  return std::nullopt;
}

std::vector<TensorArea> TensorMemory::allocations() const {
  std::vector<TensorArea> areas;
  for (std::uint32_t at = 0; at < kTensorColumns; at += kAllocationUnitColumns) {
    if (!unit_at(at).is_live()) continue;
    if (areas.empty() || areas.back().end_column() != at ||
        unit_at(at - 1).allocated_at != unit_at(at).allocated_at) {
      areas.push_back(TensorArea::of_columns(at, 0));
    }
    areas.back().columns += kAllocationUnitColumns;
  }
  return areas;
}

// Zeroes keep a run the same whatever ran before it.
void TensorMemory::allocate(std::uint32_t first_column, std::uint32_t columns, StackId stack,
                            int warp) {
  cells_ = reinterpret_cast<std::uint32_t*>(
      storage_.reserve(sizeof(std::uint32_t) * kTensorColumns * kTensorLanes));
  std::fill(column(first_column), column(first_column + columns), 0);
  std::ranges::fill(units_of(units, first_column, columns),
                    Unit{stack, kNoStack, static_cast<std::uint8_t>(warp)});
  units[first_column / kAllocationUnitColumns].starts_allocation = true;
  last_allocation_columns = columns;
}

void TensorMemory::free(std::uint32_t first_column, std::uint32_t columns, StackId stack) {
  for (Unit& unit : units_of(units, first_column, columns)) unit.freed_at = stack;
}

}  // namespace tilefuzz::cpu
