#include "cpu/api/host_rights.hpp"

#include <sys/mman.h>

#include "cpu/memory/pages.hpp"

namespace tilefuzz::cpu::api {
namespace {

constexpr int kKeyOfAllMemory = 0;
// Each such range splits a mapping, and a process has only about 65,000.
constexpr int kMostOpenRanges = 8192;

struct {
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;  // 0 while it is all open
  int open_ranges = 0;
} closed_arena;

// Negative if there is none.
int device_key() {
  static const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key;
}

void set_rights(unsigned rights) {
  if (device_key() >= 0) pkey_set(device_key(), rights);
}

bool set_key(std::uint64_t address, std::uint64_t size_bytes, int key) {
  return pkey_mprotect(host_pointer(address), size_bytes, PROT_READ | PROT_WRITE, key) == 0;
}

}  // namespace

void DeviceMutex::lock() {
  mutex_.lock();
  set_rights(0);
}

bool DeviceMutex::try_lock() {
  if (!mutex_.try_lock()) return false;
  set_rights(0);
  return true;
}

void DeviceMutex::unlock() {
  set_rights(PKEY_DISABLE_ACCESS);
  mutex_.unlock();
}

void close_arena_to_host(std::uint64_t address, std::uint64_t size_bytes) {
  if (device_key() >= 0 && set_key(address, size_bytes, device_key()))
    closed_arena = {address, size_bytes};
}

void open_to_host(std::uint64_t address, std::uint64_t size_bytes) {
  if (closed_arena.size_bytes == 0) return;
  if (++closed_arena.open_ranges <= kMostOpenRanges &&
      set_key(address, size_bytes, kKeyOfAllMemory)) {
    return;
  }
  set_key(closed_arena.address, closed_arena.size_bytes, kKeyOfAllMemory);
  closed_arena = {};
}

void close_to_host(std::uint64_t address, std::uint64_t size_bytes) {
  if (closed_arena.size_bytes != 0 && set_key(address, size_bytes, device_key()))
    --closed_arena.open_ranges;
}

}  // namespace tilefuzz::cpu::api
