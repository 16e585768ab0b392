// Loads, stores and reduces through seeded im2col maps of every rank, and prints a digest of what
// each leaves. test_im2col_copies.py compares them with an H200's.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

constexpr int kTileWords = 2048;
constexpr int kCases = 300;

enum class Action { Load, Store, Reduce };

struct Copy {
  Action action;
  int rank;
  int at[5];
  unsigned short offsets[3];
  unsigned bytes;
};

struct Tensor {
  cuuint64_t dimensions[5];
  cuuint32_t steps[5];
  int lower[3];
  int upper[3];
  unsigned channels;
  unsigned pixels;
  CUtensorMapSwizzle swizzle;
};

#define OPERANDS                                                                             \
  "r"(tile), "l"(map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), "r"(c.at[3]), \
      "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]), "h"(c.offsets[2])
#define ISSUE(dim, at, offsets)                                                                  \
  if (c.action == Action::Load) {                                                                \
    asm volatile("cp.async.bulk.prefetch.tensor." dim ".L2.global.im2col [%1, " at "], " offsets \
                 "; cp.async.bulk.tensor." dim                                                   \
                 ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], [%1, " at    \
                 "], [%2], " offsets ";" ::OPERANDS                                              \
                 : "memory");                                                                    \
  } else if (c.action == Action::Store) {                                                        \
    asm volatile("cp.async.bulk.tensor." dim                                                     \
                 ".global.shared::cta.im2col_no_offs.bulk_group"                                 \
                 " [%1, " at "], [%0];" ::OPERANDS                                               \
                 : "memory");                                                                    \
  } else {                                                                                       \
    asm volatile("cp.reduce.async.bulk.tensor." dim                                              \
                 ".global.shared::cta.add.im2col_no_offs.bulk_group [%1, " at                    \
                 "], [%0];" ::OPERANDS                                                           \
                 : "memory");                                                                    \
  }

// NOLINTBEGIN(bugprone-branch-clone): the check does not read the text of an asm statement.
__device__ void issue(const Copy& c, const CUtensorMap* map, unsigned tile, unsigned barrier) {
  if (c.rank == 3) {
    ISSUE("3d", "{%3, %4, %5}", "{%8}")
  } else if (c.rank == 4) {
    ISSUE("4d", "{%3, %4, %5, %6}", "{%8, %9}")
  } else {
    ISSUE("5d", "{%3, %4, %5, %6, %7}", "{%8, %9, %10}")
  }
}

// NOLINTEND(bugprone-branch-clone)

// A load that brings other bytes than expected leaves the output as it was.
__global__ void run_copy(const __grid_constant__ CUtensorMap map, Copy copy, unsigned* out) {
  __shared__ alignas(1024) unsigned tile[kTileWords];
  __shared__ std::uint64_t full;
  const unsigned barrier = __cvta_generic_to_shared(&full);
  for (int i = threadIdx.x; i < kTileWords; i += blockDim.x) tile[i] = 1000000 + i;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier));
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  unsigned has_landed = 0;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"(copy.action == Action::Load ? copy.bytes : 0));
    issue(copy, &map, __cvta_generic_to_shared(tile), barrier);
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
    for (int tries = 0; tries < 100000 && has_landed == 0; ++tries) {
      asm volatile(
          "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
          : "=r"(has_landed)
          : "r"(barrier)
          : "memory");
    }
  }
  if (__syncthreads_or(has_landed) == 0) return;
  for (int i = threadIdx.x; i < kTileWords; i += blockDim.x) out[i] = tile[i];
}

// Gives the tile after a load, and otherwise the tensor. It is empty if a call fails.
std::vector<unsigned> result_of(const Tensor& tensor, Copy copy) {
  cuuint64_t strides_bytes[5];
  std::size_t words = 1;
  for (int d = 0; d < copy.rank; ++d) strides_bytes[d] = (words *= tensor.dimensions[d]) * 4;
  std::vector<unsigned> values(words + kTileWords);
  std::iota(values.begin(), values.end(), 1);
  unsigned* memory = nullptr;
  cudaMalloc(&memory, values.size() * 4);
  cudaMemcpy(memory, values.data(), values.size() * 4, cudaMemcpyHostToDevice);
  CUtensorMap map;
  if (cuTensorMapEncodeIm2col(
          &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, copy.rank, memory, tensor.dimensions, strides_bytes,
          tensor.lower, tensor.upper, tensor.channels, tensor.pixels, tensor.steps,
          CU_TENSOR_MAP_INTERLEAVE_NONE, tensor.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    return {};
  }
  // Drivers up to 13.1 set a bit that is wrong for a small tensor.
  reinterpret_cast<std::uint64_t*>(&map)[1] &= ~(std::uint64_t{1} << 21);
  copy.bytes = tensor.channels * tensor.pixels * 4;
  run_copy<<<1, 128>>>(map, copy, memory + words);
  if (cudaMemcpy(values.data(), memory, values.size() * 4, cudaMemcpyDeviceToHost) != cudaSuccess) {
    return {};
  }
  cudaFree(memory);
  if (copy.action == Action::Load) return {values.begin() + words, values.end()};
  return {values.begin(), values.begin() + words};
}

void draw_case(int number, Tensor& tensor, Copy& copy) {
  std::minstd_rand random(number + 1);
  random.discard(8);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  copy = {number % 5 < 3 ? Action::Load : number % 5 == 3 ? Action::Store : Action::Reduce};
  copy.rank = 3 + number % 3;
  const bool loads = copy.action == Action::Load;
  const int image = copy.rank - 1;
  tensor = {.steps = {1, 1, 1, 1, 1}};
  tensor.swizzle = static_cast<CUtensorMapSwizzle>(between(0, 3));
  tensor.channels = tensor.swizzle == 0 ? 4 * between(1, 3) : 4 << tensor.swizzle;
  tensor.pixels = between(1, 64);
  tensor.dimensions[0] = 4 * between(1, 9);
  copy.at[0] = 4 * between(loads ? -1 : 0, 2);
  for (int d = 1; d < image; ++d) {
    const int size = tensor.dimensions[d] = between(3, 7);
    tensor.steps[d] = between(0, 1) == 0 ? 1 : between(2, 3);
    tensor.lower[d - 1] = between(loads ? -2 : 0, 1);
    tensor.upper[d - 1] = between(-1, loads ? 2 : 0);
    copy.at[d] = between(tensor.lower[d - 1], size - 1 + tensor.upper[d - 1]);
    copy.offsets[d - 1] = loads ? between(0, 2) : 0;
  }
  tensor.dimensions[image] = between(1, 5);
  tensor.steps[image] = number % 7 == 0 ? 2 : 1;
  copy.at[image] = between(loads ? -1 : 0, 1);
}

int main() {
  for (int number = 0; number < kCases; ++number) {
    Tensor tensor;
    Copy copy;
    draw_case(number, tensor, copy);
    const std::vector<unsigned> result = result_of(tensor, copy);
    if (result.empty()) return 1;
    std::uint32_t digest = 0;
    for (const unsigned word : result) digest = (digest ^ word) * 16777619 + 1;
    std::printf("%08x%c", digest, number % 10 == 9 ? '\n' : ' ');
  }
  return 0;
}
