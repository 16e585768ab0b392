// A buffer of the case, in ordinary device memory.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tilefuzz/detail/abi.hpp>
#include <vector>

namespace exported {

namespace api = tilefuzz::detail;
using Bytes = std::vector<unsigned char>;

struct RecordedBuffer {
  const char* name;
  std::int64_t strides[api::kMaxRank];
  std::size_t offset_bytes;  // from a multiple of 1,024
  std::size_t pattern_bytes;
  const char* pattern;  // null if the buffer starts poisoned
};

inline void require_success(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

// cudaMalloc promises only 256 bytes. Rounding up within a larger allocation would hide an overrun
// from a sanitizer, so small allocations take up the places that do not suit.
inline unsigned char* allocate_aligned(std::size_t size_bytes) {
  for (int tries_left = 64;; --tries_left) {
    void* memory = nullptr;
    require_success(cudaMalloc(&memory, std::max<std::size_t>(size_bytes, 1)));
    if (reinterpret_cast<std::uintptr_t>(memory) % 1024 == 0 || tries_left == 0) {
      return static_cast<unsigned char*>(memory);
    }
    require_success(cudaFree(memory));
    require_success(cudaMalloc(&memory, 1));
  }
}

class PlainBuffer {
 public:
  // A negative `poison` leaves unset what would be poisoned.
  PlainBuffer(const api::BufferRequest& request, const RecordedBuffer& recorded, int poison)
      : request(request), recorded(recorded), poison_(poison) {
    std::int64_t last = 0;
    for (int i = 0; i < request.rank; ++i) {
      count *= request.shape[i];
      last += (request.shape[i] - 1) * recorded.strides[i];
    }
    span_bytes_ = count == 0 ? 0 : (last + 1) * element_bytes();
    address = allocate_aligned(recorded.offset_bytes + span_bytes_ + request.slack_bytes) +
              recorded.offset_bytes;
    initial.assign(count * element_bytes(), static_cast<unsigned char>(poison));
    for (std::size_t i = 0; recorded.pattern != nullptr && i < initial.size(); ++i) {
      initial[i] = recorded.pattern[i % recorded.pattern_bytes];
    }
    if (has_poisoned_gaps()) require_success(cudaMemset(address, poison, span_bytes_));
    if (recorded.pattern == nullptr && poison < 0) return;
    for_each_row([&](std::size_t packed, std::size_t spread, std::size_t size) {
      require_success(cudaMemcpy(address + spread, &initial[packed], size, cudaMemcpyHostToDevice));
    });
    require_success(cudaStreamSynchronize(nullptr));  // a launch on any stream is to see them
  }

  std::size_t element_bytes() const { return request.type->size_bytes; }

  Bytes download() const {
    require_success(cudaDeviceSynchronize());
    Bytes elements(initial.size());
    for_each_row([&](std::size_t packed, std::size_t spread, std::size_t size) {
      require_success(
          cudaMemcpy(&elements[packed], address + spread, size, cudaMemcpyDeviceToHost));
    });
    return elements;
  }

  bool holds_poison(const Bytes& elements, std::int64_t position) const {
    const unsigned char* first = &elements[position * element_bytes()];
    return recorded.pattern == nullptr &&
           std::all_of(first, first + element_bytes(), [&](int byte) { return byte == poison_; });
  }

  bool was_written_between_rows() const {
    if (!has_poisoned_gaps()) return false;
    Bytes image(span_bytes_);
    require_success(cudaMemcpy(image.data(), address, image.size(), cudaMemcpyDeviceToHost));
    for_each_row([&](std::size_t /*packed*/, std::size_t spread, std::size_t size) {
      std::memset(&image[spread], poison_, size);
    });
    return std::any_of(image.begin(), image.end(), [&](int byte) { return byte != poison_; });
  }

  const api::BufferRequest request;
  const RecordedBuffer recorded;
  std::int64_t count = 1;
  unsigned char* address = nullptr;
  Bytes initial;  // packed in row-major order

 private:
  bool has_poisoned_gaps() const {
    return poison_ >= 0 && !request.sparse && span_bytes_ > count * element_bytes();
  }

  // For each run of neighbouring elements: where it is when packed, where in memory, and its size.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    std::int64_t length = 1;
    for (int i = request.rank - 1; i >= 0 && recorded.strides[i] == length; --i) {
      length *= request.shape[i];
    }
    for (std::int64_t position = 0; position < count; position += length) {
      std::int64_t offset = 0;
      std::int64_t rest = position;
      for (int i = request.rank - 1; i >= 0; rest /= request.shape[i--]) {
        offset += rest % request.shape[i] * recorded.strides[i];
      }
      visit(position * element_bytes(), offset * element_bytes(), length * element_bytes());
    }
  }

  int poison_;
  std::size_t span_bytes_ = 0;
};

}  // namespace exported
