#include "gpu/inject/transfers.hpp"

#include <algorithm>
#include <iterator>

#include "gpu/inject/driver.hpp"

namespace tilefuzz::gpu {

Transfers::Transfers(ChannelMemory& memory)
    : uploaded_(create_event()),
      uploads_(CopyBatch::Direction::ToDevice, memory),
      downloads_(CopyBatch::Direction::ToHost, memory) {
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, kCopyKernelPtx), "compile PTX for this GPU");
  check(driver().cuModuleGetFunction(&copy_kernel_, module, "copy_lines"), "load a kernel");
}

void Transfers::write(std::uint64_t address, std::span<const std::byte> bytes) {
  // The copies of one kernel have no order, so none of them may overlap.
  constexpr std::size_t kMostRangesToSearch = 256;
  const auto overlaps = [&](const Range& range) {
    return range.address < address + bytes.size() && address < range.end();
  };
  if (unsent_.size() >= kMostRangesToSearch || std::ranges::any_of(unsent_, overlaps)) send();

  while (!bytes.empty()) {
    const auto part = bytes.first(std::min(bytes.size(), CopyBatch::kLargestCopyBytes));
    const auto staged = uploads_.add(address, part.size());
    if (!staged) {
      send_and_wait();
      continue;
    }
    std::copy_n(part.data(), part.size(), staged->data());
    unsent_.push_back({.address = address, .size_bytes = part.size()});
    address += part.size();
    bytes = bytes.subspan(part.size());
  }
}

void Transfers::before_work(CUstream stream) {
  ++work_count_;
  if (stream == CU_STREAM_LEGACY) {
    send();
  } else {
    other_streams_ = true;
    send_and_wait();
  }
}

void Transfers::fetch(std::span<const Range> ranges) {
  send();
  fetched_.clear();
  downloads_.clear();
  for (const Range& range : ranges) {
    if (const auto staged = downloads_.add(range.address, range.size_bytes)) {
      fetched_[range.address] = *staged;
    }
  }
  run(downloads_);
}

void Transfers::finish() {
  uploads_.clear();
  uploading_ = false;
  work_count_ = 0;
  other_streams_ = false;
}

bool Transfers::read_fetched(std::uint64_t address, std::span<std::byte> bytes) const {
  const auto above = fetched_.upper_bound(address);
  if (above == fetched_.begin()) return false;
  const auto& [start, fetched] = *std::prev(above);
  if (address - start + bytes.size() > fetched.size()) return false;
  std::copy_n(fetched.data() + (address - start), bytes.size(), bytes.data());
  return true;
}

void Transfers::run(CopyBatch& batch) {
  for (CopyLaunch& launch : batch.take_launches()) {
    void* argument = &launch.copies;
    check(driver().cuLaunchKernel(copy_kernel_, launch.blocks_per_copy, launch.count, 1,
                                  kCopyThreads, 1, 1, 0, CU_STREAM_LEGACY, &argument, nullptr),
          "copy the buffers of a case");
  }
}

void Transfers::send() {
  if (unsent_.empty()) return;
  unsent_.clear();
  uploading_ = true;
  run(uploads_);
  check(driver().cuEventRecord(uploaded_, CU_STREAM_LEGACY), "copy the buffers of a case");
}

void Transfers::send_and_wait() {
  send();
  if (!uploading_) return;
  check(driver().cuEventSynchronize(uploaded_), "copy the buffers of a case");
  uploads_.clear();
  uploading_ = false;
}

}  // namespace tilefuzz::gpu
