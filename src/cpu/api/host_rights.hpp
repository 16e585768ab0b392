// Keeps the program's host code out of device memory, as a GPU's own address space does.
//
// Device memory carries a protection key, which a thread holds only while it has the device's lock.
// Taking a key is one instruction, whereas mprotect would visit every page in each call. Where the
// processor has no such keys, these functions do nothing.
#pragma once

#include <cstdint>
#include <mutex>

namespace tilefuzz::cpu::api {

class DeviceMutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::mutex mutex_;
};

// All of the device's memory, once, before anything lies in it.
void close_arena_to_host(std::uint64_t address, std::uint64_t size_bytes);
// For the pages of an object that the host shares, and that are its own.
void open_to_host(std::uint64_t address, std::uint64_t size_bytes);
void close_to_host(std::uint64_t address, std::uint64_t size_bytes);

}  // namespace tilefuzz::cpu::api
