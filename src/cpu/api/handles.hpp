// The objects behind one type of CUDA handle.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "cpu/api/call.hpp"

namespace tilefuzz::cpu::api {

// A handle is a number that is never used again, so a stale one is an error and not a crash.
template <typename Handle>
Handle fresh_handle() {
  static std::uintptr_t last = 0x1000;  // above CUDA's special handles
  last += 16;
  return reinterpret_cast<Handle>(last);
}

template <typename Handle, typename T>
class Handles {
 public:
  Handle add(T object) {
    const auto handle = fresh_handle<Handle>();
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  T& at(Handle handle) {
    const auto entry = objects_.find(handle);
    require(entry != objects_.end(), cudaErrorInvalidResourceHandle);
    return entry->second;
  }

  void remove(Handle handle) {
    require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle);
  }

  // In the order they were added.
  std::map<Handle, T>& all() { return objects_; }

 private:
  std::map<Handle, T> objects_;
};

}  // namespace tilefuzz::cpu::api
