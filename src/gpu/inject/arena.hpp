// Where a harness's buffers lie: each in a slot of its own, far from the next, in one reserved
// range of addresses. Pages stay mapped from case to case, so an ordinary case allocates nothing.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <set>

namespace tilefuzz::gpu {

class Arena {
 public:
  explicit Arena(CUdevice device);

  std::uint64_t slot_address(std::size_t slot) const;
  // Puts memory behind a range.
  void back(std::uint64_t address, std::uint64_t size_bytes);
  // Gives all pages back if large or sparse cases have gathered many. Nothing may be using them.
  void trim();

 private:
  void map_page(std::uint64_t page);

  CUmemAllocationProp properties_{};
  std::size_t page_bytes_ = 0;
  CUdeviceptr base_ = 0;
  std::set<std::uint64_t> pages_;
};

}  // namespace tilefuzz::gpu
