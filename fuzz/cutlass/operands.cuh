// Batches of row-major and column-major matrices, as CUTLASS takes them and as buffers hold them.
#pragma once

#include <cutlass/layout/matrix.h>
#include <cutlass/numeric_types.h>

#include <cstdint>
#include <cute/tensor.hpp>
#include <tilefuzz/tilefuzz.cuh>
#include <type_traits>

using cutlass::bfloat16_t;
using cutlass::float_e4m3_t;
using cutlass::half_t;
using cutlass::tfloat32_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class Layout>
constexpr bool kIsRowMajor = std::is_same_v<Layout, RowMajor>;

// The number of elements in the widest access, of 16 bytes.
template <class T>
constexpr int kFullVector = 16 / sizeof(T);

// A buffer is row-major, so it holds a column-major matrix transposed.
template <class Layout>
tilefuzz::Shape stored_shape(int batch, int rows, int cols) {
  return kIsRowMajor<Layout> ? tilefuzz::Shape(batch, rows, cols)
                             : tilefuzz::Shape(batch, cols, rows);
}

template <class Layout, class Array>
auto& element(Array& stored, int item, int row, int col) {
  return kIsRowMajor<Layout> ? stored(item, row, col) : stored(item, col, row);
}

// CuTe's strides for the rows, the columns and the batch.
template <class Layout, class T>
auto strides_of(const tilefuzz::Buffer<T>& buffer) {
  if constexpr (kIsRowMajor<Layout>) {
    return cute::make_stride(buffer.stride(1), cute::_1{}, buffer.stride(0));
  } else {
    return cute::make_stride(cute::_1{}, buffer.stride(1), buffer.stride(0));
  }
}

// The buffer as a CuTe tensor of rows, columns and batch.
template <class Layout, class T>
auto tensor_of(const tilefuzz::Buffer<T>& buffer) {
  const int rows = buffer.size(kIsRowMajor<Layout> ? 1 : 2);
  const int cols = buffer.size(kIsRowMajor<Layout> ? 2 : 1);
  const int batch = buffer.size(0);
  return cute::make_tensor(cute::make_gmem_ptr(buffer.data()), cute::make_shape(rows, cols, batch),
                           strides_of<Layout>(buffer));
}
