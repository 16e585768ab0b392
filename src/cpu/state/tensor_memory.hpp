// A block's tensor memory (PTX ISA 9.7.16.1): its cells, and who has allocated them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/code/op.hpp"
#include "cpu/memory/storage.hpp"
#include "cpu/state/activation.hpp"

namespace tilefuzz::cpu {

constexpr std::uint32_t kTensorColumns = 512;
constexpr std::uint32_t kQuarters = 4;  // of 32 lanes each; a warp reaches only one
constexpr std::uint32_t kTensorLanes = kQuarters * kWarpSize;
constexpr std::uint32_t kAllocationUnitColumns = 32;

// CuTe keeps a byte index in the top bits, which do not count.
struct TensorAddress {
  static TensorAddress of(std::uint32_t bits) { return {bits >> 16 & 0xff, bits & 0xffff}; }

  std::uint32_t lane = 0;
  std::uint32_t column = 0;
};

// The same columns of some lanes.
struct TensorArea {
  static TensorArea of_columns(std::uint32_t first, std::uint32_t count) {
    return {{kAllLanes, kAllLanes, kAllLanes, kAllLanes}, first, count};
  }
  std::uint32_t end_column() const { return first_column + columns; }

  std::array<LaneMask, kQuarters> lanes{};  // by quarter
  std::uint32_t first_column = 0;
  std::uint32_t columns = 0;
};

class TensorMemory {
 public:
  // The fate of kAllocationUnitColumns columns.
  struct Unit {
    bool is_live() const { return allocated_at != kNoStack && freed_at == kNoStack; }

    StackId allocated_at = kNoStack;
    StackId freed_at = kNoStack;
    std::uint8_t warp = 0;  // that allocated it
    bool starts_allocation = false;
  };

  // A warp that has come to an alloc or a dealloc of a pair.
  struct Meeting {
    bool frees = false;
    std::uint32_t first_column = 0;
    std::uint32_t columns = 0;
    std::uint8_t warp = 0;
    StackId stack = kNoStack;
    bool is_done = false;  // the peer has come, and has done the work for both
  };

  void reset() {
    if (cta_group == 0) return;
    units = {};
    cta_group = last_allocation_columns = 0;
    relinquished_at = kNoStack;
    meeting.reset();
    has_uncommitted_work = false;
  }

  // The cells of a column lie side by side, as the lanes of a register do.
  std::uint32_t* column(std::uint32_t index) { return cells_ + std::size_t{index} * kTensorLanes; }
  const std::uint32_t* column(std::uint32_t index) const {
    return cells_ + std::size_t{index} * kTensorLanes;
  }

  const Unit& unit_at(std::uint32_t column) const { return units[column / kAllocationUnitColumns]; }
  bool are_free(std::uint32_t first_column, std::uint32_t columns) const;
  // The first of these columns that is not allocated.
  std::optional<std::uint32_t> first_gap(std::uint32_t first_column, std::uint32_t columns) const;
  // Neighbours that one instruction has allocated make one area.
  std::vector<TensorArea> allocations() const;
  void allocate(std::uint32_t first_column, std::uint32_t columns, StackId stack, int warp);
  void free(std::uint32_t first_column, std::uint32_t columns, StackId stack);

  std::array<Unit, kTensorColumns / kAllocationUnitColumns> units{};
  std::uint32_t cta_group = 0;  // 0 until an instruction names one
  std::uint32_t last_allocation_columns = 0;
  StackId relinquished_at = kNoStack;
  std::optional<Meeting> meeting;
  bool has_uncommitted_work = false;

 private:
  Storage storage_;
  std::uint32_t* cells_ = nullptr;
};

}  // namespace tilefuzz::cpu
