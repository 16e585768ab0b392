// ldmatrix, stmatrix and mma on elements of 8 bits or fewer, and block scales.
#include <fmt/format.h>

#include <bit>

#include "../kernel_fixture.hpp"
#include "cpu/ops/float_formats.hpp"

namespace tilefuzz::cpu {
namespace {

// The word whose four bytes follow a rule.
template <typename Rule>
std::uint32_t word_of(Rule byte) {
  std::uint32_t word = 0;
  for (std::uint32_t i = 0; i < 4; ++i) word |= (byte(i) & 0xffU) << 8 * i;
  return word;
}

class ByteMatrices : public KernelTest {
 protected:
  ByteMatrices() { declarations = ".shared .align 16 .b8 lines[512];"; }

  static std::uint32_t byte_at(std::uint32_t line, std::uint32_t i) {
    return (line * 53 + i * i * 7 + i) & 0xff;
  }

  static std::uint32_t packed_at(std::uint32_t line, std::uint32_t i, std::uint32_t bits) {
    const std::uint32_t first = i * bits / 8;
    return (byte_at(line, first) | byte_at(line, first + 1) << 8) >> i * bits % 8 &
           ((1 << bits) - 1);
  }

  // Each lane writes the first bytes of its line, whose address is then in %r7.
  Words with_lines(std::uint32_t written_bytes, const std::string& body) {
    std::string fill =
        "mov.u32 %r7, lines; mad.lo.u32 %r7, %t, 16, %r7; mad.wide.u32 %d0, %t, 16, %b;";
    for (std::uint32_t at = 0; at < written_bytes; at += 4)
      fill += fmt::format("ld.global.b32 %r1, [%d0+{0}]; st.shared.b32 [%r7+{0}], %r1;", at);
    return results(fill + "bar.warp.sync -1;" + body, holding(table(128, [](std::uint32_t word) {
                     return word_of([=](auto i) { return byte_at(word / 4, word % 4 * 4 + i); });
                   })));
  }

  const std::vector<std::pair<std::uint32_t, std::string>> kFormats{
      {4, "b8x16.b4x16_p64"}, {6, "b8x16.b6x16_p32"}, {8, "b8"}};
};

TEST_F(ByteMatrices, AreUnpackedWithoutAReadOfTheirPadding) {
  for (const auto& [bits, format] : std::span(kFormats).first(2)) {
    EXPECT_EQ(
        with_lines(2 * bits, "ldmatrix.sync.aligned.m8n16.x4.shared." + format +
                                 " {%r1, %r2, %r0, %r3}, [%r7];"),
        table(32, [bits = bits](std::uint32_t lane) {
          return word_of([=](auto i) { return packed_at(16 + lane / 4, lane % 4 * 4 + i, bits); });
        }));
  }
  EXPECT_EQ(verdict("ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {%r0}, [lines];"
                    "st.global.b32 [%mine], %r0;",
                    {allocate(128)}),
            "uninitialized-read shared");
}

TEST_F(ByteMatrices, AreTransposedSixteenLinesAtATime) {
  for (const auto& [bits, format] : kFormats) {
    EXPECT_EQ(with_lines(2 * bits, "ldmatrix.sync.aligned.m16n16.x2.trans.shared." + format +
                                       " {%r1, %r2, %r3, %r0}, [%r7];"),
              table(32, [bits = bits](std::uint32_t lane) {
                return word_of(
                    [=](auto i) { return packed_at(16 + lane % 4 * 4 + i, 8 + lane / 4, bits); });
              }));
  }
}

TEST_F(ByteMatrices, NeedAddressesInSixteenLanesForEachTransposedMatrix) {
  const auto with_wild_lane = [&](int lane) {
    return verdict(fmt::format(R"(
      mov.u32 %r7, lines; setp.eq.u32 %p0, %t, {}; @%p0 add.u32 %r7, %r7, 512;
      ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {{%r0, %r1}}, [%r7];)",
                               lane));
  };
  EXPECT_EQ(with_wild_lane(15), "out-of-bounds shared");
  EXPECT_EQ(with_wild_lane(16), "");
}

TEST_F(ByteMatrices, AreStoredAColumnToALine) {
  // Byte i of a lane is 4 * lane + i, and lies where an accumulator's element i does.
  EXPECT_EQ(with_lines(0, R"(
              mad.lo.u32 %r1, %t, 0x04040404, 0x03020100;
              stmatrix.sync.aligned.m16n8.x2.trans.shared.b8 [%r7], {%t, %r1}; bar.warp.sync -1;
              mad.lo.u32 %r7, %t, -12, %r7; ld.shared.b32 %r0, [%r7+128];)"),
            table(32, [](std::uint32_t word) {
              return word_of([=](auto i) {
                const std::uint32_t row = word % 4 * 4 + i;
                const std::uint32_t column = word / 4;
                return 4 * (row % 8 * 4 + column / 2) + row / 8 * 2 + column % 2;
              });
            }));
}

struct NarrowProduct {
  std::string modifiers;
  float (*a_value)(std::uint8_t);
  float (*b_value)(std::uint8_t);
  std::uint32_t bits = 8;
  std::uint32_t scales = 0;
  bool is_sparse = false;
};

// Registers hold noise, and the reference finds each element by the manual's formulas.
class NarrowProducts : public KernelTest {
 protected:
  enum Register : std::uint8_t { kA = 0, kB = 4, kScalesA = 8, kScalesB = 9, kRegisters = 10 };
  // Each group of four keeps its elements 1 and 2 in the upper rows, and 0 and 3 in the lower.
  static constexpr const char* kMetadata =
      "and.b32 %r1, %t, 1; mad.lo.u32 %r1, %r1, 0x33333333, 0x99999999;";

  static std::uint32_t held(std::uint32_t lane, std::uint32_t index) {
    return word_of([=](std::uint32_t i) {
      const std::uint32_t noise = ((lane * kRegisters + index) * 4 + i + 1) * 0x9e3779b9 >> 24;
      return index >= kScalesA ? 0x7b + noise % 4 : noise;
    });
  }

  // Of 16 bytes a register, along K. `step` is the distance between such registers.
  static std::uint8_t element(std::uint32_t first, std::uint32_t step, std::uint32_t row,
                              std::uint32_t bit) {
    return held(row * 4 + bit / 32 % 4, first + bit / 128 * step) >> bit % 32;
  }

  static float expected(const NarrowProduct& form, std::uint32_t row, std::uint32_t column) {
    const auto scale =
        form.modifiers.ends_with("ue4m3") ? ops::ue4m3_to_float : ops::ue8m0_to_float;
    double sum = 1024;
    for (std::uint32_t bit = 0; bit < 256; bit += form.bits) {
      const std::uint32_t place = bit / 8 % 2 == 0 ? (row < 8 ? 1 : 0) : (row < 8 ? 2 : 3);
      const std::uint32_t b_bit = form.is_sparse ? bit / 16 * 32 + place * 8 + bit % 8 : bit;
      double term = form.a_value(element(kA + row / 8, 2, row % 8, bit)) *
                    form.b_value(element(kB, 1, column, b_bit));
      if (form.scales != 0) {
        const std::uint32_t shift = 8 * (4 - form.scales + bit * form.scales / 256);
        term *= scale(held(row % 8 * 4 + 2 + row / 8, kScalesA) >> shift);
        term *= scale(held(column * 4 + 3, kScalesB) >> shift);
      }
      sum += term;
    }
    return static_cast<float>(sum);
  }

  // It selects the last bytes and the last threads. `change` runs between the loads and the
  // product.
  static std::string body_of(const NarrowProduct& form, const std::string& change = "") {
    std::string body = ".reg .b32 x<10>, d<4>, c; mov.f32 c, 1024.0; mad.wide.u32 %d0, %t, 40, %b;";
    for (int i = 0; i < kRegisters; ++i)
      body += fmt::format("ld.global.b32 x{}, [%d0+{}];", i, 4 * i);
    return body + kMetadata + change +
           fmt::format(
               "mma.sync.aligned{}.m16n8k{}.row.col.{} {{d0, d1, d2, d3}}, {{x0, x1, x2, x3}}, "
               "{{x4, x5{}}}, {{c, c, c, c}}{}{};",
               form.is_sparse ? ".sp::ordered_metadata" : "",
               (form.is_sparse ? 512 : 256) / form.bits, form.modifiers,
               form.is_sparse ? ", x6, x7" : "", form.is_sparse ? ", %r1, 0" : "",
               form.scales == 0 ? ""
                                : fmt::format(", x8, {{{0}, 1}}, x9, {{{0}, 3}}", 4 - form.scales));
  }

  std::uint64_t registers() {
    return holding(
        table(32 * kRegisters, [](auto i) { return held(i / kRegisters, i % kRegisters); }));
  }

  // The lanes whose result number `index` is tainted, when these lanes lack that register.
  LaneMask tainted_lanes(const std::string& name, LaneMask lacking, int index) {
    const std::string change = fmt::format(R"(
      .shared .b32 unwritten; mov.u32 %r2, %lanemask_eq; and.b32 %r2, %r2, {}; setp.ne.u32 %p0, %r2, 0;
      @%p0 ld.shared.b32 {}, [unwritten];)",
                                           lacking, name);
    LaneMask lanes = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      run(body_of(kNvfp4, change) +
              fmt::format("setp.eq.u32 %p1, %t, {}; @%p1 st.global.b32 [%a], d{};", lane, index),
          {allocate(4), registers()});
      if (!seen.findings.empty()) lanes |= lane_bit(lane);
    }
    return lanes;
  }

  static float padded_e2m1(std::uint8_t bits) { return ops::e2m1_to_float(bits >> 2); }

  const NarrowProduct kNvfp4{"kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3",
                             ops::e2m1_to_float, ops::e2m1_to_float, 4, 4};
};

TEST_F(NarrowProducts, MultiplyAndScaleAsEachKindSays) {
  for (NarrowProduct form : std::vector<NarrowProduct>{
           {"kind::f8f6f4.f32.e2m1.e3m2.f32", padded_e2m1, ops::e3m2_to_float},
           {"kind::mxf8f6f4.block_scale.f32.e2m3.e2m1.f32.ue8m0", ops::e2m3_to_float, padded_e2m1,
            8, 1},
           {"kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", ops::e2m1_to_float,
            ops::e2m1_to_float, 4, 2},
           kNvfp4}) {
    for (const bool is_sparse : {false, true}) {
      form.is_sparse = is_sparse;
      for (const std::uint32_t i : {0, 3}) {
        const Words sums =
            results(body_of(form) + fmt::format("mov.b32 %r0, d{};", i), registers());
        for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
          ASSERT_FLOAT_EQ(std::bit_cast<float>(sums[lane]),
                          expected(form, lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2))
              << form.modifiers << (is_sparse ? " sparse" : "") << " lane " << lane;
        }
      }
    }
  }
}

TEST_F(NarrowProducts, OppositeScalesCancelWithoutOverflow) {
  const NarrowProduct form{"kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", nullptr, nullptr, 4,
                           2};
  const std::string first = "mov.b32 %r0, d0;";
  EXPECT_EQ(results(body_of(form, "mov.b32 x8, 0xfefefefe; mov.b32 x9, 0;") + first, registers()),
            results(body_of(form, "mov.b32 x8, 0x7f7f7f7f; mov.b32 x9, x8;") + first, registers()));
}

TEST_F(NarrowProducts, AnUnwrittenScaleOrRowTaintsOnlyWhatItReaches) {
  // Lane 7 has the scales of row 9 of A, and of column 1 of B. Those of lane 5 are not selected.
  EXPECT_EQ(tainted_lanes("x8", lane_bit(7), 2), 0xf0);
  EXPECT_EQ(tainted_lanes("x8", lane_bit(7), 0), 0);
  EXPECT_EQ(tainted_lanes("x9", lane_bit(7), 1), 0x11111111);
  EXPECT_EQ(tainted_lanes("x9", lane_bit(5), 1), 0);
  // Lanes 8 to 11 have half of row 2.
  EXPECT_EQ(tainted_lanes("x0", 0xf00, 0), 0xf00);
}

}  // namespace
}  // namespace tilefuzz::cpu
