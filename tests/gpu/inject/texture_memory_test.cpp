#include "gpu/inject/texture_memory.hpp"

#include <gmock/gmock.h>

namespace tilefuzz::gpu {
namespace {

TEST(TextureMemory, ARangeMustLieInALiveObject) {
  shadow::ObjectTable objects{0};
  objects.add({.bounds = {.base = 512, .size_bytes = 64}});
  TextureMemory textures;
  textures.add_over_range({1}, {512, 64});
  EXPECT_FALSE(textures.take_doubt(objects));
  textures.add_over_range({2}, {512, 68});
  EXPECT_TRUE(textures.take_doubt(objects));
  EXPECT_FALSE(textures.take_doubt(objects));
  objects.mark_freed(512);
  EXPECT_TRUE(textures.take_doubt(objects));
}

TEST(TextureMemory, AFreedArrayCountsUntilItsTextureIsDestroyed) {
  const shadow::ObjectTable objects{0};
  const int array = 0;
  for (const bool is_destroyed : {true, false}) {
    TextureMemory textures;
    textures.add_over_array({1}, &array);
    EXPECT_FALSE(textures.take_doubt(objects));
    textures.note_freed_array(&array);
    if (is_destroyed) textures.remove({1});
    EXPECT_EQ(textures.take_doubt(objects).has_value(), !is_destroyed);
  }
}

}  // namespace
}  // namespace tilefuzz::gpu
