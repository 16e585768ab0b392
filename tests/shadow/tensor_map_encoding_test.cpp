#include "shadow/rules/tensor_map_encoding.hpp"

#include <gmock/gmock.h>

#include <array>
#include <string>
#include <utility>

namespace tilefuzz::shadow {
namespace {

using testing::HasSubstr;

struct TiledMap : testing::Test {
  std::string broken_rule() const { return encode_tiled_map(request).broken_rule; }

  alignas(64) std::array<char, 128> bytes{};
  std::array<std::uint64_t, 2> dimensions{100, 7};
  std::uint64_t stride_bytes = 208;
  std::array<std::uint32_t, 2> box{32, 8};
  std::array<std::uint32_t, 2> element_strides{1, 1};
  MapRequest request{.output = bytes.data(),
                     .data_type = 6,  // half
                     .rank = 2,
                     .dimensions = dimensions.data(),
                     .strides_bytes = &stride_bytes,
                     .box = box.data(),
                     .element_strides = element_strides.data(),
                     .swizzle = 2};
};

TEST_F(TiledMap, TurnsTheDriversEnumerationsIntoBytes) {
  const TensorMap map = encode_tiled_map(request).map.value_or(TensorMap{});
  EXPECT_THAT(map.strides_bytes, testing::ElementsAre(2, 208, 0, 0, 0));
  EXPECT_EQ(map.swizzle_bytes, 64);
  EXPECT_EQ(box_bytes(map), 512);
}

TEST_F(TiledMap, AcceptsAPlaceholderWithANullBaseAndAZeroStride) {
  stride_bytes = 0;
  EXPECT_TRUE(encode_tiled_map(request).map);
}

TEST_F(TiledMap, NamesABadStride) {
  stride_bytes = 200;
  EXPECT_FALSE(encode_tiled_map(request).map);
  EXPECT_EQ(broken_rule(),
            "globalStrides[0] must be a multiple of 16 bytes below 2^40, and is 200");
}

TEST_F(TiledMap, NamesABadBox) {
  box[0] = 4;
  EXPECT_THAT(broken_rule(), HasSubstr("multiple of 16 bytes, and is 8"));
  box[0] = 40;
  EXPECT_THAT(broken_rule(), HasSubstr("fit the 64-byte swizzle, and is 80"));
  box = {32, 257};
  EXPECT_THAT(broken_rule(), HasSubstr("boxDim[1]"));
}

TEST_F(TiledMap, OnlyTheTensorMustBeAligned) {
  request.output = bytes.data() + 16;
  EXPECT_EQ(broken_rule(), "");
  request.base = bytes.data() + 8;
  EXPECT_THAT(broken_rule(), HasSubstr("globalAddress must be 16-byte aligned"));
}

TEST_F(TiledMap, NamesModesThatDoNotGoTogether) {
  request.interleave = 1;
  EXPECT_THAT(broken_rule(), HasSubstr("rank 3 or more"));
  request.fill = 1;
  request.data_type = 1;
  EXPECT_THAT(broken_rule(), HasSubstr("floating-point"));
  request.rank = 6;
  EXPECT_THAT(broken_rule(), HasSubstr("tensorRank"));
}

TEST_F(TiledMap, OnlyBlackwellHasPackedTypesAndWiderAtoms) {
  request.swizzle = 5;
  EXPECT_EQ(broken_rule(), "swizzle 5 is not a mode of sm_90");
  request.data_type = kPacked4BitType;
  EXPECT_EQ(broken_rule(), "tensorDataType 13 is not a type of sm_90");
  request.sm_version = 120;
  const TensorMap map = encode_tiled_map(request).map.value_or(TensorMap{});
  EXPECT_EQ(map.swizzle_bytes, 128);
  EXPECT_EQ(map.swizzle_atom, SwizzleAtom::Bytes32Flipped);
  request.swizzle = 7;
  EXPECT_EQ(broken_rule(), "swizzle 7 is not a mode of sm_120");
}

TEST_F(TiledMap, APackedTypeCountsValues) {
  request.sm_version = 100;
  request.data_type = kPacked4BitType;
  box[0] = 128;
  EXPECT_EQ(broken_rule(), "");
  box[0] = 160;
  EXPECT_THAT(broken_rule(), HasSubstr("fit the 64-byte swizzle, and is 80"));
  box[0] = 48;
  EXPECT_THAT(broken_rule(), HasSubstr("multiple of 32 values of this type, and has 48"));
  dimensions[0] = 101;
  EXPECT_THAT(broken_rule(), HasSubstr("globalDim[0] must be a multiple of 2"));
  request.fill = 1;
  EXPECT_THAT(broken_rule(), HasSubstr("cannot be filled with NaN"));
}

TEST_F(TiledMap, APaddedTypeHasRulesOfItsOwn) {
  request.sm_version = 100;
  request.data_type = kPadded6BitType;
  EXPECT_THAT(broken_rule(), HasSubstr("globalStrides[0] must be a multiple of 32"));
  stride_bytes = 192;
  EXPECT_THAT(broken_rule(), HasSubstr("globalDim[0] must be a multiple of 128"));
  dimensions[0] = 256;
  EXPECT_THAT(broken_rule(), HasSubstr("must have 128 values of this type, and has 32"));
  box[0] = 128;
  EXPECT_THAT(broken_rule(), HasSubstr("no swizzle, or a 128-byte one"));
  request.swizzle = 6;
  EXPECT_EQ(broken_rule(), "");
  request.data_type = kPadded4BitType;
  EXPECT_THAT(broken_rule(), HasSubstr("64-byte atoms"));
  request.base = bytes.data() + 16;
  EXPECT_THAT(broken_rule(), HasSubstr("globalAddress must be 32-byte aligned"));
}

// The driver of an H200 gave the same verdicts on the maps that are not wide.
struct Im2colMap : testing::Test {
  std::string broken_rule() const { return encode_im2col_map(request, pixels).broken_rule; }

  alignas(64) std::array<char, 128> bytes{};
  std::array<std::uint64_t, 5> dimensions{64, 4, 4, 4, 2};
  std::array<std::uint64_t, 4> strides_bytes{256, 1024, 4096, 16384};
  std::array<std::uint32_t, 5> element_strides{1, 1, 1, 1, 1};
  std::array<int, 3> lower{};
  std::array<int, 3> upper{};
  MapRequest request{.output = bytes.data(),
                     .data_type = 2,  // 32 bits
                     .rank = 4,
                     .dimensions = dimensions.data(),
                     .strides_bytes = strides_bytes.data(),
                     .element_strides = element_strides.data()};
  PixelRequest pixels{lower.data(), upper.data(), 4, 1024};
};

TEST_F(Im2colMap, TheRankBoundsTheCorners) {
  for (const auto& [rank, limit] : {std::pair{3, 32768}, {4, 128}, {5, 16}}) {
    request.rank = rank;
    lower[0] = -limit;
    upper[0] = limit - 1;
    EXPECT_EQ(broken_rule(), "");
    ++upper[0];
    EXPECT_THAT(broken_rule(), HasSubstr("the corners must be " + std::to_string(-limit)));
  }
  request.rank = 2;
  EXPECT_THAT(broken_rule(), HasSubstr("tensorRank must be 3 to 5"));
}

TEST_F(Im2colMap, TheBoundingBoxHoldsAPixel) {
  lower[1] = 1;
  upper[1] = -2;
  EXPECT_EQ(broken_rule(), "");
  upper[1] = -3;
  EXPECT_EQ(broken_rule(), "the corners 1 and -3 leave nothing of globalDim[2], which is 4");
}

TEST_F(Im2colMap, NamesABadColumn) {
  pixels.channels = 6;
  EXPECT_THAT(broken_rule(), HasSubstr("multiple of 16 bytes, and is 24"));
  pixels.channels = 32;
  EXPECT_EQ(broken_rule(), "");
  pixels.channels = 64;
  EXPECT_THAT(broken_rule(), HasSubstr("must fit in shared memory"));
  pixels.pixels = 1025;
  EXPECT_THAT(broken_rule(), HasSubstr("pixelsPerColumn"));
  pixels.channels = 260;
  EXPECT_THAT(broken_rule(), HasSubstr("channelsPerPixel"));
}

TEST_F(Im2colMap, AWideMapNeedsASwizzleAndHasWideCorners) {
  request.sm_version = 100;
  pixels.wide_mode = 0;
  lower[0] = -1000;
  EXPECT_THAT(broken_rule(), HasSubstr("a wide map needs the swizzle"));
  request.swizzle = 2;
  EXPECT_EQ(broken_rule(), "");
  pixels.pixels = 0;
  EXPECT_THAT(broken_rule(), HasSubstr("pixelsPerColumn"));
  pixels.wide_mode = 1;
  EXPECT_EQ(broken_rule(), "");
}

}  // namespace
}  // namespace tilefuzz::shadow
