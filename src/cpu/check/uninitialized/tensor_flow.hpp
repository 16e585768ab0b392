// Carries marks into, within and out of tensor memory, before an instruction runs.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/check/uninitialized/sources.hpp"
#include "cpu/events/per_block.hpp"
#include "cpu/events/tensor_product.hpp"

namespace tilefuzz::cpu {

// The marks of one block's tensor memory.
class TensorMarks {
 public:
  struct Cell {
    Mark mark = kClean;
    std::uint8_t bytes = 0;  // bit i: byte i has the mark
  };
  static constexpr std::uint8_t kAllBytes = 0xf;

  Cell at(TensorAddress cell) const {
    const LaneMask lanes = marked_[cell.column][cell.lane / kWarpSize];
    return (lanes >> cell.lane % kWarpSize & 1) != 0 ? cells_[index_of(cell)] : Cell{};
  }
  void set(TensorAddress cell, Cell value);
  bool is_clean(const TensorArea& area) const;
  void clear(const TensorArea& area);
  void mark_unwritten(const TensorArea& columns);

 private:
  static std::size_t index_of(TensorAddress cell) {
    return std::size_t{cell.column} * kTensorLanes + cell.lane;
  }

  std::vector<std::array<LaneMask, kQuarters>> marked_;  // by column
  std::vector<Cell> cells_;                              // only the marked ones count
};

class TensorFlow {
 public:
  explicit TensorFlow(Sources& sources) : sources_(sources) {}

  void on_turnover(const Block& owner, const TensorArea& columns) {
    blocks_.seat(owner).mark_unwritten(columns);
  }
  void on_rows(const TensorRows& rows);
  void on_copy(const TensorCopy& copy);
  void on_shift(const Block& owner, std::uint32_t first_column);
  void on_product(const TensorProduct& product);

 private:
  void load(const TensorRows& rows, const TensorMarks& marks);
  static void store(const TensorRows& rows, TensorMarks& marks);

  Sources& sources_;
  PerBlock<TensorMarks> blocks_;
};

// Whether any byte that holds elements of the matrix has a mark.
bool is_marked(const Block& owner, const SharedMatrix& matrix);
// The mark of one element of the chunk at this address, as the step reads it.
Mark read_element_mark(Sources& sources, const Step& step, const Block& owner,
                       const SharedMatrix& matrix, std::uint32_t address, std::uint32_t index);

}  // namespace tilefuzz::cpu
