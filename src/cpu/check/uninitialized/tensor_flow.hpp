// Carries marks into, within and out of tensor memory, before an instruction runs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "cpu/check/uninitialized/sources.hpp"
#include "cpu/events/per_block.hpp"
#include "cpu/events/shared_areas.hpp"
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

// Reads the marks of the matrices in shared memory.
class MatrixMarks {
 public:
  // A quick way to say that some bytes of a block's shared memory have no mark.
  using IsClean = std::function<bool(const Block& owner, const AreaRange& areas)>;

  MatrixMarks(Sources& sources, IsClean is_clean)
      : sources_(sources), is_clean_(std::move(is_clean)) {}

  // Whether any byte that holds elements has a mark.
  bool is_marked(const Block& owner, const SharedMatrix& matrix) const;
  // Of one element of the chunk at this address, as the step reads it.
  Mark read(const Step& step, const Block& owner, const SharedMatrix& matrix, std::uint32_t address,
            std::uint32_t index);

 private:
  Sources& sources_;
  IsClean is_clean_;
};

class TensorFlow {
 public:
  TensorFlow(Sources& sources, MatrixMarks::IsClean is_clean)
      : sources_(sources), matrices_(sources, std::move(is_clean)) {}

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
  MatrixMarks matrices_;
  PerBlock<TensorMarks> blocks_;
};

}  // namespace tilefuzz::cpu
