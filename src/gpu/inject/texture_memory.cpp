#include "gpu/inject/texture_memory.hpp"

namespace tilefuzz::gpu {

void TextureMemory::note_freed_array(const void* array) {
  for (auto& [key, memory] : by_key_) {
    if (memory.array == array) memory.array = nullptr;
  }
}

std::optional<Unchecked> TextureMemory::take_doubt(const shadow::ObjectTable& objects) {
  const auto is_unsound = [&](const auto& entry) {
    const auto& [range, array] = entry.second;
    if (!range) return array == nullptr;
    const shadow::Object* object = objects.find(range->base);
    return object == nullptr || object->freed ||
           !shadow::contains(object->bounds, range->base, range->size_bytes, /*is_read=*/true);
  };
  if (std::erase_if(by_key_, is_unsound) == 0) return std::nullopt;
  return Unchecked{.what = "accesses through a texture or a surface",
                   .reason = "its memory was freed, or ends before the texture does",
                   .remedy = "destroy it with its memory, or run with --device cpu"};
}

}  // namespace tilefuzz::gpu
