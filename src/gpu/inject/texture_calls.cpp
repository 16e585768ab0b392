#include <cupti.h>

#include "gpu/inject/calls.hpp"
#include "gpu/inject/session.hpp"

namespace tilefuzz::gpu {
namespace {

// 1 for a packed format, which then seems to end sooner than it does.
std::uint64_t channel_bytes_of(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    default:
      return 1;
  }
}

void add_resource(TextureMemory& all, TextureMemory::Key key, const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    all.add_over_range(key, {resource.res.linear.devPtr, resource.res.linear.sizeInBytes});
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [start, format, channels, width, height, pitch_bytes] = resource.res.pitch2D;
    all.add_over_range(
        key, {start, (height - 1) * pitch_bytes + width * channels * channel_bytes_of(format)});
  } else if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    all.add_over_array(key, resource.res.array.hArray);
  } else {
    all.add_over_array(key, resource.res.mipmap.hMipmappedArray);
  }
}

ExitHandler on_create_texture(Session& session, const Call& call) {
  const auto& args = call.as<cuTexObjectCreate_params>();
  return on_success(
      [&] { add_resource(session.texture_memory, {*args.pTexObject, false}, *args.pResDesc); });
}

ExitHandler on_create_surface(Session& session, const Call& call) {
  const auto& args = call.as<cuSurfObjectCreate_params>();
  return on_success(
      [&] { add_resource(session.texture_memory, {*args.pSurfObject, true}, *args.pResDesc); });
}

ExitHandler on_destroy_texture(Session& session, const Call& call) {
  session.texture_memory.remove({call.as<cuTexObjectDestroy_params>().texObject, false});
  return {};
}

ExitHandler on_destroy_surface(Session& session, const Call& call) {
  session.texture_memory.remove({call.as<cuSurfObjectDestroy_params>().surfObject, true});
  return {};
}

// Both calls take only the handle.
ExitHandler on_destroy_array(Session& session, const Call& call) {
  const auto& args = call.as<cuArrayDestroy_params>();
  return on_success([&] { session.texture_memory.note_freed_array(args.hArray); });
}

}  // namespace

Handlers texture_handlers() {
  return {
      {"cuTexObjectCreate", on_create_texture},   {"cuSurfObjectCreate", on_create_surface},
      {"cuTexObjectDestroy", on_destroy_texture}, {"cuSurfObjectDestroy", on_destroy_surface},
      {"cuArrayDestroy", on_destroy_array},       {"cuMipmappedArrayDestroy", on_destroy_array}};
}

}  // namespace tilefuzz::gpu
