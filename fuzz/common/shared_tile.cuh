// Tiles in shared memory: packed, padded or swizzled.
#pragma once

#include <cstdint>

#include "matrix.cuh"

// The unit of ldmatrix rows, of swizzles and of TMA strides.
constexpr int kChunkBytes = 16;

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

struct TileLayout {
  __host__ __device__ static constexpr TileLayout packed(int row_bytes) { return {row_bytes, 0}; }
  __host__ __device__ static constexpr TileLayout padded(int row_bytes) {
    return {row_bytes + kChunkBytes, 0};
  }
  // The pattern of TMA and wgmma, for rows of 32, 64 or 128 bytes: bits 7 and up of an offset
  // permute the chunks of its row. The hardware agrees if the tile is aligned to eight rows.
  __host__ __device__ static constexpr TileLayout swizzled(int row_bytes) {
    return {row_bytes, row_bytes - kChunkBytes};
  }

  __host__ __device__ constexpr int size_bytes(int rows) const { return rows * pitch_bytes; }
  __device__ int offset_bytes(int row, int byte) const {
    const int offset = row * pitch_bytes + byte;
    return offset ^ ((offset >> 3) & swizzle_mask);
  }

  int pitch_bytes;
  int swizzle_mask;
};

template <class T>
struct SharedTile {
  __device__ T& operator()(int row, int col) const {
    return *reinterpret_cast<T*>(base + layout.offset_bytes(row, col * sizeof(T)));
  }

  // The whole block fills the tile from (row0, col0) on, with zeros beyond the matrix.
  __device__ void load(const Matrix<const T>& from, int row0, int col0) const {
    for (int i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      (*this)(i / cols, i % cols) = from.value_or_zero(row0 + i / cols, col0 + i % cols);
    }
  }

  // The whole block writes the tile to (row0, col0) on, as far as the matrix reaches.
  __device__ void store(const Matrix<T>& to, int row0, int col0) const {
    for (int i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      const int row = i / cols;
      const int col = i % cols;
      if (to.contains(row0 + row, col0 + col)) to(row0 + row, col0 + col) = (*this)(row, col);
    }
  }

  std::uint8_t* base;
  int rows;
  int cols;
  TileLayout layout;
};
