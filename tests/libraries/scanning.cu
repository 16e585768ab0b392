#include <algorithm>
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>

#include "library.cuh"

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

void select(const std::vector<int>& host, const int* in, int n) {
  const auto odd = std::count_if(host.begin(), host.end(), IsOdd{});
  int* count = unwritten<int>(1);
  int* in_place = uploaded(host);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceSelect::If(scratch, size, in_place, count, n, IsOdd{});
  });
  require(downloaded(count, 1)[0] == odd);
  int* out = unwritten<int>(n);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DevicePartition::If(scratch, size, in, out, count, n, IsOdd{});
  });
  require(downloaded(count, 1)[0] == odd);
}

void find_runs(std::vector<int> host, const int* in, int n) {
  const auto runs = std::unique(host.begin(), host.end()) - host.begin();
  int* count = unwritten<int>(1);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceSelect::Unique(scratch, size, in, unwritten<int>(n), count, n);
  });
  require(downloaded(count, 1)[0] == runs);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceRunLengthEncode::Encode(scratch, size, in, unwritten<int>(n),
                                              unwritten<int>(n), count, n);
  });
  require(downloaded(count, 1)[0] == runs);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceRunLengthEncode::NonTrivialRuns(scratch, size, in, unwritten<int>(n),
                                                      unwritten<int>(n), count, n);
  });
  require(downloaded(count, 1)[0] <= runs);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, size, in, in, unwritten<long>(n), n);
  });
}

void reduce(const std::vector<int>& host, const int* in, int n) {
  auto* best = unwritten<cub::KeyValuePair<int, int>>(2);
  const int* offsets = uploaded(std::vector<int>{0, n / 3, n});
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceSegmentedReduce::ArgMax(scratch, size, in, best, 2, offsets, offsets + 1);
  });
  require(downloaded(best, 2)[1].value == *std::max_element(host.begin() + n / 3, host.end()));
  int* least = unwritten<int>(1);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceReduce::ArgMin(scratch, size, in, least, unwritten<long>(1), n);
  });
  require(downloaded(least, 1)[0] == 0);
  int* bins = unwritten<int>(5);
  with_scratch([&](void* scratch, std::size_t& size) {
    return cub::DeviceHistogram::HistogramEven(scratch, size, in, bins, 6, 0, 5, n);
  });
  require(downloaded(bins, 5)[0] == std::count(host.begin(), host.end(), 0));
}

int main() {
  for (const int n : kSizes) {
    const std::vector<int> host = scrambled(n, 5);
    const int* in = uploaded(host);
    select(host, in, n);
    find_runs(host, in, n);
    reduce(host, in, n);

    double* sums = uploaded(std::vector<double>(host.begin(), host.end()));
    with_scratch([&](void* scratch, std::size_t& size) {
      return cub::DeviceScan::InclusiveSum(scratch, size, sums, n);
    });
    require(downloaded(sums, n).back() == std::accumulate(host.begin(), host.end(), 0));
    with_scratch([&](void* scratch, std::size_t& size) {
      return cub::DeviceAdjacentDifference::SubtractLeft(scratch, size, sums, n);
    });
    require(downloaded(sums, n).back() == host.back());
  }
  std::puts("ok");
}
