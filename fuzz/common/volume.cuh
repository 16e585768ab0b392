// A view of up to three dimensions, and the boxes that TMA cuts it into.
#pragma once

#include <cstdint>
#include <tilefuzz/tilefuzz.cuh>

#include "matrix.cuh"
#include "shared_tile.cuh"

__host__ __device__ inline int3 operator+(int3 a, int3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

__host__ __device__ inline int3 operator-(int3 a, int3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

// x counts columns, y rows and z planes. The dimensions that a lower rank lacks have size 1.
template <class T>
struct Volume {
  // From a buffer of shape {planes, rows, cols}.
  template <class Element>
  Volume(const tilefuzz::Buffer<Element>& buffer)
      : data(buffer.data()),
        row_pitch(buffer.stride(1)),
        plane_pitch(buffer.stride(0)),
        size(make_int3(buffer.size(2), buffer.size(1), buffer.size(0))) {}

  Volume(const Matrix<T>& matrix)
      : data(matrix.data),
        row_pitch(matrix.pitch),
        plane_pitch(matrix.rows * matrix.pitch),
        size{matrix.cols, matrix.rows, 1} {}

  __device__ bool contains(int3 at) const {
    return at.x < size.x && at.y < size.y && at.z < size.z;
  }
  __device__ T& operator[](int3 at) const {
    return data[at.z * plane_pitch + at.y * row_pitch + at.x];
  }

  T* data;
  std::int64_t row_pitch;
  std::int64_t plane_pitch;
  int3 size;
};

template <class T>
struct Box {
  __host__ __device__ int rows() const { return size.y * size.z; }
  __host__ __device__ int elements() const { return size.x * rows(); }

  // With a swizzle, each row takes the whole span in shared memory, however short it is.
  __host__ __device__ TileLayout layout() const {
    return swizzle_bytes == 0 ? TileLayout::packed(size.x * sizeof(T))
                              : TileLayout::swizzled(swizzle_bytes);
  }
  int shared_bytes() const { return layout().size_bytes(rows()); }

  // One block for each box.
  dim3 grid_over(int3 extent) const {
    return dim3(ceil_div(extent.x, size.x), ceil_div(extent.y, size.y), ceil_div(extent.z, size.z));
  }
  __device__ int3 origin_of_block() const {
    return make_int3(blockIdx.x * size.x, blockIdx.y * size.y, blockIdx.z * size.z);
  }
  // Where element `index` of the box lies, from the box's origin.
  __device__ int3 position_of(int index) const {
    return {index % size.x, index / size.x % size.y, index / size.x / size.y};
  }

  int3 size;
  int swizzle_bytes;  // 0, 32, 64 or 128
};

// Any small box that a tensor map of this rank allows.
template <class T>
Box<T> draw_box(tilefuzz::Case& c, int rank) {
  constexpr int kChunk = kChunkBytes / sizeof(T);
  const int swizzle_bytes = c.choice("swizzle", {0, 32, 64, 128});
  const int widest = (swizzle_bytes == 0 ? 128 : swizzle_bytes) / sizeof(T);
  const int cols = c.size("box_cols", kChunk, widest, tilefuzz::multiple_of(kChunk));
  const int rows = rank >= 2 ? c.size("box_rows", 1, 16) : 1;
  const int planes = rank >= 3 ? c.size("box_planes", 1, 3) : 1;
  return {{cols, rows, planes}, swizzle_bytes};
}

// A tensor of up to a few boxes each way, with rows of at least `fewest_cols`.
inline int3 draw_extent(tilefuzz::Case& c, int rank, int3 box, int fewest_cols = 1) {
  const int cols = c.size("cols", fewest_cols, 2 * box.x + 3, tilefuzz::tile(box.x));
  const int rows = rank >= 2 ? c.size("rows", 1, 2 * box.y + 1, tilefuzz::tile(box.y)) : 1;
  const int planes = rank >= 3 ? c.size("planes", 1, box.z + 1) : 1;
  return {cols, rows, planes};
}
