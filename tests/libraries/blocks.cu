#include <algorithm>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>
#include <numeric>

#include "library.cuh"

constexpr int kThreads = 128;
constexpr int kItems = 3;

struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};

// The items past `n` are never given a value.
__global__ void sort_and_scan(const int* in, int* sorted, int* sums, int n) {
  using Load = cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockMergeSort<int, kThreads, kItems>;
  using Scan = cub::BlockScan<int, kThreads>;
  using Store = cub::BlockStore<int, kThreads, kItems, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } scratch;
  int items[kItems];
  Load(scratch.load).Load(in, items, n);
  __syncthreads();
  Sort(scratch.sort).Sort(items, Less{}, n, INT_MAX);
  __syncthreads();
  int running[kItems];
  Scan(scratch.scan).InclusiveSum(items, running);
  __syncthreads();
  Store(scratch.store).Store(sorted, items, n);
  __syncthreads();
  Store(scratch.store).Store(sums, running, n);
}

// The thread that holds both items and padding gets its prefix by a subtraction.
__global__ void scan_ragged_tile(const int* in, int* sums, int n) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage scratch;
  int items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, in, items, n);
  Scan(scratch).InclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, sums, items, n);
}

__global__ void total(const int* in, int* out, int n) {
  using Reduce = cub::BlockReduce<int, kThreads - 5>;
  __shared__ Reduce::TempStorage scratch;
  int value;
  if (threadIdx.x < n) value = in[threadIdx.x];
  const int sum = Reduce(scratch).Sum(value, n);
  if (threadIdx.x == 0) *out = sum;
}

__global__ void totals_of_eight(const int* in, int* out) {
  using Reduce = cub::WarpReduce<int, 8>;
  __shared__ Reduce::TempStorage scratch[4];
  const int sum = Reduce(scratch[threadIdx.x / 8]).Sum(in[0]);
  if (threadIdx.x % 8 == 0) out[threadIdx.x / 8] = sum;
}

// Such an atomic is a compare-and-swap of the whole word, whose other bytes nobody has written.
__global__ void count_in_a_byte(unsigned char* bytes) {
  if (threadIdx.x == 0) bytes[1] = 0;
  __syncthreads();
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(bytes[1]).fetch_add(1);
  if (threadIdx.x == 40) bytes[2] = 7;
}

int main() {
  for (const int n : {1, 37, 200}) {
    std::vector<int> host = scrambled(n, 1000);
    const int* in = uploaded(host);
    const int few = std::min(n, kThreads - 5);
    int* sum = unwritten<int>(4);
    total<<<1, kThreads - 5>>>(in, sum, few);
    require(downloaded(sum, 1)[0] == std::accumulate(host.begin(), host.begin() + few, 0));
    totals_of_eight<<<1, 32>>>(in, sum);
    require(downloaded(sum, 4)[3] == 8 * host[0]);

    int* sorted = unwritten<int>(n);
    int* sums = unwritten<int>(n);
    sort_and_scan<<<1, kThreads>>>(in, sorted, sums, n);
    std::sort(host.begin(), host.end());
    require(downloaded(sorted, n) == host);
    require(downloaded(sums, n).back() == std::accumulate(host.begin(), host.end(), 0));
    scan_ragged_tile<<<1, kThreads>>>(in, sums, n);
    require(downloaded(sums, n).back() == std::accumulate(host.begin(), host.end(), 0));
  }
  auto* bytes = unwritten<unsigned char>(4);
  count_in_a_byte<<<1, 64>>>(bytes);
  require(downloaded(bytes, 4)[1] == 64);
  std::puts("ok");
}
