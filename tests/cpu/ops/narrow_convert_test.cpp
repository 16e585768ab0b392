// cvt to and from floats of 4 to 8 bits, against the host code of CUDA's own headers.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
#include <fmt/core.h>

#include <bit>
#include <set>

#include "../kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class NarrowConversions : public KernelTest {
 protected:
  static constexpr std::uint32_t kThreads = 1024;

  // `body` finds one of the inputs in %r1, and has h and byte to work with.
  Words converted(const std::string& body, const Words& inputs) {
    config.block = {kThreads, 1, 1};
    config.grid = {static_cast<std::uint32_t>(inputs.size() / kThreads), 1, 1};
    const std::uint64_t outputs = holding(inputs);
    run_clean(R"(
      .reg .b16 h; .reg .b8 byte;
      mov.u32 %r1, %ctaid.x; mad.wide.u32 %d0, %r1, 4096, %mine; ld.global.b32 %r1, [%d0];)" +
                  body + "st.global.b32 [%d0], %r0;",
              {outputs});
    return words_at(outputs, inputs.size());
  }

  // Every sign and exponent, with each tie of these formats and the floats on either side of it.
  static Words floats() {
    return table(3 << 13, [](std::uint32_t i) { return (i / 3 << 19) + i % 3 - 1; });
  }

  template <typename Convert>
  void expect_like(const std::string& body, const Words& inputs, Convert on_host) {
    const Words outputs = converted(body, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      ASSERT_EQ(outputs[i], on_host(inputs[i])) << body << " of 0x" << std::hex << inputs[i];
  }

  // The input is the upper of the two values, and 1 the lower.
  template <typename Convert>
  void expect_narrowing(const std::string& modifiers, Convert on_host) {
    const bool is_byte = modifiers.ends_with("e2m1x2");
    expect_like(fmt::format("cvt.{0}.f32 {1}, %r1, 1.0; cvt.u32.{2} %r0, {1};", modifiers,
                            is_byte ? "byte" : "h", is_byte ? "u8" : "u16"),
                floats(), [&](std::uint32_t bits) {
                  return std::uint32_t{on_host(float2{1, std::bit_cast<float>(bits)})};
                });
  }

  // Each value of either byte occurs.
  template <typename Convert>
  void expect_widening(const std::string& instruction, std::uint32_t mask, Convert on_host) {
    expect_like("cvt.u16.u32 h, %r1; cvt.u8.u32 byte, %r1;" + instruction,
                table(kThreads, [=](std::uint32_t i) { return i * 0x4d01 & mask; }),
                [&](std::uint32_t bits) {
                  const auto pair = on_host(bits);
                  return std::uint32_t{pair.y} << 16 | pair.x;
                });
  }

  // What the rounding gives for each value of the random bits, all 256 in each byte.
  std::multiset<std::uint32_t> by_chance(const std::string& body) {
    const Words outputs =
        converted(body, table(kThreads, [](std::uint32_t i) { return i % 256 * 0x01010101; }));
    return {outputs.begin(), outputs.begin() + 256};
  }
};

TEST_F(NarrowConversions, NarrowFloatsAsCudaDoes) {
  expect_narrowing("rn.satfinite.e2m1x2", [](float2 pair) {
    return __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
  });
  for (const auto format : {__NV_E2M3, __NV_E3M2}) {
    expect_narrowing(
        format == __NV_E2M3 ? "rn.satfinite.e2m3x2" : "rn.satfinite.e3m2x2",
        [=](float2 pair) { return __nv_cvt_float2_to_fp6x2(pair, format, cudaRoundNearest); });
  }
  for (const auto format : {__NV_E4M3, __NV_E5M2}) {
    expect_narrowing(
        format == __NV_E4M3 ? "rn.satfinite.e4m3x2" : "rn.satfinite.e5m2x2",
        [=](float2 pair) { return __nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, format); });
  }
}

TEST_F(NarrowConversions, MakeScalesAsCudaDoes) {
  for (const auto rounding : {cudaRoundZero, cudaRoundPosInf}) {
    for (const auto saturation : {__NV_NOSAT, __NV_SATFINITE}) {
      const std::string modifiers =
          fmt::format("{}{}.ue8m0x2", rounding == cudaRoundZero ? "rz" : "rp",
                      saturation == __NV_NOSAT ? "" : ".satfinite");
      expect_narrowing(modifiers, [=](float2 pair) {
        return __nv_cvt_float2_to_e8m0x2(pair, saturation, rounding);
      });
      expect_like("cvt." + modifiers + ".bf16x2 h, %r1; cvt.u32.u16 %r0, h;", floats(),
                  [=](std::uint32_t bits) -> std::uint32_t {
                    __nv_bfloat162_raw pair;
                    pair.x = bits;
                    pair.y = bits >> 16;
                    return __nv_cvt_bfloat162raw_to_e8m0x2(pair, saturation, rounding);
                  });
    }
  }
}

TEST_F(NarrowConversions, WidenAsCudaDoes) {
  expect_widening("cvt.rn.f16x2.e2m1x2 %r0, byte;", 0xff,
                  [](std::uint8_t bits) { return __nv_cvt_fp4x2_to_halfraw2(bits, __NV_E2M1); });
  expect_widening("cvt.rn.f16x2.e2m3x2 %r0, h;", 0x3f3f,
                  [](std::uint16_t bits) { return __nv_cvt_fp6x2_to_halfraw2(bits, __NV_E2M3); });
  expect_widening("cvt.rn.f16x2.e3m2x2 %r0, h;", 0x3f3f,
                  [](std::uint16_t bits) { return __nv_cvt_fp6x2_to_halfraw2(bits, __NV_E3M2); });
  expect_widening("cvt.rn.bf16x2.ue8m0x2 %r0, h;", 0xffff, __nv_cvt_e8m0x2_to_bf162raw);
}

TEST_F(NarrowConversions, ReluClearsOnlyTheNegativeValue) {
  EXPECT_THAT(results(".reg .b8 e; cvt.rn.satfinite.relu.e2m1x2.f32 e, 3.0, -3.0;"
                      "cvt.u32.u8 %r0, e;"),
              Each(0x50U));
}

TEST_F(NarrowConversions, RoundByChanceInProportionToWhatIsDropped) {
  // Each value is a quarter of the way from 1 to the next number, or is 1 itself.
  const auto bf16 = by_chance("cvt.rs.bf16x2.f32 %r0, 0fBF804000, 1.0, %r1;");
  EXPECT_EQ(bf16.count(0xbf813f80), 64);
  EXPECT_EQ(bf16.count(0xbf803f80), 192);
  const auto f16 = by_chance("cvt.rs.f16x2.f32 %r0, 1.0, 0f3F800800, %r1;");
  EXPECT_EQ(f16.count(0x3c003c01), 64);
  const auto fp4 = by_chance(
      "cvt.rs.satfinite.e2m1x4.f32 h, {1.125, 100.0, -0.0, 1.0}, %r1; cvt.u32.u16 %r0, h;");
  EXPECT_EQ(fp4.count(0x3782), 64);
  EXPECT_EQ(fp4.count(0x2782), 192);
  const auto fp8 =
      by_chance("cvt.rs.relu.satfinite.e4m3x4.f32 %r0, {1.0, -1.0, 1e9, 1.03125}, %r1;");
  EXPECT_EQ(fp8.count(0x38007e39), 64);
  EXPECT_EQ(fp8.count(0x38007e38), 192);
}

}  // namespace
}  // namespace tilefuzz::cpu
