#include "cpu/ops/float_formats.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace tilefuzz::cpu::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(FloatFormats, WidensKnownValues) {
  EXPECT_EQ(f16_to_float(0x3c00), 1.0F);
  EXPECT_EQ(f16_to_float(0x8001), -0x1p-24F);
  EXPECT_EQ(f16_to_float(0x7bff), 65504.0F);
  EXPECT_EQ(f16_to_float(0xfc00), -kInfinity);
  EXPECT_EQ(bf16_to_float(0xc020), -2.5F);
  EXPECT_EQ(tf32_to_float(0x3f801fff), 1.0F);
  EXPECT_EQ(e4m3_to_float(0x7e), 448.0F);
  EXPECT_EQ(e4m3_to_float(0x01), 0x1p-9F);
  EXPECT_TRUE(std::isnan(e4m3_to_float(0xff)));
  EXPECT_EQ(e5m2_to_float(0x7b), 57344.0F);
}

// Between each two neighbours of a format, every rounding mode must choose as its name says.
template <typename Bits>
void expect_rounding_between_neighbours(FloatFormat format, float (*widen)(Bits)) {
  for (std::uint32_t low = 0; low < format.largest(); ++low) {
    const double value = widen(static_cast<Bits>(low));
    const double tie = (value + widen(static_cast<Bits>(low + 1))) / 2;
    ASSERT_EQ(narrow(value, format, Rounding::Up), low);
    ASSERT_EQ(narrow(tie, format, Rounding::NearestEven), low + low % 2);

    ASSERT_EQ(narrow(std::nextafter(tie, 0), format, Rounding::NearestEven), low);
    ASSERT_EQ(narrow(std::nextafter(tie, kInfinity), format, Rounding::NearestEven), low + 1);
    ASSERT_EQ(narrow(std::nextafter(value, kInfinity), format, Rounding::Up), low + 1);
    ASSERT_EQ(narrow(tie, format, Rounding::Down), low);
    ASSERT_EQ(narrow(-tie, format, Rounding::Down), format.sign_bit() | (low + 1));
    ASSERT_EQ(narrow(-tie, format, Rounding::TowardZero), format.sign_bit() | low);
  }
}

TEST(FloatFormats, RoundsBetweenAllNeighbours) {
  expect_rounding_between_neighbours(kF16, f16_to_float);
  expect_rounding_between_neighbours(kBf16, bf16_to_float);
  expect_rounding_between_neighbours(kE4m3, e4m3_to_float);
  expect_rounding_between_neighbours(kE5m2, e5m2_to_float);
}

TEST(FloatFormats, OverflowsAsTheRoundingSays) {
  EXPECT_EQ(narrow(65519.9, kF16, Rounding::NearestEven), 0x7bff);
  EXPECT_EQ(narrow(65520, kF16, Rounding::NearestEven), 0x7c00);
  EXPECT_EQ(narrow(1e300, kF16, Rounding::TowardZero), 0x7bff);
  EXPECT_EQ(narrow(-1e300, kF16, Rounding::Up), 0xfbff);
  EXPECT_EQ(narrow(-kInfinity, kF16, Rounding::Up), 0xfc00);
  EXPECT_EQ(narrow(kInfinity, kE4m3, Rounding::NearestEven, Overflow::Saturate), 0x7e);
  EXPECT_EQ(narrow(std::nan(""), kE5m2, Rounding::NearestEven, Overflow::Saturate), 0x7f);
}

TEST(FloatFormats, QuickConversionsMatchTheGeneralOne) {
  // Every pattern of the upper 20 bits, which takes in all ties, and the floats on either side.
  for (std::uint32_t upper = 0; upper < 1U << 20; ++upper) {
    for (const std::uint32_t bits : {(upper << 12) - 1, upper << 12, (upper << 12) + 1}) {
      const auto value = std::bit_cast<float>(bits);
      ASSERT_EQ(nearest_f16(value), narrow(value, kF16, Rounding::NearestEven)) << bits;
      ASSERT_EQ(nearest_bf16(value), narrow(value, kBf16, Rounding::NearestEven)) << bits;
    }
  }
}

TEST(FloatFormats, ALongIntegerIsNotRoundedTwice) {
  const std::uint64_t tie = 0x8080000000000000;
  EXPECT_EQ(narrow(rounded_to_odd(tie), kBf16, Rounding::NearestEven), 0x5f00);
  EXPECT_EQ(narrow(rounded_to_odd(tie + 1), kBf16, Rounding::NearestEven), 0x5f01);
}

}  // namespace
}  // namespace tilefuzz::cpu::ops
