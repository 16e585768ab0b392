// What the instructions of tcgen05 leave in tensor memory.
#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <random>
#include <sstream>

#include "tensor_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class TensorResults : public TensorTest {
 protected:
  static constexpr std::uint32_t kPairWords = 2 * kLanes * kColumns;

  explicit TensorResults(const std::string& arch = "sm_100a") : TensorTest(arch) {}

  std::uint32_t& cell(std::uint32_t lane, std::uint32_t column, std::uint32_t block = 0) {
    return cells.at((block * kLanes + lane) * kColumns + column);
  }
  float real(std::uint32_t lane, std::uint32_t column, std::uint32_t block = 0) {
    return std::bit_cast<float>(cell(lane, column, block));
  }

  // Puts an element of `bits` bits into a row of a tile, whose 16-byte chunks each hold
  // `per_chunk`.
  void put(std::uint32_t tile, std::uint32_t row, std::uint32_t k, std::uint32_t value,
           std::uint32_t bits, std::uint32_t per_chunk = 0) {
    if (per_chunk == 0) per_chunk = 128 / bits;
    const std::uint32_t chunk = tile + row / 8 * 512 + row % 8 * 16 + k / per_chunk * 128;
    for (std::uint32_t bit = 0; bit < bits; ++bit) {
      const std::uint32_t at = chunk * 8 + k % per_chunk * bits + bit;
      tiles.at(at / 32) = (tiles[at / 32] & ~(1U << at % 32)) | (value >> bit & 1) << at % 32;
    }
  }

  // Each block starts with `tiles` and `cells`, runs this, and leaves its cells there.
  void run_on_cells(const std::string& work) {
    const auto for_each_column = [](const char* step) {
      return fmt::format(R"({{
        mad.lo.u32 %i, %rank, {0}, %t; mad.wide.u32 %d1, %i, {1}, %a; mov.u32 %i, 0;
        next: add.u32 %r1, %own, %i; {3}
        add.u64 %d1, %d1, 4; add.u32 %i, %i, 1; setp.lt.u32 %more, %i, {2}; @%more bra next; }})",
                         kLanes, 4 * kColumns, kColumns, step);
    };
    const std::string fill_tiles = fmt::format(R"({{
      mad.wide.u32 %d1, %rank, {0}, %b; mul.lo.u32 %i, %t, 4;
      next: mad.wide.u32 %d2, %i, 1, %d1; ld.global.u32 %r0, [%d2];
      mov.u32 %r1, tiles; add.u32 %r1, %r1, %i; st.shared.u32 [%r1], %r0;
      add.u32 %i, %i, 512; setp.lt.u32 %more, %i, {0}; @%more bra next; }} fence.proxy.async;)",
                                               kTileBytes);
    const std::uint64_t image = holding(cells);
    run_clean(within_allocation(
                  fill_tiles +
                  for_each_column("ld.global.u32 %r0, [%d1];"
                                  "tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r0};") +
                  "tcgen05.wait::st.sync.aligned;" + kSync + work + commit() + wait_at("done") +
                  for_each_column("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r0}, [%r1];"
                                  "tcgen05.wait::ld.sync.aligned; st.global.u32 [%d1], %r0;")),
              {image, holding(tiles)});
    cells = words_at(image, cells.size());
  }

  void multiply(const std::string& modifiers, const std::string& operands) {
    run_on_cells(
        fmt::format("@%issuer tcgen05.mma{}.cta_group::{} {};", modifiers, blocks, operands));
  }

  // Makes element (m, n) of an integer product m + 256 n, for rows below 256 and columns below 128.
  void number_the_result(std::uint32_t m, std::uint32_t n) {
    for (std::uint32_t row = 0; row < m; ++row) {
      const std::uint32_t tile = row / (m / blocks) * kTileBytes;
      put(tile, row % (m / blocks), 0, row, 8);
      put(tile, row % (m / blocks), 17, 128, 8);
    }
    for (std::uint32_t column = 0; column < n; ++column) {
      const std::uint32_t tile = column / (n / blocks) * kTileBytes + kTileOfB;
      put(tile, column % (n / blocks), 0, 1, 8);
      put(tile, column % (n / blocks), 17, 2 * column, 8);
    }
  }
  static constexpr std::uint32_t kIntoS32 = 2 << 4;
  static std::string plain(std::uint32_t instruction, const char* rest = "%no") {
    return fmt::format("[%base], %a_tile, %b_tile, {}, {}", instruction, rest);
  }

  void number_the_cells() { cells = counting(kPairWords); }
  static std::uint32_t number_of(std::uint32_t lane, std::uint32_t column) {
    return lane * kColumns + column;
  }

  Words cells = Words(kPairWords);
  Words tiles = Words(2 * kTileBytes / 4);
};

// Each thread loads four registers, and stores them to its own lane from column 64 on.
TEST_F(TensorResults, LoadsHaveTheirShapes) {
  struct Shape {
    const char* form;
    const char* more;
    Words cells_of_thread_21;  // lanes and columns in turn
  };
  for (const auto& [form, more, expected] :
       std::vector<Shape>{{"32x32b.x4", "", {21, 0, 21, 1, 21, 2, 21, 3}},
                          {"16x64b.x4", "", {13, 0, 13, 2, 13, 4, 13, 6}},
                          {"16x128b.x2", "", {5, 1, 13, 1, 5, 5, 13, 5}},
                          {"16x256b.x1", "", {5, 2, 5, 3, 13, 2, 13, 3}},
                          {"16x32bx2.x4", ", 16", {5, 16, 5, 17, 5, 18, 5, 19}}}) {
    number_the_cells();
    run_on_cells(fmt::format(R"(
      tcgen05.ld.sync.aligned.{0}.b32 {{%r0, %r1, %r2, %r3}}, [%own]{1};
      tcgen05.st.sync.aligned.32x32b.x4.b32 [%own+64], {{%r0, %r1, %r2, %r3}};
      tcgen05.st.sync.aligned.{0}.b32 [%own+96]{1}, {{%r0, %r1, %r2, %r3}};)",
                             form, more));
    for (std::size_t r = 0; r < 4; ++r) {
      const std::uint32_t number = number_of(32 + expected[2 * r], expected[2 * r + 1]);
      EXPECT_EQ(cell(32 + 21, 64 + r), number) << form;
      EXPECT_EQ(cell(32 + expected[2 * r], 96 + expected[2 * r + 1]), number) << form;
    }
  }
}

TEST_F(TensorResults, HalvesArePackedFromNeighbouringColumns) {
  cell(3, 2) = 0xaaaa1111;
  cell(3, 3) = 0xbbbb2222;
  run_on_cells(R"(
    tcgen05.ld.sync.aligned.32x32b.x2.pack::16b.b32 {%r0, %r1}, [%own];
    tcgen05.st.sync.aligned.32x32b.x1.b32 [%own+8], {%r1};
    tcgen05.st.sync.aligned.32x32b.x1.unpack::16b.b32 [%own+10], {%r1};)");
  EXPECT_EQ(cell(3, 8), 0x22221111);
  EXPECT_EQ(cell(3, 10), 0x1111);
  EXPECT_EQ(cell(3, 11), 0x2222);
}

TEST_F(TensorResults, CopiesRepeatTheirRowsAcrossQuarters) {
  for (std::uint32_t row = 0; row < kLanes; ++row) put(0, row, 1, row + 1, 32);
  for (const auto& [form, rows] :
       std::vector<std::pair<const char*, Words>>{{"128x256b", {0, 32, 64, 96}},
                                                  {"128x128b", {0, 32, 64, 96}},
                                                  {"64x128b.warpx2::02_13", {0, 32, 0, 32}},
                                                  {"64x128b.warpx2::01_23", {0, 0, 32, 32}},
                                                  {"32x128b.warpx4", {0, 0, 0, 0}},
                                                  {"4x256b", {0, 1, 2, 3}}}) {
    run_on_cells(fmt::format("@%issuer tcgen05.cp.cta_group::1.{} [%base+8], %a_tile;", form));
    EXPECT_EQ(table(4, [&](auto quarter) { return cell(32 * quarter, 9) - 1; }), rows) << form;
  }
}

TEST_F(TensorResults, CopiesGiveNarrowValuesAByteEach) {
  put(0, 0, 5, 0xf, 4, 16);
  put(kTileOfB, 0, 5, 0x3f, 6, 16);
  run_on_cells(R"(
    @%issuer tcgen05.cp.cta_group::1.128x128b.b8x16.b4x16_p64 [%base], %a_tile;
    @%issuer tcgen05.cp.cta_group::1.128x128b.b8x16.b6x16_p32 [%base+4], %b_tile;)");
  EXPECT_EQ(cell(0, 1), 0x3c00);
  EXPECT_EQ(cell(0, 5), 0x3f00);
}

TEST_F(TensorResults, AShiftMovesEachLaneButAQuartersLast) {
  number_the_cells();
  run_on_cells("@%issuer tcgen05.shift.cta_group::1.down [%base+8];");
  EXPECT_EQ(cell(40, 15), number_of(41, 15));
  EXPECT_EQ(cell(63, 15), number_of(63, 15));
  EXPECT_EQ(cell(40, 16), number_of(40, 16));
}

TEST_F(TensorResults, AProductOf128RowsHasARowInEachLane) {
  number_the_result(128, 16);
  cell(77, 9) = 1'000'000;
  cell(78, 9) = 5;
  multiply(".kind::i8", plain(shape(128, 16, kIntoS32), "{0, 0, 0x4000, 0}, %yes"));
  EXPECT_EQ(cell(77, 9), 1'000'000 + 77 + 256 * 9);
  EXPECT_EQ(cell(78, 9), 5) << "its lane is disabled";
}

TEST_F(TensorResults, AProductOf64RowsTakesHalfOfEachQuarter) {
  number_the_result(64, 16);
  multiply(".kind::i8",
           fmt::format("[%base+0x100000], %a_tile, %b_tile, {}, %no", shape(64, 16, kIntoS32)));
  EXPECT_EQ(cell(64 + 16 + 3, 9), 35 + 256 * 9);
  EXPECT_EQ(cell(64 + 3, 9), 0);
}

TEST_F(TensorResults, APairSharesTheRowsOfAAndTheColumnsOfB) {
  use_pair();
  number_the_result(256, 64);
  multiply(".kind::i8", plain(shape(256, 64, kIntoS32)));
  EXPECT_EQ(cell(5, 40, 0), 5 + 256 * 40);
  EXPECT_EQ(cell(5, 10, 1), 133 + 256 * 10);
  number_the_result(128, 64);
  multiply(".kind::i8", plain(shape(128, 64, kIntoS32)));
  EXPECT_EQ(cell(64 + 5, 10, 1), 69 + 256 * 42);
}

TEST_F(TensorResults, AWeightStationaryProductCanMaskAndShiftColumns) {
  number_the_result(32, 80);
  multiply(".ws.kind::i8", plain(shape(32, 64, kIntoS32)));
  EXPECT_EQ(cell(96 + 5, 3), 5 + 256 * 51);
  // Four columns are used and then three are zero, from column 2 of B on.
  multiply(".ws.kind::i8", plain(shape(32, 64, kIntoS32), "%no, 0x0203028000000000"));
  EXPECT_EQ(table(8, [&](auto column) { return cell(0, column) / 256; }),
            (Words{2, 3, 4, 5, 0, 0, 0, 9}));
}

TEST_F(TensorResults, FactorsCanBeNegatedAndTakenFromTensorMemory) {
  cell(70, 65) = 0x4000 << 16;  // k = 3 is 2
  cell(70, 4) = std::bit_cast<std::uint32_t>(40.0F);
  put(kTileOfB, 4, 3, 0x4200, 16);  // 3
  multiply(".kind::f16", fmt::format("[%base], [%base+64], %b_tile, {}, %yes, 2",
                                     shape(128, 8, kIntoF32 | 1 << 14)));
  EXPECT_EQ(real(70, 4), 40.0F / 4 - 6);
}

TEST_F(TensorResults, MetadataPlacesTheElementsOfASparseFactor) {
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) cell(lane, 65) = 0x44444444;
  // Row 9 has its metadata in the upper halves of lanes 1 and 9. Its group 4 has places 1 and 3.
  cell(9, 65) = 0x444d4444;
  put(0, 9, 9, 0x4000, 16);
  put(kTileOfB, 0, 19, 0x4200, 16);
  put(kTileOfB, 0, 18, 0x7e00, 16);  // a NaN that no element of A meets
  multiply(".sp.kind::f16", fmt::format("[%base], %a_tile, %b_tile, [%base+64], {}, %no",
                                        shape(128, 8, kIntoF32 | 4 | 1)));
  EXPECT_EQ(real(9, 0), 6);
}

class TensorResultsOfSm103 : public TensorResults {
 protected:
  TensorResultsOfSm103() : TensorResults("sm_103a") {}
};

TEST_F(TensorResultsOfSm103, ALoadCanReduceItsColumns) {
  cell(7, 0) = std::bit_cast<std::uint32_t>(2.0F);
  cell(7, 1) = std::bit_cast<std::uint32_t>(-3.0F);
  run_on_cells(R"(
    tcgen05.ld.red.sync.aligned.32x32b.x2.max.abs.f32 {%r0, %r1}, %r2, [%own];
    tcgen05.ld.red.sync.aligned.32x32b.x2.min.s32 {%r0, %r1}, %r3, [%own];
    tcgen05.st.sync.aligned.32x32b.x2.b32 [%own+8], {%r2, %r3};)");
  EXPECT_EQ(real(7, 8), 3);
  EXPECT_EQ(real(7, 9), -3);
}

TEST_F(TensorResultsOfSm103, TheScalesOfK96GoOnInTheNextBlock) {
  put(0, 0, 95, 2, 4);         // 1
  put(kTileOfB, 0, 95, 5, 4);  // 3
  for (std::uint32_t column = 64; column < 80; ++column) cell(0, column) = 0x7f7f7f7f;
  cell(0, 68) = 0x7f7f7f81;
  multiply(".kind::mxf4.block_scale.block32",
           plain(shape(128, 8, types(1, 1) | 1 << 23 | 2 << 29 | 1U << 31),
                 "[%base+64], [%base+72], %no"));
  EXPECT_EQ(real(0, 0), 12);
}

Words hexadecimal_words(const std::string& text) {
  Words words;
  std::istringstream stream(text);
  for (std::uint32_t word = 0; stream >> std::hex >> word;) words.push_back(word);
  return words;
}

// An infinity in the last row keeps the whole product from being summed exactly.
TEST_F(TensorResults, ExactSumsHaveTheBitsOfAnyOthers) {
  constexpr std::uint32_t kColumnsOfD = 32;
  constexpr std::uint32_t kInfinity = 0x7c00;
  const std::array<std::uint32_t, 6> halves{0, 0x8000, 0x3c00, 0xbc00, 0x4200, 0xb800};
  const std::array cells_of_tiles{-0.0F, -5.25F, 1.0F / 3, 0x1p25F, 0x1p20F, NAN};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (std::uint32_t k = 0; k < 16; ++k) {
    for (std::uint32_t row = 1; row < kLanes; ++row) put(0, row, k, halves[random() % 6], 16);
    for (std::uint32_t n = 0; n < kColumnsOfD; ++n) put(kTileOfB, n, k, halves[random() % 6], 16);
  }
  const auto result_with = [&](std::uint32_t last_element) {
    for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
      for (std::uint32_t n = 0; n < kColumnsOfD; ++n)
        cell(lane, n) = std::bit_cast<std::uint32_t>(n < 8 ? 7 : cells_of_tiles[lane / 16 % 6]);
    }
    put(0, kLanes - 1, 0, last_element, 16);
    multiply(".kind::f16", plain(shape(128, kColumnsOfD, kIntoF32), "%yes"));
    return Words(cells.begin(), cells.begin() + number_of(kLanes - 1, 0));
  };
  EXPECT_EQ(result_with(0), result_with(kInfinity));
  EXPECT_EQ(real(0, 0), 7);
}

TEST_F(TensorResults, SumsAreThoseOfAB200) {
  std::ifstream file(TILEFUZZ_TEST_DIR "/b200_sums.txt");
  int count = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream stream(line);
    std::array<std::string, 6> fields;
    for (std::string& field : fields) std::getline(stream, field, ';');
    const auto& [modifiers, numbers, a, b, a_scales, b_scales] = fields;
    const Words words = hexadecimal_words(numbers);
    const auto [more, bits, per_chunk, c, d] =
        std::tie(words[0], words[1], words[2], words[3], words[4]);
    std::ranges::fill(tiles, 0);
    for (const auto& [tile, elements] : {std::pair{0U, a}, std::pair{kTileOfB, b}}) {
      const std::uint32_t width = tile == 0 ? bits >> 8 : bits & 0xff;
      for (std::uint32_t k = 0; const std::uint32_t value : hexadecimal_words(elements))
        put(tile, 0, k++, value, width, per_chunk);
    }
    cell(0, 0) = c;
    const bool is_scaled = !a_scales.empty();
    if (is_scaled) {
      cell(0, 64) = hexadecimal_words(a_scales).at(0);
      cell(0, 68) = hexadecimal_words(b_scales).at(0);
    }
    multiply(modifiers,
             plain(shape(128, 8, more), is_scaled ? "[%base+64], [%base+68], %yes" : "%yes"));
    EXPECT_EQ(cell(0, 0), d) << line;
    ++count;
  }
  EXPECT_EQ(count, 59);
}

}  // namespace
}  // namespace tilefuzz::cpu
