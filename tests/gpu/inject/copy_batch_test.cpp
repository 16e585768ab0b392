#include "gpu/inject/copy_batch.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "host_memory.hpp"

namespace tilefuzz::gpu {
namespace {

// Does what the kernel does, and holds each copy to what the kernel needs. Returns their number.
std::size_t run_copies(CopyBatch& batch) {
  std::size_t count = 0;
  for (const CopyLaunch& launch : batch.take_launches()) {
    for (const Copy& copy : std::span(launch.copies).first(launch.count)) {
      EXPECT_EQ((copy.to | copy.from) % 16, 0);
      EXPECT_LE(copy.end, launch.blocks_per_copy * kCopyThreads * 16);
      std::memcpy(HostMemory::at(copy.to + copy.first), HostMemory::at(copy.from + copy.first),
                  copy.end - copy.first);
      ++count;
    }
  }
  return count;
}

TEST(CopyBatch, MovesExactlyTheBytesOfEachCopyBothWays) {
  constexpr std::size_t kDeviceBytes = 16384;
  HostMemory memory;
  CopyBatch up(CopyBatch::Direction::ToDevice, memory);
  CopyBatch down(CopyBatch::Direction::ToHost, memory);
  for (const std::size_t offset : {0, 1, 15, 16}) {
    for (const std::size_t size : {1, 16, 4081, 4096, 4097, 10000}) {
      const std::uint64_t device = memory.allocate(kDeviceBytes);
      std::vector<std::byte> bytes(size);
      for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i % 251 + 1);
      std::ranges::copy(bytes, up.add(device + offset, size)->begin());
      run_copies(up);
      const std::span<std::byte> fetched = *down.add(device + offset, size);
      run_copies(down);

      const std::span all(HostMemory::at(device), kDeviceBytes);
      EXPECT_TRUE(std::ranges::equal(all.subspan(offset, size), bytes));
      EXPECT_EQ(std::ranges::count(all, std::byte{0}), kDeviceBytes - size);
      EXPECT_TRUE(std::ranges::equal(fetched, bytes));
    }
  }
}

TEST(CopyBatch, RefusesWhatDoesNotFitUntilItIsCleared) {
  HostMemory memory;
  CopyBatch batch(CopyBatch::Direction::ToDevice, memory);
  EXPECT_TRUE(batch.add(15, CopyBatch::kLargestCopyBytes));
  EXPECT_FALSE(batch.add(0, 1));
  batch.clear();
  const std::uint64_t device = memory.allocate(16);
  for (int i = 0; i < 1000; ++i) EXPECT_TRUE(batch.add(device, 1));
  EXPECT_EQ(run_copies(batch), 1000);
  EXPECT_EQ(run_copies(batch), 0);
}

}  // namespace
}  // namespace tilefuzz::gpu
