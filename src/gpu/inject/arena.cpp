#include "gpu/inject/arena.hpp"

#include "gpu/inject/driver.hpp"
#include "shadow/device.hpp"

namespace tilefuzz::gpu {
namespace {

// A buffer starts a quarter of the way in, so that nothing lies within 32 GiB of it either way.
constexpr std::uint64_t kSlotBytes = 2 * shadow::kMaxSparseBufferBytes;
// Sixteen workers may share a card.
constexpr std::uint64_t kKeptBytes = std::uint64_t{512} << 20;

}  // namespace

Arena::Arena(CUdevice device) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
  check(driver().cuMemGetAllocationGranularity(&page_bytes_, &properties_,
                                               CU_MEM_ALLOC_GRANULARITY_MINIMUM),
        "use this GPU's virtual memory API");
  check(driver().cuMemAddressReserve(&base_, shadow::kMaxBuffersPerCase * kSlotBytes, 0, 0, 0),
        "reserve addresses for the buffers");
}

std::uint64_t Arena::slot_address(std::size_t slot) const {
  return base_ + slot * kSlotBytes + kSlotBytes / 4;
}

void Arena::back(std::uint64_t address, std::uint64_t size_bytes) {
  for (std::uint64_t page = address - address % page_bytes_; page < address + size_bytes;
       page += page_bytes_) {
    if (!pages_.contains(page)) map_page(page);
  }
}

void Arena::trim() {
  if (pages_.size() * page_bytes_ <= kKeptBytes) return;
  for (const std::uint64_t page : pages_) {
    check(driver().cuMemUnmap(page, page_bytes_), "unmap a buffer");
  }
  pages_.clear();
}

void Arena::map_page(std::uint64_t page) {
  CUmemGenericAllocationHandle memory = 0;
  check(driver().cuMemCreate(&memory, page_bytes_, &properties_, 0), "allocate a buffer");
  const CUresult mapped = driver().cuMemMap(page, page_bytes_, 0, memory, 0);
  driver().cuMemRelease(memory);  // the mapping keeps it
  check(mapped, "map a buffer");
  pages_.insert(page);
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(driver().cuMemSetAccess(page, page_bytes_, &access, 1), "map a buffer");
}

}  // namespace tilefuzz::gpu
