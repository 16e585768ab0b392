// The textbook forms of a copy, a transpose and a tiled product.
#include "timing.cuh"

constexpr int kTile = 32;
constexpr int kRowsAtOnce = 8;

__global__ void copy(const float4* from, float4* to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}

__global__ void transpose(const float* from, float* to, int n) {
  __shared__ float tile[kTile][kTile + 1];
  const int x = threadIdx.x;
  const int row0 = blockIdx.y * kTile;
  const int col0 = blockIdx.x * kTile;
#pragma unroll
  for (int i = 0; i < kTile; i += kRowsAtOnce) {
    tile[threadIdx.y + i][x] = from[(row0 + threadIdx.y + i) * n + col0 + x];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kTile; i += kRowsAtOnce) {
    to[(col0 + threadIdx.y + i) * n + row0 + x] = tile[x][threadIdx.y + i];
  }
}

__global__ void sgemm(const float* a, const float* b, float* d, int n) {
  __shared__ float tile_a[kTile][kTile];
  __shared__ float tile_b[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += kTile) {
    tile_a[y][x] = a[row * n + k0 + x];
    tile_b[y][x] = b[(k0 + y) * n + col];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kTile; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  d[row * n + col] = sum;
}

int main() {
  constexpr int kSide = 8192 / kShrink;
  constexpr int kCount = kSide * kSide;
  constexpr int kProductSide = 2048 / kShrink;
  const float* from = random_values<float>(kCount);
  float* to = allocate<float>(kCount);
  measure("copy", to + kCount, [&] {
    copy<<<kCount / 4 / 256, 256>>>(reinterpret_cast<const float4*>(from),
                                    reinterpret_cast<float4*>(to), kCount / 4);
  });
  measure("transpose", to + kCount, [&] {
    transpose<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kRowsAtOnce)>>>(from, to, kSide);
  });
  measure("SIMT GEMM", to + kProductSide * kProductSide, [&] {
    constexpr int kTiles = kProductSide / kTile;
    sgemm<<<dim3(kTiles, kTiles), dim3(kTile, kTile)>>>(from, from + kCount / 2, to, kProductSide);
  });
}
