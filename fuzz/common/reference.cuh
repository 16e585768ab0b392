// What the kernels should compute, written plainly for the host.
#pragma once

#include <cstdint>
#include <tilefuzz/tilefuzz.cuh>

// Sums of a few hundred products of numbers up to 1 differ by less than this in any order.
constexpr double kSumTolerance = 1e-3;

// These take a tilefuzz::View or a tilefuzz::Tensor.

template <class Array>
tilefuzz::Tensor<float> as_floats(const Array& array) {
  tilefuzz::Tensor<float> floats(array.shape());
  for (std::int64_t i = 0, size = array.size(); i < size; ++i) floats[i] = float(array[i]);
  return floats;
}

template <template <class> class Array, class T>
tilefuzz::Tensor<T> transposed(const Array<T>& matrix) {
  tilefuzz::Tensor<T> result({matrix.size(1), matrix.size(0)});
  for (std::int64_t row = 0; row < matrix.size(0); ++row) {
    for (std::int64_t col = 0; col < matrix.size(1); ++col) result(col, row) = matrix(row, col);
  }
  return result;
}

// a (m x k) times b (k x n).
template <class A, class B>
tilefuzz::Tensor<float> product(const A& a, const B& b) {
  const std::int64_t n = b.size(1);
  const tilefuzz::Tensor<float> right = as_floats(b);
  tilefuzz::Tensor<float> result({a.size(0), n});
  for (std::int64_t row = 0; row < a.size(0); ++row) {
    for (std::int64_t k = 0; k < a.size(1); ++k) {
      const float left = float(a(row, k));
      for (std::int64_t col = 0; col < n; ++col) result[row * n + col] += left * right[k * n + col];
    }
  }
  return result;
}
