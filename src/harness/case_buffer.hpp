// A harness buffer: its place on the device, and its elements on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "finding/finding.hpp"
#include "harness/layout.hpp"
#include "shadow/device.hpp"
#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::harness {

using Bytes = std::vector<std::byte>;

// What a case decides about each of its buffers.
struct BufferSettings {
  std::uint64_t offset_bytes = 0;
  std::uint64_t data_seed = 0;
  std::byte poison{};  // what every byte of an output starts as
};

class CaseBuffer {
 public:
  // Places the buffer and writes its contents. Throws Rejection if it is too large.
  CaseBuffer(shadow::Device& device, const detail::BufferRequest& request, Layout layout,
             const BufferSettings& settings);

  detail::BufferHandle handle(int index) const;
  const std::string& name() const { return name_; }
  const Frame& declared_at() const { return declared_at_; }
  const detail::ElementType& type() const { return *type_; }
  const Layout& layout() const { return layout_; }
  detail::Role role() const { return role_; }
  bool is_partial() const { return is_partial_; }
  bool starts_poisoned() const { return starts_poisoned_; }

  // Both are packed in row-major order. What `download` returns lives as long as the buffer.
  const Bytes& initial() const { return initial_; }
  const Bytes& download();

  std::span<const std::byte> element(std::span<const std::byte> packed,
                                     std::int64_t position) const;
  bool holds_poison(const Bytes& packed, std::int64_t position) const;
  // The positions that still hold poison. A kernel may have written that very value.
  std::vector<std::int64_t> poisoned_positions();
  // "d[3, 4]".
  std::string element_name(std::int64_t position) const;

 private:
  void upload();
  void mark_unwritten();

  shadow::Device* device_;
  std::string name_;
  Frame declared_at_;
  const detail::ElementType* type_;
  Layout layout_;
  detail::Role role_;
  bool is_partial_;
  bool is_sparse_;
  bool starts_poisoned_;
  std::byte poison_;
  std::uint64_t address_ = 0;
  Bytes initial_;
  std::list<Bytes> downloads_;
};

}  // namespace tilefuzz::harness
