// The vocabulary of PTX that every folder uses: state spaces, types and lanes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Marks a rule that is written once and compiled both for the host and into the GPU's guards. Such
// a function calls nothing from the standard library.
#ifdef __CUDACC__
#define TILEFUZZ_HOST_DEVICE __host__ __device__
#else
#define TILEFUZZ_HOST_DEVICE
#endif

namespace tilefuzz::ptx {

constexpr int kWarpSize = 32;

// Bit i stands for lane i of a warp.
using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = 0xffffffff;

// As on an H100, a block's rank in its cluster is in the high bits of its shared addresses.
constexpr int kSharedRankShift = 24;
constexpr std::uint32_t kSharedOffsetMask = (1U << kSharedRankShift) - 1;

// `Shared` covers both shared::cta and shared::cluster. PTX has no word for `Tensor`, which is
// the tensor memory of tcgen05.
enum class Space : std::uint8_t { Generic, Global, Shared, Local, Param, Const, Tensor };

// clang-format off
enum class Type : std::uint8_t {
  Pred,
  B1, B8, B16, B32, B64, B128,
  U4, U8, U16, U16x2, U32, U64,
  S4, S8, S16, S16x2, S32, S64,
  F16, F16x2, BF16, BF16x2, TF32, F32, F32x2, F64,
  E4M3, E4M3x2, E4M3x4, E5M2, E5M2x2, E5M2x4,
  E2M3, E2M3x2, E2M3x4, E3M2, E3M2x2, E3M2x4, E2M1, E2M1x2, E2M1x4,
  UE4M3, UE8M0, UE8M0x2,
  Opaque,  // .texref, .samplerref and .surfref
};
// clang-format on

// The three numbers of "m16n8k16".
struct ProductShape {
  std::uint16_t m;
  std::uint16_t n;
  std::uint16_t k;

  bool operator==(const ProductShape&) const = default;
};

// Names have no leading dot: "shared", "f16x2".
std::string_view name_of(Space space);
std::string_view name_of(Type type);
std::optional<Space> space_named(std::string_view name);
std::optional<Type> type_named(std::string_view name);
std::optional<ProductShape> shape_named(std::string_view name);

int bits_of(Type type);
bool is_signed_integer(Type type);
bool is_float(Type type);

}  // namespace tilefuzz::ptx
