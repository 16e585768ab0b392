// Device memory that belongs to one case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tilefuzz/detail/abi.hpp"
#include "tilefuzz/options.hpp"
#include "tilefuzz/tensor.hpp"

namespace tilefuzz {

template <class T>
class Buffer {
 public:
  Buffer(detail::CaseHost& host, const detail::BufferHandle& handle, const Shape& shape)
      : host_(&host), handle_(handle), shape_(shape) {}

  // The device address of the first element.
  T* data() const { return static_cast<T*>(handle_.address); }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return shape_.size(); }
  std::int64_t size(int dimension) const { return shape_[dimension]; }
  // In elements.
  std::int64_t stride(int dimension) const { return handle_.strides[dimension]; }

  // The elements that the buffer started with, whatever has run since.
  View<T> host() const { return {static_cast<const T*>(handle_.initial), shape_}; }
  // The elements on the device now, after waiting for every launch.
  View<T> result() const {
    return {static_cast<const T*>(host_->read_buffer(handle_.index)), shape_};
  }

  const detail::BufferHandle& handle() const { return handle_; }

 private:
  detail::CaseHost* host_;
  detail::BufferHandle handle_;
  Shape shape_;
};

namespace detail {

template <class T>
constexpr ElementType::Class class_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return ElementType::Boolean;
  } else if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? ElementType::Signed : ElementType::Unsigned;
  } else if constexpr (std::is_constructible_v<T, float> && std::is_constructible_v<float, T>) {
    return ElementType::Real;
  } else {
    return ElementType::Opaque;
  }
}

template <class T>
const ElementType* element_type() {
  if constexpr (class_of<T>() == ElementType::Opaque) {
    static const ElementType type{sizeof(T), alignof(T), ElementType::Opaque, nullptr, nullptr};
    return &type;
  } else {
    static const ElementType type{sizeof(T), alignof(T), class_of<T>(),
                                  [](const double* numbers, std::size_t count, void* elements) {
                                    T* to = static_cast<T*>(elements);
                                    for (std::size_t i = 0; i < count; ++i)
                                      to[i] = convert<T>(numbers[i]);
                                  },
                                  [](const void* elements, std::size_t count, double* numbers) {
                                    const T* from = static_cast<const T*>(elements);
                                    for (std::size_t i = 0; i < count; ++i)
                                      numbers[i] = convert<double>(from[i]);
                                  }};
    return &type;
  }
}

}  // namespace detail
}  // namespace tilefuzz
