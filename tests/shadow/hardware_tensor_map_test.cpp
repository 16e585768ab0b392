// The words are those that CuTe DSL 4.9.1 writes.
#include "shadow/rules/hardware_tensor_map.hpp"

#include <gmock/gmock.h>

#include <array>

namespace tilefuzz::shadow {
namespace {

using testing::ElementsAre;
using MapWords = std::array<std::uint64_t, 16>;

TEST(HardwareMap, GivesTheTypeAndTheSwizzleOfATiledMap) {
  MapWords words{0x1000, 0x246002c6312, 0, 0, 0x2f000001ff, 0, 0x3f00000000000000, 15, 0x5a};
  const TensorMap map = read_hardware_map(words.data()).value_or(TensorMap{});
  EXPECT_THAT(map.dimensions, ElementsAre(512, 48, 0, 0, 0));
  EXPECT_THAT(map.strides_bytes, ElementsAre(2, 0x2460, 0, 0, 0));
  EXPECT_THAT(map.box, ElementsAre(64, 16, 0, 0, 0));
  EXPECT_EQ(map.swizzle_bytes, 128);
  EXPECT_EQ(map.swizzle_atom, SwizzleAtom::Bytes32);
  words[1] = 0x9100040612;
  EXPECT_EQ(read_hardware_map(words.data()).value_or(map).data_type, kPadded4BitType);
}

TEST(HardwareMap, GivesTheCornersOfAnIm2colMap) {
  const MapWords words{0x1000,       0x800244343,  0x12c0000000a0,     0x40000,
                       0x130000003f, 0x270000001d, 0x1f00068800000002, 0x2f6b7c77df};
  const TensorMap map = read_hardware_map(words.data()).value_or(TensorMap{});
  EXPECT_THAT(map.box, ElementsAre(32, 1, 1, 1, 1));
  EXPECT_THAT(map.element_strides, ElementsAre(1, 2, 3, 4, 1));
  EXPECT_THAT(map.lower_corner, ElementsAre(-1, -2, -3));
  EXPECT_THAT(map.upper_corner, ElementsAre(-4, -5, -6));
  EXPECT_EQ(map.pixels, 48);
}

TEST(HardwareMap, IsNotSeenInOtherBytes) {
  for (const std::uint64_t filler : {std::uint64_t{0}, ~std::uint64_t{0}, std::uint64_t{0x1000}}) {
    MapWords words;
    words.fill(filler);
    EXPECT_FALSE(read_hardware_map(words.data()));
  }
}

}  // namespace
}  // namespace tilefuzz::shadow
