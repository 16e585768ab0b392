#include "gpu/inject/own_memory.hpp"

#include "gpu/inject/driver.hpp"

namespace tilefuzz::gpu {

OwnMemory::OwnMemory(CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
}

std::uint64_t OwnMemory::allocate(std::size_t size_bytes) {
  const ContextScope scope(context_);
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, size_bytes), "allocate device memory for the guards");
  return address;
}

ChannelMemory::Mapped OwnMemory::allocate_mapped(std::size_t size_bytes) {
  const ContextScope scope(context_);
  void* host = nullptr;
  CUdeviceptr device = 0;
  check(driver().cuMemHostAlloc(&host, size_bytes, CU_MEMHOSTALLOC_DEVICEMAP), "pin host memory");
  check(driver().cuMemHostGetDevicePointer(&device, host, 0), "map host memory");
  return {.host = host, .device = device};
}

void OwnMemory::write(std::uint64_t address, std::span<const std::byte> bytes) {
  const ContextScope scope(context_);
  if (transfers_) {
    if (!transfers_->had_work()) return transfers_->write(address, bytes);
    // A batch would now stand between the program's launches.
    transfers_->send_and_wait();
  }
  const auto source = reinterpret_cast<CUdeviceptr>(bytes.data());
  check(driver().cuMemcpyAsync(address, source, bytes.size(), stream_), "write to the device");
  check(driver().cuStreamSynchronize(stream_), "write to the device");
}

bool OwnMemory::read(std::uint64_t address, std::span<std::byte> bytes) {
  const ContextScope scope(context_);
  const auto target = reinterpret_cast<CUdeviceptr>(bytes.data());
  return driver().cuMemcpyAsync(target, address, bytes.size(), stream_) == CUDA_SUCCESS &&
         driver().cuStreamSynchronize(stream_) == CUDA_SUCCESS;
}

Transfers& OwnMemory::start_batching() {
  const ContextScope scope(context_);
  transfers_ = std::make_unique<Transfers>(*this);
  return *transfers_;
}

void OwnMemory::before_work(CUstream stream) {
  if (!transfers_) return;
  const ContextScope scope(context_);
  transfers_->before_work(stream);
}

}  // namespace tilefuzz::gpu
