// A device whose buffers are plain host memory, so that a test's body can play the kernel.
#pragma once

#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "shadow/device.hpp"

namespace tilefuzz::harness {

struct HostDevice : shadow::Device {
  std::string arch() override { return "sm_90a"; }
  std::string model() override { return "host memory"; }
  double compile_seconds() override { return 0; }

  void begin_case(std::function<int()> draw) override {
    sm_count = std::move(draw);
    objects.clear();
    memory.clear();
    ++cases;
  }

  std::uint64_t place(shadow::Object buffer, std::uint64_t offset_bytes, bool /*sparse*/) override {
    constexpr std::uint64_t kAlignment = shadow::kBufferAlignment;
    auto& bytes = memory.emplace_back(buffer.bounds.size_bytes + offset_bytes + kAlignment);
    const auto start = reinterpret_cast<std::uint64_t>(bytes.data());
    buffer.bounds.base = (start + kAlignment - 1) / kAlignment * kAlignment + offset_bytes;
    return objects.emplace_back(std::move(buffer)).bounds.base;
  }

  // NOLINTBEGIN(performance-no-int-to-ptr): addresses on this device are host pointers.
  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    std::memcpy(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
  }
  void read(std::uint64_t address, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(address), bytes.size());
  }
  // NOLINTEND(performance-no-int-to-ptr)

  shadow::CaseObservations end_case() override { return std::exchange(seen, {}); }

  std::function<int()> sm_count;
  std::vector<shadow::Object> objects;
  std::deque<std::vector<std::byte>> memory;
  shadow::CaseObservations seen;
  int cases = 0;
};

}  // namespace tilefuzz::harness
