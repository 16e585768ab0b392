// Tensor copies of the packed types, with the wider swizzle atoms, and in the modes beyond .tile.
#include <array>
#include <cstring>

#include "copy_fixture.hpp"
#include "shadow/rules/tensor_copy.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::TensorMode;
using shadow::SwizzleAtom;

constexpr std::uint32_t kUntouched = ~0U;

class TensorModes : public TensorCopies {
 protected:
  explicit TensorModes(const std::string& arch = "sm_100a") : TensorCopies(arch) {}

  // `form` is the rank and the mode, and `more` the operands after the barrier.
  std::string load_as(const std::string& form, const shadow::TensorMap& map,
                      const std::vector<int>& at, std::uint32_t size_bytes,
                      const std::string& more = "") {
    return load(fmt::format("cp.async.bulk.tensor.{}.{}.global.mbarrier::complete_tx::bytes"
                            " [tile], [%b, {{{}}}], [full]{}",
                            form, destination, fmt::join(at, ", "), more),
                size_bytes, encoded(map));
  }

  std::string store_as(const std::string& form, const shadow::TensorMap& map,
                       const std::vector<int>& at) {
    return store(fmt::format("cp.async.bulk.tensor.{}.global.shared::cta.bulk_group"
                             " [%b, {{{}}}], [tile]",
                             form, fmt::join(at, ", ")),
                 encoded(map));
  }

  // Two rows of 256 values, whose 32-bit words count from 0.
  shadow::TensorMap packed_map(std::uint32_t type, std::uint32_t box_values = 128) {
    shadow::TensorMap map = map_of({type == shadow::kPadded6BitType ? 48U : 32U, 2}, {1, 2});
    map.data_type = type;
    map.dimensions[0] = 256;
    map.box[0] = box_values;
    return map;
  }

  // The first word of each of the tile's first rows.
  Words row_starts(std::uint32_t count, std::uint32_t row_words = 4) const {
    return table(count, [&](std::uint32_t row) { return tile[std::size_t{row} * row_words]; });
  }

  std::string destination = "shared::cta";
};

TEST_F(TensorModes, EachSwizzleAtomStaysWhole) {
  shadow::TensorMap map = map_of({32, 8}, {32, 8});
  map.swizzle_bytes = 128;
  // The first word of each 16 bytes of a line, less that of the row's start.
  const auto line = [&](SwizzleAtom atom, std::uint32_t row) {
    map.swizzle_atom = atom;
    EXPECT_EQ(load_box(map, {0, 0}), "");
    return table(8, [&](std::uint32_t chunk) { return tile[32 * row + 4 * chunk] - 32 * row; });
  };
  EXPECT_THAT(line(SwizzleAtom::Bytes32, 1), ElementsAre(8, 12, 0, 4, 24, 28, 16, 20));
  EXPECT_THAT(line(SwizzleAtom::Bytes32, 7), ElementsAre(24, 28, 16, 20, 8, 12, 0, 4));
  EXPECT_THAT(line(SwizzleAtom::Bytes32Flipped, 1), ElementsAre(10, 14, 2, 6, 26, 30, 18, 22));
  EXPECT_THAT(line(SwizzleAtom::Bytes32Flipped, 2), ElementsAre(16, 20, 24, 28, 0, 4, 8, 12));
  EXPECT_THAT(line(SwizzleAtom::Bytes64, 3), ElementsAre(16, 20, 24, 28, 0, 4, 8, 12));
  EXPECT_THAT(line(SwizzleAtom::Bytes64, 2), ElementsAre(0, 4, 8, 12, 16, 20, 24, 28));

  EXPECT_EQ(store_box(map, 0, 0), "");
  EXPECT_EQ(words_at(map.base, 33).back(), 100 + 32 + 16);
  map.swizzle_bytes = 64;
  map.box[0] = 16;
  EXPECT_EQ(load_box(map, {0, 0}), "bad-tensor-map global");
}

TEST_F(TensorModes, PackedValuesAreCountedOneByOne) {
  const shadow::TensorMap map = packed_map(shadow::kPacked4BitType, 64);
  EXPECT_EQ(load_as("2d", map, {224, 0}, 64), "");
  EXPECT_THAT(tile_start(10), ElementsAre(28, 29, 30, 31, 0, 0, 0, 0, 60, 61));
  EXPECT_EQ(tile[16], kUntouched);
  EXPECT_EQ(store_as("2d", map, {224, 1}), "");
  EXPECT_THAT(words_at(map.base + 236, 5), ElementsAre(59, 100, 101, 102, 103));
  EXPECT_EQ(load_as("2d", map, {16, 0}, 64), "misaligned global");
  EXPECT_THAT(finding().message, HasSubstr("multiple of 32 values, and the innermost coordinate"));
}

TEST_F(TensorModes, APaddedTypeLeavesGapsThatTheBarrierDoesNotCount) {
  EXPECT_EQ(load_as("2d", packed_map(shadow::kPadded4BitType), {128, 0}, 128), "");
  EXPECT_THAT(tile_start(6), ElementsAre(16, 17, kUntouched, kUntouched, 18, 19));
  EXPECT_EQ(tile[32], 48);

  shadow::TensorMap map = packed_map(shadow::kPadded6BitType);
  map.swizzle_bytes = 128;
  EXPECT_EQ(load_as("2d", map, {0, 0}, 192), "");
  EXPECT_THAT(tile_start(5), ElementsAre(0, 1, 2, kUntouched, 3));
  EXPECT_THAT(Words(&tile[32], &tile[37]), ElementsAre(51, 52, 53, kUntouched, 48));
  EXPECT_EQ(load_as("2d", map, {0, 0}, 256), "deadlock");
  EXPECT_EQ(load_as("2d", map, {64, 0}, 192), "misaligned global");
}

TEST_F(TensorModes, AGapStaysUnwritten) {
  const auto branch_on = [&](int offset_bytes) {
    return verdict(fmt::format(R"(
      mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 128; {};
      wait: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra wait;
      ld.shared.u32 %r0, [tile+{}]; setp.eq.u32 %p1, %r0, 0; @%p1 st.global.u32 [%a], 1;)",
                               box_load({0, 0}), offset_bytes),
                   {allocate(4), encoded(packed_map(shadow::kPadded4BitType))});
  };
  EXPECT_EQ(branch_on(20), "");
  EXPECT_EQ(branch_on(24), "uninitialized-read shared");
}

TEST_F(TensorModes, APaddedBoxIsJudgedWithItsGapsInSharedMemoryAndWithoutInGlobal) {
  shadow::TensorMap map = packed_map(shadow::kPadded4BitType);
  EXPECT_EQ(load(box_load({128, 0}, 2048 - 128), 128, encoded(map)), "out-of-bounds shared");
  map.dimensions[0] = 384;
  EXPECT_EQ(load_as("2d", map, {256, 0}, 128), "out-of-bounds global");
  EXPECT_EQ(finding().access->size_bytes, 64);
}

TEST_F(TensorModes, AStoreOfSixBitValuesTakesOneFromEachByte) {
  const shadow::TensorMap map = packed_map(shadow::kPadded6BitType);
  EXPECT_EQ(store_as("2d", map, {128, 1}), "");
  // The tile's bytes are 100, 0, 0, 0, 101 and so on, and 100 is 36 in 6 bits.
  std::array<std::uint8_t, 96> row{};
  std::memcpy(row.data(), host_pointer(map.base + 192 + 96), row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    EXPECT_EQ(row[i], i % 3 == 0 ? (36 + i / 3) % 64 : 0) << i;
  }
  EXPECT_EQ(words_at(map.base, 72), counting(72));
}

TEST_F(TensorModes, SomeUsesOfPackedTypesDoNotExist) {
  EXPECT_EQ(store_as("2d", packed_map(shadow::kPadded4BitType), {0, 0}), "bad-tensor-map global");
  EXPECT_THAT(finding().message, HasSubstr("can only be loaded"));
  EXPECT_EQ(store("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group"
                  " [%b, {0, 0}], [tile]",
                  encoded(packed_map(shadow::kPacked4BitType))),
            "bad-tensor-map global");
  EXPECT_EQ(store_as("2d", packed_map(shadow::kPadded6BitType, 64), {64, 0}),
            "bad-tensor-map global");
}

TEST_F(TensorModes, AKernelCanSetAPackedTypeAndASwizzleAtom) {
  const std::uint64_t bytes = encoded(map_of({32, 2}, {32, 2}));
  run_clean(R"(
    tensormap.replace.tile.elemtype.global.b1024.b32 [%a], 15;
    tensormap.replace.tile.swizzle_atomicity.global.b1024.b32 [%a], 3;
    tensormap.replace.tile.swizzle_mode.global.b1024.b32 [%a], 3;)",
            {bytes});
  const auto map = decode_tensor_map(host_pointer(bytes)).value_or(shadow::TensorMap{});
  EXPECT_EQ(map.data_type, shadow::kPadded6BitType);
  EXPECT_EQ(map.swizzle_atom, SwizzleAtom::Bytes64);
  EXPECT_THAT(verdict("tensormap.replace.tile.swizzle_mode.global.b1024.b32 [%a], 4;", {bytes}),
              HasSubstr("96-byte swizzle"));
}

struct TensorModesOnSm90 : TensorModes {
  TensorModesOnSm90() : TensorModes("sm_90a") {}
};
struct TensorModesOnSm103 : TensorModes {
  TensorModesOnSm103() : TensorModes("sm_103a") {}
};
struct TensorModesOnSm120 : TensorModes {
  TensorModesOnSm120() : TensorModes("sm_120a") {}
};

TEST_F(TensorModesOnSm90, ThereIsNoPackedType) {
  EXPECT_EQ(load_as("2d", packed_map(shadow::kPacked4BitType), {0, 0}, 128),
            "bad-tensor-map global");
  EXPECT_EQ(finding().message, "the map has a packed type, which sm_90 lacks");
}

TEST_F(TensorModesOnSm103, SixBitValuesAreAlsoStoredInHalfRows) {
  const shadow::TensorMap map = packed_map(shadow::kPadded6BitType, 64);
  EXPECT_EQ(store_as("2d", map, {64, 0}), "");
  EXPECT_EQ(load_as("2d", map, {0, 0}, 96), "bad-tensor-map global");
}

TEST_F(TensorModesOnSm120, APackedTypeIsLoadedOnlyToTheOwnBlock) {
  const shadow::TensorMap map = packed_map(shadow::kPacked4BitType);
  EXPECT_EQ(load_as("2d", map, {0, 0}, 128), "");
  destination = "shared::cluster";
  EXPECT_EQ(load_as("2d", map_of({4, 2}, {4, 2}), {0, 0}, 32), "");
  EXPECT_EQ(load_as("2d", map, {0, 0}, 128), "bad-tensor-map global");
}

TEST_F(TensorModes, AGatherTakesAnyFourRowsAndFillsThoseThatAreClipped) {
  EXPECT_EQ(load_as("2d.tile::gather4", map_of({8, 10}, {4, 1}), {4, 7, -1, 2, 10}, 64), "");
  EXPECT_THAT(row_starts(5), ElementsAre(60, 0, 20, 0, kUntouched));
  EXPECT_EQ(load_as("2d.tile::gather4", map_of({8, 10}, {4, 4}), {0, 0, 1, 2, 3}, 64),
            "bad-tensor-map global");
  EXPECT_THAT(finding().message, HasSubstr("1 row high, and the map's is 4"));
}

TEST_F(TensorModes, EachRowOfAGatherIsJudged) {
  shadow::TensorMap map = map_of({256, 10}, {4, 1});
  map.dimensions[1] = 12;
  EXPECT_EQ(load_as("2d.tile::gather4", map, {0, 0, 11, 2, 3}, 64), "out-of-bounds global");
  EXPECT_THAT(finding().message, HasSubstr("the box {4, 1} at {0, 11}"));
  EXPECT_EQ(seen.findings.size(), 1) << "the refused copy still credits its barrier";
  map.box[0] = 132;
  EXPECT_EQ(load_as("2d.tile::gather4", map, {0, 0, 1, 2, 3}, 4 * 132 * 4), "out-of-bounds shared");
}

TEST_F(TensorModes, AScatterWritesOnlyItsRows) {
  const shadow::TensorMap map = map_of({4, 4}, {4, 1});
  EXPECT_EQ(store_as("2d.tile::scatter4", map, {0, 3, 9, 0, 2}), "");
  const Words stored = words_at(map.base, 16);
  EXPECT_THAT((Words{stored[0], stored[4], stored[8], stored[15]}), ElementsAre(108, 4, 112, 103));
  EXPECT_EQ(store_as("2d.tile::scatter4", map, {0, 0, 1, -1, 2}), "out-of-bounds global");
}

TEST_F(TensorModes, AScatterRacesOnlyOnItsRowsAndCarriesUnwrittenBytes) {
  const shadow::TensorMap map = map_of({4, 8}, {4, 1});
  const auto scatter = [&](int written_rows, int read_row) {
    std::string body;
    for (int row = 0; row < written_rows; ++row) {
      body += fmt::format("st.shared.v4.u32 [tile+{}], {{%t, %t, %t, %t}};", 16 * row);
    }
    return verdict(body + fmt::format(R"(
      fence.proxy.async.shared::cta;
      cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group
          [%b, {{0, 1, 3, 5, 7}}], [tile];
      ld.global.u32 %r0, [%a+{}]; st.global.u32 [%c], %r0;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; fence.proxy.async.global;
      ld.global.u32 %r0, [%a+112]; setp.eq.u32 %p0, %r0, 0; @%p0 st.global.u32 [%c], 1;)",
                                      16 * read_row),
                   {map.base, encoded(map), allocate(4)});
  };
  EXPECT_EQ(scatter(4, 4), "");
  EXPECT_EQ(scatter(4, 5), "race global");
  EXPECT_THAT(scatter(3, 4), testing::StartsWith("uninitialized-read"));
}

class Im2col : public TensorModes {
 protected:
  // Two images of 3 by 2 pixels, each of 4 channels. So a pixel's first word is 4 times its number.
  shadow::TensorMap images(TensorMode mode, std::uint16_t pixels) {
    shadow::TensorMap map = map_of({4, 3, 2, 2}, {4, 1, 1, 1});
    map.mode = mode;
    map.pixels = pixels;
    return map;
  }
};

TEST_F(Im2col, ALoadWalksTheBoundingBoxAndReadsAtItsOffsets) {
  shadow::TensorMap map = images(TensorMode::Im2col, 6);
  map.lower_corner[0] = map.upper_corner[0] = -1;
  EXPECT_EQ(load_as("4d.im2col", map, {0, 1, 0, 0}, 96, ", {2, 0}"), "");
  EXPECT_THAT(row_starts(7), ElementsAre(0, 16, 20, 0, 28, 32, kUntouched));
  map.element_strides[1] = 2;
  EXPECT_EQ(load_as("4d.im2col", map, {0, 1, 1, 0}, 96, ", {0, 0}"), "");
  EXPECT_THAT(row_starts(6), ElementsAre(16, 0, 28, 0, 40, 0));
}

TEST_F(Im2col, AMulticastMaskFollowsTheOffsets) {
  destination = "shared::cluster";
  EXPECT_EQ(load_as("4d.im2col.multicast::cluster", images(TensorMode::Im2col, 1), {0, 0, 0, 0}, 16,
                    ", {2, 1}, 1"),
            "");
  EXPECT_EQ(tile[0], 20);
}

TEST_F(Im2col, TheFirstPixelAndTheOffsetsHaveRanges) {
  const shadow::TensorMap map = images(TensorMode::Im2col, 4);
  EXPECT_EQ(load_as("4d.im2col", map, {0, 2, 1, 7}, 64, ", {255, 255}"), "");
  EXPECT_EQ(load_as("4d.im2col", map, {0, 0, 2, 0}, 64, ", {0, 0}"), "out-of-bounds global");
  EXPECT_THAT(finding().message, HasSubstr("covers 0 to 1 in H, and this one starts at 2"));
  EXPECT_EQ(load_as("4d.im2col", map, {0, -1, 0, 0}, 64, ", {0, 0}"), "out-of-bounds global");
  EXPECT_EQ(load_as("4d.im2col", map, {0, 0, 0, 0}, 64, ", {256, 0}"), "out-of-bounds global");
  EXPECT_THAT(finding().message, HasSubstr("offset in W must be below 256"));
  EXPECT_EQ(load_as("4d.im2col", map, {1, 0, 0, 0}, 64, ", {0, 0}"), "misaligned global");
}

TEST_F(Im2col, AMapThatClaimsTooManyImagesOverruns) {
  shadow::TensorMap map = images(TensorMode::Im2col, 8);
  EXPECT_EQ(load_as("4d.im2col", map, {0, 0, 0, 1}, 128, ", {0, 0}"), "");
  map.dimensions[3] = 3;
  EXPECT_EQ(load_as("4d.im2col", map, {0, 0, 0, 1}, 128, ", {0, 0}"), "out-of-bounds global");
}

TEST_F(Im2col, TheBoundingBoxOfAStoreStaysInTheTensor) {
  shadow::TensorMap map = images(TensorMode::Im2col, 2);
  map.upper_corner[0] = -1;
  EXPECT_EQ(store_as("4d.im2col_no_offs", map, {0, 1, 0, 0}), "");
  const Words stored = words_at(map.base, 16);
  EXPECT_THAT((Words{stored[0], stored[4], stored[8], stored[12]}), ElementsAre(0, 100, 8, 104));
  map.upper_corner[1] = 1;
  EXPECT_EQ(store_as("4d.im2col_no_offs", map, {0, 1, 0, 0}), "bad-tensor-map global");
}

TEST_F(Im2col, TheMapMustBeOfTheInstructionsMode) {
  const std::vector<int> origin{0, 0, 0, 0};
  EXPECT_EQ(load_as("4d.tile", images(TensorMode::Im2col, 1), origin, 16), "bad-tensor-map global");
  EXPECT_THAT(finding().message, HasSubstr("this one is from cuTensorMapEncodeIm2col"));
  EXPECT_EQ(load_as("4d.im2col::w", images(TensorMode::Im2col, 1), origin, 16, ", {0, 0}"),
            "bad-tensor-map global");
  const std::string prefetch =
      "cp.async.bulk.prefetch.tensor.4d.L2.global.im2col [%a, {0, 0, 0, 0}], {0, 0};";
  EXPECT_EQ(verdict(prefetch, {encoded(images(TensorMode::Im2col, 1))}), "");
  EXPECT_EQ(verdict(prefetch, {encoded(images(TensorMode::Tile, 0))}), "bad-tensor-map global");
}

TEST_F(Im2col, AWideLoadStaysInOneRowOfEachImage) {
  const shadow::TensorMap map = images(TensorMode::Im2colWide, 3);
  EXPECT_EQ(load_as("4d.im2col::w", map, {0, 1, 1, 0}, 64, ", {1, 0}"), "");
  EXPECT_THAT(row_starts(5), ElementsAre(16, 20, 36, 40, kUntouched));
  EXPECT_EQ(load_as("4d.im2col::w", map, {0, -2, 1, 0}, 96, ", {3, 1}"), "");
  EXPECT_THAT(row_starts(6), ElementsAre(0, 12, 16, 20, 0, 40));
  EXPECT_EQ(load_as("4d.im2col::w", map, {0, 0, 0, 0}, 48, ", {0, 32}"), "out-of-bounds global");
}

TEST_F(Im2col, TheWideModeOf128PixelsRunsWithoutAHalo) {
  shadow::TensorMap map = images(TensorMode::Im2colWide128, 0);
  EXPECT_EQ(load_as("4d.im2col::w::128", map, {0, 2, 0, 0}, 2048, ", {0, 0}"), "");
  EXPECT_THAT(row_starts(5), ElementsAre(8, 24, 28, 32, 0));
  declarations = ".shared .align 1024 .b8 tile[4096]; .shared .b64 full;";
  EXPECT_THAT(load_as("4d.im2col::w::128", map, {0, 0, 0, 0}, 2112, ", {1, 0}"),
              testing::AllOf(HasSubstr("unchecked"), HasSubstr("halo")));
}

}  // namespace
}  // namespace tilefuzz::cpu
