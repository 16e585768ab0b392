#include <gmock/gmock.h>

#include <utility>

#include "objects.hpp"
#include "shadow/rules/fault.hpp"

namespace tilefuzz::shadow {
namespace {

using ptx::Shape;
using ptx::Space;
using testing::HasSubstr;

Object in_space(Space space, ObjectKind kind, std::string name, std::uint32_t alignment = 0) {
  return {.kind = kind,
          .space = space,
          .bounds = {.base = 1024, .size_bytes = 512},
          .name = std::move(name),
          .declared_alignment = alignment};
}

Object shared_tile() { return in_space(Space::Shared, ObjectKind::Variable, "tile", 2); }

// A naturally aligned read of `size_bytes`.
AccessFault fault_at(Rule rule, const Object& object, std::int64_t offset,
                     std::uint32_t size_bytes) {
  return {.rule = rule,
          .footprint = {.alignment = size_bytes, .size_bytes = size_bytes},
          .instruction = "ld",
          .space = object.space,
          .address = object.bounds.base + offset,
          .size_bytes = size_bytes,
          .object = object};
}

Finding outside(const Object& object, std::int64_t offset, std::uint32_t size_bytes = 4) {
  return describe(fault_at(Rule::Bounds, object, offset, size_bytes));
}

TEST(Describe, GivesTheDistanceFromTheObject) {
  const Finding finding = outside(shared_tile(), 512, 16);
  EXPECT_EQ(finding.kind, Kind::OutOfBounds);
  EXPECT_EQ(finding.space, Space::Shared);
  EXPECT_EQ(finding.message,
            "starts 0 bytes past the end of tile (512 bytes at shared offset 1024)");
  EXPECT_EQ(finding.cure, "");
  EXPECT_THAT(outside(shared_tile(), 504, 16).message, HasSubstr("runs 8 bytes past the end"));
  EXPECT_THAT(outside(shared_tile(), -1, 1).message, HasSubstr("starts 1 byte before tile"));
  EXPECT_THAT(outside(shared_tile(), 0xfffff000).message, HasSubstr("4096 bytes before tile"));
}

TEST(Describe, IndexesAHarnessBuffer) {
  const Object a = float_matrix(17, 64, 64);
  EXPECT_EQ(outside(a, 4352 + 12).message,
            "starts 12 bytes past the end of a (4352 bytes): a[17, 3], shape 17x64");
  EXPECT_THAT(outside(a, -4).message, HasSubstr("a[0, -1]"));
  EXPECT_THAT(outside(a, -248).message, HasSubstr("a[-1, 2]"));
}

TEST(Describe, KnowsTheGapBetweenRows) {
  EXPECT_EQ(outside(float_matrix(4, 30, 32), 128 + 112, 16).message,
            "runs 8 bytes past the end of a row, between the rows of a (504 bytes): a[1, 28], "
            "shape 4x30, strides (32, 1)");
}

TEST(Describe, NamesTheObjectThatTheAddressLandedIn) {
  AccessFault fault = fault_at(Rule::Bounds, allocation(kBase, 64), 4096 + 8, 4);
  fault.landed_in = allocation(kBase + 4096, 100);
  EXPECT_THAT(describe(fault).message,
              HasSubstr("; it lands at offset 8 of another allocation (100 bytes)"));
}

TEST(Describe, DoesNotBlameAFarObjectForAWildAddress) {
  AccessFault fault = fault_at(Rule::Bounds, allocation(kBase, 64), 0, 4);
  fault.has_origin = false;
  fault.address = 16;
  EXPECT_EQ(describe(fault).message, "the address is null plus 16 bytes");
  EXPECT_FALSE(describe(fault).object);
}

TEST(Describe, RecognizesWrappedOffsets) {
  constexpr std::int64_t k2To31 = std::int64_t{1} << 31;
  const Object huge = allocation(kBase, (k2To31 + 10) * 4);
  EXPECT_THAT(outside(huge, (5 - k2To31) * 4).cure, HasSubstr("2^31, since index 2147483653"));
  EXPECT_THAT(outside(allocation(kBase, 64), (2 * k2To31 - 1) * 4).cure,
              HasSubstr("index -1 wrapped at 2^32"));
  EXPECT_EQ(outside(huge, -4).cure, "");
}

TEST(Describe, TellsApartWhatMisalignedABuffer) {
  Object shifted = float_matrix(4, 32, 32);
  shifted.bounds.base += 4;
  const Finding by_offset = describe(fault_at(Rule::Alignment, shifted, 16, 16));
  EXPECT_EQ(by_offset.kind, Kind::Misaligned);
  EXPECT_THAT(by_offset.message, HasSubstr("16-byte aligned, and is only 4-byte aligned"));
  EXPECT_THAT(by_offset.cure, HasSubstr("a itself starts 4 bytes past a multiple of 16"));
  EXPECT_THAT(describe(fault_at(Rule::Alignment, float_matrix(4, 32, 34), 136, 16)).cure,
              HasSubstr("rows of a are 136 bytes apart"));
  EXPECT_EQ(describe(fault_at(Rule::Alignment, float_matrix(4, 32, 32), 4, 16)).cure, "");
}

TEST(Describe, AsksForAlignasOnAStackSlot) {
  const Object frame = in_space(Space::Local, ObjectKind::Frame, "gemv", 8);
  const Finding finding = describe(fault_at(Rule::Alignment, frame, 20, 8));
  EXPECT_THAT(finding.message, HasSubstr("at offset 20 of the stack frame of gemv"));
  EXPECT_EQ(finding.cure,
            "this stack slot is 4-byte aligned and is read as 8 bytes: add `alignas(8)`");
}

TEST(Describe, LuckyAlignmentIsAWarning) {
  const Finding finding = describe(fault_at(Rule::DeclaredAlignment, shared_tile(), 32, 16));
  EXPECT_EQ(finding.kind, Kind::Underaligned);
  EXPECT_EQ(finding.cure, "declare tile `alignas(16)`");
}

TEST(Describe, ExplainsLdmatrix) {
  AccessFault fault = fault_at(Rule::Alignment, shared_tile(), 40, 16);
  fault.instruction = "ldmatrix.sync.aligned.m8n8.x4.shared.b16";
  EXPECT_THAT(describe(fault).cure, HasSubstr("pad its rows"));
  fault.rule = Rule::Bounds;
  fault.address = 1024 + 512;
  fault.threads.lanes = 0xffff0000;
  EXPECT_THAT(describe(fault).cure, HasSubstr("use `.x2`"));
  fault.threads.lanes = 0xffffff00;
  EXPECT_EQ(describe(fault).cure, "");
  fault.threads.lanes = 0xff00;
  for (const std::string count : {"x1", "x2"}) {
    fault.instruction = "ldmatrix.sync.aligned.m16n16." + count + ".trans.shared.b8";
    EXPECT_EQ(describe(fault).cure, "") << "the first matrix has 16 rows";
  }
}

TEST(Describe, OnlyAMapInTheWrongSpaceIsABadMap) {
  const Object frame = in_space(Space::Local, ObjectKind::Frame, "k");
  AccessFault fault = fault_at(Rule::AllowedSpace, frame, 0, 128);
  EXPECT_EQ(describe(fault).kind, Kind::OutOfBounds);
  fault.footprint.shape = Shape::TensorMap;
  EXPECT_EQ(describe(fault).kind, Kind::BadTensorMap);
  EXPECT_THAT(describe(fault).cure, HasSubstr("`const __grid_constant__`"));
}

TEST(Describe, TellsASpillingStoreFromAnOversizedMap) {
  AccessFault fault = fault_at(Rule::Bounds, allocation(kBase, 504), 384, 128);
  fault.footprint = {.shape = Shape::TensorGlobal, .direction = ptx::Direction::Write};
  fault.map = float_map(4, 30, 32);
  EXPECT_EQ(describe(fault).message,
            "a row of the box runs 8 bytes past the end of an allocation (504 bytes); box {32, 4} "
            "at {0, 0}, map dimensions {30, 4}, strides {128} bytes");
  EXPECT_THAT(describe(fault).cure, HasSubstr("writes 8 bytes past each row"));
  fault.object = allocation(kBase, 384);
  EXPECT_THAT(describe(fault).cure, HasSubstr("the map describes more"));
}

TEST(Describe, NamesABrokenSize) {
  AccessFault fault = fault_at(Rule::SizeMultiple, shared_tile(), 0, 180);
  fault.footprint.size_multiple = 16;
  EXPECT_EQ(describe(fault).kind, Kind::Misaligned);
  EXPECT_EQ(describe(fault).message, "the size must be a multiple of 16 bytes, and is 180");
}

TEST(Describe, SaysWhereAFreedObjectWasFreed) {
  Object freed = allocation(kBase, 64);
  freed.freed_at = std::vector<Frame>{{"main.cu", 9, "main"}};
  const Finding finding = describe(fault_at(Rule::Liveness, freed, 8, 4));
  EXPECT_EQ(finding.kind, Kind::UseAfterFree);
  EXPECT_EQ(finding.object.value_or(Subject{}).freed_at, freed.freed_at.frames());
}

}  // namespace
}  // namespace tilefuzz::shadow
