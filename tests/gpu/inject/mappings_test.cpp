#include "gpu/inject/mappings.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::gpu {
namespace {

class MappingsTest : public testing::Test {
 protected:
  using Spans = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

  Spans spans() const {
    Spans result;
    for (const auto& [base, object] : objects.by_base()) {
      result.emplace_back(base, base + object.bounds.size_bytes);
    }
    return result;
  }

  shadow::ObjectTable objects{0};
  Mappings mappings{objects};
};

TEST_F(MappingsTest, PiecesThatTouchAreOneObject) {
  mappings.map(100, 100, {});
  mappings.map(300, 100, {});
  EXPECT_EQ(spans(), (Spans{{100, 200}, {300, 400}}));
  mappings.map(200, 100, {});
  EXPECT_EQ(spans(), (Spans{{100, 400}}));
  mappings.map(50, 50, {});
  EXPECT_EQ(spans(), (Spans{{50, 400}}));
}

TEST_F(MappingsTest, UnmappingSplitsAnObject) {
  for (const std::uint64_t base : {100, 200, 300, 400, 500}) mappings.map(base, 100, {});
  mappings.unmap(200, 200);
  EXPECT_EQ(spans(), (Spans{{100, 200}, {400, 600}}));
  mappings.unmap(400);
  EXPECT_EQ(spans(), (Spans{{100, 200}, {500, 600}}));
  mappings.unmap(100, 500);
  EXPECT_EQ(spans(), Spans{});
}

TEST_F(MappingsTest, UnmappingBesideAPieceChangesNothing) {
  mappings.map(100, 100, {});
  mappings.unmap(200);
  mappings.unmap(50, 50);
  EXPECT_EQ(spans(), (Spans{{100, 200}}));
}

TEST_F(MappingsTest, APieceThatCoversOthersKeepsTheirBytes) {
  mappings.cover(100, 100, {});
  mappings.cover(300, 100, {});
  mappings.cover(100, 50, {});
  EXPECT_EQ(spans(), (Spans{{100, 200}, {300, 400}}));
  mappings.cover(150, 200, {});
  EXPECT_EQ(spans(), (Spans{{100, 400}}));
}

TEST_F(MappingsTest, ANewPieceReplacesThoseThatItOverlaps) {
  mappings.map(100, 100, {});
  mappings.map(150, 100, {});
  EXPECT_EQ(spans(), (Spans{{150, 250}}));
}

}  // namespace
}  // namespace tilefuzz::gpu
