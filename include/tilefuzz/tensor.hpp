// Arrays on the host, packed in row-major order: what references read and return.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz {

// One to five extents, outermost first: n, or {m, k}.
class Shape {
 public:
  template <class... Extents, class = std::enable_if_t<(std::is_integral_v<Extents> && ...)>>
  Shape(Extents... extents)
      : extents_{static_cast<std::int64_t>(extents)...}, rank_(sizeof...(Extents)) {
    static_assert(sizeof...(Extents) >= 1 && sizeof...(Extents) <= detail::kMaxRank,
                  "a shape has one to five extents");
  }

  int rank() const { return rank_; }
  std::int64_t operator[](int dimension) const { return extents_[dimension]; }

  std::int64_t size() const {
    std::int64_t product = 1;
    for (int i = 0; i < rank_; ++i) product *= extents_[i];
    return product;
  }

  // The row-major position of an element.
  template <class... Indices>
  std::int64_t position(Indices... indices) const {
    std::int64_t result = 0;
    int dimension = 0;
    ((result = result * extents_[dimension++] + static_cast<std::int64_t>(indices)), ...);
    return result;
  }

 private:
  std::int64_t extents_[detail::kMaxRank];
  int rank_;
};

// A read-only look at a buffer's elements, with no gaps. It is valid until the case ends.
template <class T>
class View {
 public:
  View(const T* elements, const Shape& shape) : elements_(elements), shape_(shape) {}

  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return shape_.size(); }
  std::int64_t size(int dimension) const { return shape_[dimension]; }
  const T* data() const { return elements_; }
  const T* begin() const { return elements_; }
  const T* end() const { return elements_ + size(); }
  const T& operator[](std::int64_t position) const { return elements_[position]; }
  template <class... Indices>
  const T& operator()(Indices... indices) const {
    return elements_[shape_.position(indices...)];
  }

 private:
  const T* elements_;
  Shape shape_;
};

// An array that owns its elements, which start as zero.
template <class T>
class Tensor {
 public:
  explicit Tensor(const Shape& shape)
      : elements_(static_cast<std::size_t>(shape.size())), shape_(shape) {}
  // Without this, Tensor({n}) could also mean a copy of Tensor{n}.
  template <class Extent, class = std::enable_if_t<std::is_integral_v<Extent>>>
  explicit Tensor(const Extent (&extent)[1]) : Tensor(Shape(extent[0])) {}

  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return shape_.size(); }
  std::int64_t size(int dimension) const { return shape_[dimension]; }
  T* data() { return reinterpret_cast<T*>(elements_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(elements_.data()); }
  T& operator[](std::int64_t position) { return data()[position]; }
  const T& operator[](std::int64_t position) const { return data()[position]; }
  template <class... Indices>
  T& operator()(Indices... indices) {
    return data()[shape_.position(indices...)];
  }
  template <class... Indices>
  const T& operator()(Indices... indices) const {
    return data()[shape_.position(indices...)];
  }

 private:
  // Wrapped, because a vector of bool holds bits.
  struct Element {
    T value;
  };

  std::vector<Element> elements_;
  Shape shape_;
};

}  // namespace tilefuzz
