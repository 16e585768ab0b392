// A shared tile cut into the matrices of ldmatrix and stmatrix, numbered in row-major order.
#pragma once

#include <cstdint>
#include <tilefuzz/tilefuzz.cuh>

#include "mma.cuh"
#include "shared_tile.cuh"

struct Position {
  int row;
  int col;
};

template <class T>
struct MatrixTiling {
  static constexpr int kMatrixCols = kChunkBytes / sizeof(T);
  static constexpr int kPerRegister = sizeof(std::uint32_t) / sizeof(T);

  int shared_bytes() const { return layout.size_bytes(rows); }
  __device__ int matrices() const { return rows / kMatrixRows * (cols / kMatrixCols); }
  __device__ Position corner_of(int matrix) const {
    const int across = cols / kMatrixCols;
    return {matrix / across * kMatrixRows, matrix % across * kMatrixCols};
  }

  // The row that this lane names when `count` matrices move, from `first` on. Spare lanes repeat
  // the rows of the others, because sm_75 wants all 32 addresses to be valid.
  __device__ Position row_of_lane(int first, int count) const {
    const int lane = threadIdx.x % kWarpSize;
    const Position corner = corner_of(first + lane / kMatrixRows % count);
    return {corner.row + lane % kMatrixRows, corner.col};
  }

  // Where the first element of this lane's register belongs, in a matrix whose corner is given.
  __device__ static Position register_of_lane(int corner_row, int corner_col) {
    const int lane = threadIdx.x % kWarpSize;
    return {corner_row + lane / 4, corner_col + lane % 4 * kPerRegister};
  }

  int rows;
  int cols;
  TileLayout layout;
};

// A padded or swizzled tile whose matrices come in whole groups of `count`.
template <class T>
MatrixTiling<T> draw_tiling(tilefuzz::Case& c, int count) {
  const int row_bytes = c.choice("row_bytes", {16, 32, 64, 128});
  const int across = row_bytes / kChunkBytes;
  const int step = kMatrixRows * ceil_div(count, across);
  const int rows = c.size("tile_rows", step, 64, tilefuzz::multiple_of(step));
  const TileLayout layout =
      c.flag("swizzled") ? TileLayout::swizzled(row_bytes) : TileLayout::padded(row_bytes);
  return {rows, row_bytes / int(sizeof(T)), layout};
}
