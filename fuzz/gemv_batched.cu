// A batch of matrix-vector products, each with the matrix that an index picks from a pool.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/reference.cuh"
#include "common/volume.cuh"

namespace tf = tilefuzz;

// Adds up a value over each group of LANES neighbours. The whole warp must call it.
template <int LANES>
__device__ float sum_over_group(float value) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

// y[item] = pool[picks[item]] * x[item], with LANES lanes on each row of the matrix.
template <class T, int VEC, int LANES>
__global__ void gathered_gemv(Volume<const T> pool, const int* picks, Matrix<const T> x,
                              Matrix<float> y) {
  extern __shared__ float vector[];
  const int item = blockIdx.y;
  for (int k = threadIdx.x; k < x.cols; k += blockDim.x) vector[k] = float(x(item, k));
  __syncthreads();

  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES;
  const int member = threadIdx.x % LANES;
  float sum = 0;
  if (row < y.cols) {
    const T* weights = &pool[{0, row, picks[item]}];
#pragma unroll 1
    for (int k = member * VEC; k < x.cols; k += LANES * VEC) {
      const Vector<T, VEC> piece = *reinterpret_cast<const Vector<T, VEC>*>(weights + k);
#pragma unroll
      for (int i = 0; i < VEC; ++i) sum += float(piece.elements[i]) * vector[k + i];
    }
  }
  sum = sum_over_group<LANES>(sum);
  if (row < y.cols && member == 0) y(item, row) = sum;
}

// The rows of the pool must be whole, aligned vectors.
template <class T, int VEC, int LANES>
void gemv_batched(Volume<const T> pool, const int* picks, Matrix<const T> x, Matrix<float> y,
                  int warps) {
  const int threads = warps * kWarpSize;
  gathered_gemv<T, VEC, LANES>
      <<<grid_of_tiles(y, 1, threads / LANES), threads, x.cols * sizeof(float)>>>(pool, picks, x,
                                                                                  y);
}

template <class T>
tf::Tensor<float> gathered_products(const tf::View<T>& pool, const tf::View<int>& picks,
                                    const tf::View<T>& x) {
  tf::Tensor<float> y({x.size(0), pool.size(1)});
  for (int item = 0; item < y.size(0); ++item) {
    for (int row = 0; row < y.size(1); ++row) {
      for (int k = 0; k < x.size(1); ++k) {
        y(item, row) += float(pool(picks[item], row, k)) * float(x(item, k));
      }
    }
  }
  return y;
}

TILEFUZZ_TARGET(gemv_batched, TILEFUZZ_TYPES(T, half, float), TILEFUZZ_VALUES(VEC, 1, 2, 4, 8),
                TILEFUZZ_VALUES(LANES, 4, 32), TILEFUZZ_WHERE(VEC * sizeof(T) <= 16))(tf::Case& c) {
  const int warps = c.size("warps", 1, 8);
  const int block_rows = warps * kWarpSize / LANES;
  const int matrices = c.size("matrices", 1, 3);
  const int batch = c.size("batch", 1, 4);
  const int m = c.size("m", 1, 2 * block_rows + 1, tf::tile(block_rows));
  const int k = c.size("k", VEC, (LANES + 8) * VEC, tf::multiple_of(VEC), tf::tile(LANES * VEC));
  auto pool = c.input<T>("pool", {matrices, m, k}, tf::pitched(VEC), tf::align(VEC * sizeof(T)));
  auto picks = c.input<int>("picks", batch, tf::indices(matrices));
  auto x = c.input<T>("x", {batch, k}, tf::pitched(), tf::align(sizeof(T)));
  auto y = c.output<float>("y", {batch, m}, tf::pitched());
  gemv_batched<T, VEC, LANES>(pool, picks.data(), x, y, warps);
  c.expect_close(y, gathered_products(pool.host(), picks.host(), x.host()),
                 tf::atol(kSumTolerance));
}
