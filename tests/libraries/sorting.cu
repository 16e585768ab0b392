#include <algorithm>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "library.cuh"

struct Padded {
  double weight;
  int key;
};

struct ByKey {
  __host__ __device__ bool operator()(const Padded& a, const Padded& b) const {
    return a.key != b.key ? a.key < b.key : a.weight < b.weight;
  }
};

__global__ void make_padded(const int* keys, Padded* items, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  items[i].weight = i;
  items[i].key = keys[i];
}

void sort_structs(const int* keys, int n) {
  Padded* items = unwritten<Padded>(n);
  make_padded<<<(n + 127) / 128, 128>>>(keys, items, n);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceMergeSort::SortKeys(scratch, size, items, n, ByKey{});
  });
  const std::vector<Padded> sorted = downloaded(items, n);
  require(std::is_sorted(sorted.begin(), sorted.end(), ByKey{}));
}

int main() {
  for (const int n : kSizes) {
    std::vector<int> host = scrambled(n, 5000);
    const int* keys = uploaded(host);
    std::sort(host.begin(), host.end());
    sort_structs(keys, n);

    int* sorted = unwritten<int>(n);
    int* values = unwritten<int>(n);
    with_scratch([&](void* scratch, std::size_t& size) {
      return cub::DeviceRadixSort::SortPairs(scratch, size, keys, sorted, keys, values, n);
    });
    require(downloaded(values, n) == host);

    int* merged = unwritten<int>(2 * n);
    with_scratch([&](void* scratch, std::size_t& size) {
      return cub::DeviceMerge::MergeKeys(scratch, size, sorted, n, values, n, merged);
    });
    require(downloaded(merged, 2 * n).back() == host.back());

    const int* offsets = uploaded(std::vector<int>{0, n / 50, n / 7, n});
    int* segments = unwritten<int>(n);
    with_scratch([&](void* scratch, std::size_t& size) {
      return cub::DeviceSegmentedSort::SortKeys(scratch, size, keys, segments, n, 3, offsets,
                                                offsets + 1);
    });
    const std::vector<int> result = downloaded(segments, n);
    require(std::is_sorted(result.begin() + n / 7, result.end()));
  }
  std::puts("ok");
}
