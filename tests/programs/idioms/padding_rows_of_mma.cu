// Correct: the same for mma.sync, with five rows of A and three columns of B in a 16x8 product.
#include "instructions.cuh"

__global__ void multiply(int* out, int rows, int cols) {
  __shared__ __align__(16) int a[16][4], b[8][4];
  fill_with_ones(a[0], rows * 4);
  fill_with_ones(b[0], cols * 4);
  const int2 from_a = ldmatrix_x2(a[threadIdx.x % 16]);
  const int from_b = ldmatrix_x1(b[threadIdx.x % 8]);
  float d[4] = {};
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(from_a.x), "r"(from_a.y), "r"(from_b));
  for (int i = 0; i < 4; ++i) {
    const int row = threadIdx.x / 4 + i / 2 * 8;
    const int col = threadIdx.x % 4 * 2 + i % 2;
    if (row < rows && col < cols) out[row * cols + col] = d[i];
  }
}

int main() {
  int* out = zeros(15);
  multiply<<<1, 32>>>(out, 5, 3);
  return verdict(out, 15, [](int) { return 8; });
}
