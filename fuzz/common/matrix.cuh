// The views of global memory that the bundled kernels take as arguments.
#pragma once

#include <cstdint>
#include <tilefuzz/tilefuzz.cuh>

constexpr int kWarpSize = 32;

__host__ __device__ constexpr int ceil_div(int count, int step) {
  return (count + step - 1) / step;
}

// N elements that move in one access.
template <class T, int N>
struct alignas(N * sizeof(T)) Vector {
  T elements[N];
};

// Row-major, with rows `pitch` elements apart.
template <class T>
struct Matrix {
  // Implicit, so that a target can hand its buffers straight to a launcher.
  template <class Element>
  Matrix(const tilefuzz::Buffer<Element>& buffer)
      : data(buffer.data()), pitch(buffer.stride(0)), rows(buffer.size(0)), cols(buffer.size(1)) {}

  __device__ bool contains(int row, int col) const { return row < rows && col < cols; }
  __device__ T& operator()(int row, int col) const { return data[row * pitch + col]; }
  __device__ T value_or_zero(int row, int col) const {
    return contains(row, col) ? (*this)(row, col) : T{};
  }

  T* data;
  std::int64_t pitch;
  int rows;
  int cols;
};

// One block for each tile of the matrix: x counts along a row.
template <class T>
dim3 grid_of_tiles(const Matrix<T>& matrix, int tile_rows, int tile_cols) {
  return dim3(ceil_div(matrix.cols, tile_cols), ceil_div(matrix.rows, tile_rows));
}

// The grid of a persistent kernel: one block for each SM, unless there are fewer tiles than that.
inline int persistent_blocks(int tiles) {
  int device = 0;
  int sms = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
  return sms < tiles ? sms : tiles;
}
