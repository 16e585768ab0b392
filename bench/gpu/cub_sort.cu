// CUB's device-wide radix sort, all of its launches together.
#include <cub/device/device_radix_sort.cuh>

#include "timing.cuh"

int main() {
  constexpr int kCount = (1 << 24) / kShrink / kShrink;
  const int* keys = random_values<int>(kCount, 1 << 22);
  int* sorted = allocate<int>(kCount);
  std::size_t scratch_bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, scratch_bytes, keys, sorted, kCount));
  char* scratch = allocate<char>(scratch_bytes);
  measure("CUB radix sort", sorted + kCount, [&] {
    check(cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, keys, sorted, kCount));
  });
}
