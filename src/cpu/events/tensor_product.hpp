// One block's part of a tcgen05.mma: where each of its operands lies, and the values of its factors
// (PTX ISA 9.7.16.10).
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>

#include "cpu/events/tensor_work.hpp"

namespace tilefuzz::cpu {

enum class TensorElement : std::uint8_t { F16, Bf16, Tf32, E4m3, E5m2, E2m3, E3m2, E2m1, U8, S8 };

constexpr bool has_nan(TensorElement element) { return element <= TensorElement::E5m2; }

// Which element of D each cell holds. A and the metadata use the same lanes.
struct ProductLayout {
  std::uint32_t rows = 0;  // of one block
  std::uint32_t n = 0;
  std::uint32_t parts = 1;     // of N, which lie in different quarters
  LaneMask lanes = kAllLanes;  // of each quarter

  std::uint32_t columns() const { return n / parts; }
  std::uint32_t first_n_of(std::uint32_t quarter) const {
    return quarter * parts / kQuarters * columns();
  }
  std::uint32_t row_of(std::uint32_t lane) const {
    if (lanes == kAllLanes) return lane % rows;
    return lane / kWarpSize * kHalfQuarterLanes + lane % kHalfQuarterLanes;
  }
  TensorArea area(std::uint32_t first_column, std::uint32_t count) const {
    return {{lanes, lanes, lanes, lanes}, first_column, count};
  }
};

struct TensorByte {
  TensorAddress cell;
  std::uint32_t index;
};

// The scales of one factor. Each quarter reads a copy of its own.
struct ScaleLayout {
  // `row` is one of A, or counts the quarter's columns of D.
  TensorByte byte_of(std::uint32_t quarter, std::uint32_t row, std::uint32_t block) const {
    const std::uint32_t byte = first_byte + block;
    return {{quarter * kWarpSize + row % kWarpSize,
             first_column + row / kWarpSize + byte / kCellBytes * overflow_columns},
            byte % kCellBytes};
  }

  std::uint32_t first_column = 0;
  std::uint32_t first_byte = 0;
  std::uint32_t overflow_columns = 0;  // to the bytes that a cell has no room for
};

// Each four bits of metadata say where two stored units of A belong among four.
struct MetadataLayout {
  // The byte that has this group of four bits, in its lower half if `group` is even.
  TensorByte byte_of(std::uint32_t lane, std::uint32_t group) const {
    if (unit_bits == 8) return {{lane, first_column + group / 8}, group / 2 % kCellBytes};
    // Rows that are eight apart share two cells.
    return {{lane / 16 * 16 + lane % 8 + group / 4 * 8, first_column},
            lane / 8 % 2 * 2 + group / 2 % 2};
  }
  std::uint32_t groups() const { return unit_bits == 8 ? 16 : 8; }
  std::uint32_t columns() const { return unit_bits == 8 ? 2 : 1; }

  std::uint32_t first_column = 0;
  std::uint32_t unit_bits = 8;
};

// The elements of A by lane, or those of B by column. A sparse A has its zeros here.
struct TensorFactor {
  static constexpr std::uint32_t kMaxDepth = 128;
  static constexpr std::uint32_t kMaxScales = 6;
  using Line = std::array<float, SharedMatrix::kMaxRows>;
  using Depths = std::bitset<kMaxDepth>;

  std::array<Line, kMaxDepth> values;  // by K
  std::array<Line, kMaxScales> scales;
  std::array<Depths, kTensorLanes> present;  // of a sparse A
  TensorElement element;
};

struct TensorProduct : Step {
  const Block& owner;
  ProductLayout layout;
  std::uint32_t depth;  // K, with the zeros of a sparse A
  TensorArea d;         // less the lanes that are disabled
  bool accumulates;

  const SharedMatrix* a_in_shared;  // or else it lies in `a_area`
  TensorArea a_area;
  ElementPacking a_packing;
  // Each of these blocks gives an equal share of B's columns, after `b_skipped_rows`.
  std::span<Block* const> b_owners;
  const SharedMatrix& b_in_shared;
  std::uint32_t b_skipped_rows;
  std::bitset<SharedMatrix::kMaxRows> b_masked;  // by column: it counts as zeros

  std::optional<MetadataLayout> metadata;
  std::uint32_t scale_count;  // along K; 0 without block scaling
  ScaleLayout a_scales;
  ScaleLayout b_scales;

  const TensorFactor& a;
  const TensorFactor& b;
};

}  // namespace tilefuzz::cpu
