// D = alpha * A * B + beta * C: the draws, the buffers and the reference of the CUTLASS GEMMs.
#pragma once

#include <string>
#include <tilefuzz/tilefuzz.cuh>
#include <vector>

#include "operands.cuh"

// An extent of whole vectors or, if NAME.ragged is drawn, of any size: can_implement has to decide.
inline int draw_extent(tilefuzz::Case& c, const std::string& name, int vector, int tile,
                       int highest) {
  const int step = c.flag((name + ".ragged").c_str()) ? 1 : vector;
  return c.size(name.c_str(), step, highest, tilefuzz::multiple_of(step), tilefuzz::tile(tile));
}

// Each line of each matrix is aligned to a vector.
template <class In, class Out, class LayoutA, class LayoutB, class LayoutD>
struct GemmProblem {
  GemmProblem(tilefuzz::Case& test, int batch, int m, int n, int k, int in_vector, int out_vector)
      : batch(batch),
        m(m),
        n(n),
        k(k),
        beta(test.choice("beta", {0.0F, -0.5F})),
        a(test.input<In>("a", stored_shape<LayoutA>(batch, m, k), tilefuzz::pitched(in_vector),
                         tilefuzz::align(in_vector * sizeof(In)))),
        b(test.input<In>("b", stored_shape<LayoutB>(batch, k, n), tilefuzz::pitched(in_vector),
                         tilefuzz::align(in_vector * sizeof(In)))),
        c(test.input<Out>("c", stored_shape<LayoutD>(batch, m, n), tilefuzz::pitched(out_vector),
                          tilefuzz::align(out_vector * sizeof(Out)))),
        d(test.output<Out>("d", c.shape(), tilefuzz::pitched(out_vector),
                           tilefuzz::align(out_vector * sizeof(Out)))) {}

  tilefuzz::Tensor<float> expected() const {
    tilefuzz::Tensor<float> result(d.shape());
    const tilefuzz::View<Out> old = c.host();
    for (int item = 0; item < batch; ++item) {
      const std::vector<float> sums = product(item);
      for (int i = 0; i < m * n; ++i) {
        element<LayoutD>(result, item, i / n, i % n) =
            kAlpha * sums[i] + beta * float(element<LayoutD>(old, item, i / n, i % n));
      }
    }
    return result;
  }

  // Row-major.
  std::vector<float> product(int item) const {
    const tilefuzz::View<In> left = a.host();
    const tilefuzz::View<In> right = b.host();
    std::vector<float> sums(m * n);
    std::vector<float> row_of_b(n);
    for (int i = 0; i < k; ++i) {
      for (int col = 0; col < n; ++col)
        row_of_b[col] = float(element<LayoutB>(right, item, i, col));
      for (int row = 0; row < m; ++row) {
        const float factor = float(element<LayoutA>(left, item, row, i));
        for (int col = 0; col < n; ++col) sums[row * n + col] += factor * row_of_b[col];
      }
    }
    return sums;
  }

  static constexpr float kAlpha = 0.5F;
  int batch;
  int m;
  int n;
  int k;
  float beta;
  tilefuzz::Buffer<In> a;
  tilefuzz::Buffer<In> b;
  tilefuzz::Buffer<Out> c;
  tilefuzz::Buffer<Out> d;
};

// Runs a device-level GEMM of CUTLASS 2 or 3, if it says that it can.
template <class Gemm>
void run_gemm(tilefuzz::Case& c, const typename Gemm::Arguments& arguments) {
  c.assume(Gemm::can_implement(arguments) == cutlass::Status::kSuccess, "can_implement");
  const std::int64_t bytes = Gemm::get_workspace_size(arguments);
  void* workspace = bytes > 0 ? c.scratch<std::uint8_t>("workspace", bytes).data() : nullptr;
  Gemm gemm;
  c.expect(gemm.initialize(arguments, workspace) == cutlass::Status::kSuccess, "initialized");
  c.expect(gemm.run() == cutlass::Status::kSuccess, "launched");
}
