// The handles that the host gives to kernels. Each is the address of a small global object, which
// its name tells from any other.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "cpu/memory/global_memory.hpp"

namespace tilefuzz::cpu {

// What a cudaGraphConditionalHandle stands for.
struct Condition {
  static constexpr std::string_view kName = "a conditional handle";

  std::uint32_t value = 0;
};

struct TexelFormat {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float };

  Kind kind = Kind::Unsigned;
  std::uint32_t channels = 0;
  std::uint32_t channel_bytes = 0;

  std::uint32_t size_bytes() const { return channels * channel_bytes; }
};

// Rows of texels, in slices that follow each other. A layer, or a face of a cube, is a slice.
struct Texels {
  std::uint64_t base = 0;
  std::uint64_t pitch_bytes = 0;
  std::array<std::uint32_t, 3> size{};
};

struct Texture {
  static constexpr std::string_view kName = "a texture or surface object";
  static constexpr int kMostLevels = 18;

  // What a coordinate past an edge means, in the order of cudaTextureAddressMode.
  enum class Edge : std::uint8_t { Wrap, Clamp, Mirror, Border };

  TexelFormat format;
  std::array<Texels, kMostLevels> levels{};
  std::uint32_t level_count = 1;
  bool is_surface = false;

  std::array<Edge, 3> edges{};
  std::array<std::uint32_t, 4> border{};  // the bits of each channel
  bool has_unit_coordinates = false;
  bool normalizes_integers = false;
  bool blends_texels = false;
  bool blends_levels = false;
  float level_bias = 0;
  float least_level = 0;
  float most_level = 0;
};

// 0 if there is no room.
template <typename T>
std::uint64_t add_handle_object(GlobalMemory& memory, const T& value) {
  const std::uint64_t handle = memory.allocate(
      {.bounds = {.size_bytes = sizeof value},
       .name = std::string(T::kName),
       .forbidden_uses = shadow::kMayRead | shadow::kMayWrite | shadow::kMayUpdate});
  if (handle != 0) new (host_pointer(handle)) T(value);
  return handle;
}

// Null unless the handle is a live one of this type.
template <typename T>
T* handle_object(const GlobalMemory& memory, std::uint64_t handle) {
  const shadow::Object* object = memory.objects().find(handle);
  const bool is_live = object != nullptr && object->bounds.base == handle && !object->freed &&
                       object->name == T::kName;
  return is_live ? reinterpret_cast<T*>(host_pointer(handle)) : nullptr;
}

}  // namespace tilefuzz::cpu
