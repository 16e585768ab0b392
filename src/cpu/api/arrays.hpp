// CUDA arrays. Here their texels lie row by row with no gaps, so a copy is an ordinary one.
#pragma once

#include <vector>

#include "cpu/api/handles.hpp"
#include "cpu/api/transfers.hpp"
#include "cpu/memory/handle_objects.hpp"

namespace tilefuzz::cpu::api {

// Ends the call if no texel can have that format.
TexelFormat texel_format_of(const cudaChannelFormatDesc& channels);

struct Array {
  // Where a copy of `extent` starts. Widths are in bytes. Ends the call unless the copy fits.
  Rows rows_at(const cudaPos& position, const cudaExtent& extent) const;
  std::uint64_t texel_bytes() const { return texel_format_of(channels).size_bytes(); }

  cudaChannelFormatDesc channels{};
  cudaExtent stated_extent{};  // with 0 for an axis that it lacks
  unsigned flags = 0;
  Texels texels;
};

struct Arrays {
  cudaArray_t add(const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags);
  void remove(cudaArray_t handle);
  const Array& at(cudaArray_const_t handle) { return arrays.at(const_cast<cudaArray_t>(handle)); }

  Handles<cudaArray_t, Array> arrays;
  Handles<cudaMipmappedArray_t, std::vector<cudaArray_t>> mipmaps;  // their levels
};

}  // namespace tilefuzz::cpu::api
