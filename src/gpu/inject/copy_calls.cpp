#include <cupti.h>

#include <optional>
#include <utility>
#include <vector>

#include "gpu/inject/calls.hpp"
#include "gpu/inject/session.hpp"
#include "shadow/host_calls.hpp"

namespace tilefuzz::gpu {
namespace {

using shadow::HostAccess;
using Accesses = std::vector<HostAccess>;

// The driver's structs name the two ends of a linear copy in three ways.
template <class Arguments>
Accesses linear_copy(const Arguments& args) {
  HostAccess to{.row_bytes = args.ByteCount, .is_write = true};
  HostAccess from{.row_bytes = args.ByteCount};
  if constexpr (requires { args.dstDevice; }) to.address = args.dstDevice;
  if constexpr (requires { args.dstHost; }) to.address = address_in(args.dstHost);
  if constexpr (requires { args.dst; }) to.address = args.dst;
  if constexpr (requires { args.srcDevice; }) from.address = args.srcDevice;
  if constexpr (requires { args.srcHost; }) from.address = address_in(args.srcHost);
  if constexpr (requires { args.src; }) from.address = args.src;
  return {from, to};
}

template <class Copy>
Accesses box_copy(const Copy& copy) {
  const auto start = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? address_in(host) : address_in(device);
  };
  HostAccess from{.address = start(copy.srcMemoryType, copy.srcHost, copy.srcDevice) +
                             copy.srcY * copy.srcPitch + copy.srcXInBytes,
                  .row_bytes = copy.WidthInBytes,
                  .rows = copy.Height,
                  .row_pitch_bytes = copy.srcPitch};
  HostAccess to{.address = start(copy.dstMemoryType, copy.dstHost, copy.dstDevice) +
                           copy.dstY * copy.dstPitch + copy.dstXInBytes,
                .row_bytes = copy.WidthInBytes,
                .is_write = true,
                .rows = copy.Height,
                .row_pitch_bytes = copy.dstPitch};
  if constexpr (requires { copy.Depth; }) {
    from.slices = to.slices = copy.Depth;
    from.slice_pitch_bytes = copy.srcHeight * copy.srcPitch;
    to.slice_pitch_bytes = copy.dstHeight * copy.dstPitch;
    from.address += copy.srcZ * from.slice_pitch_bytes;
    to.address += copy.dstZ * to.slice_pitch_bytes;
  }
  Accesses accesses;
  if (copy.srcMemoryType != CU_MEMORYTYPE_ARRAY) accesses.push_back(from);
  if (copy.dstMemoryType != CU_MEMORYTYPE_ARRAY) accesses.push_back(to);
  return accesses;
}

template <class Arguments>
Accesses memset_target(const Arguments& args) {
  std::uint64_t element_bytes = 1;
  if constexpr (requires { args.us; }) element_bytes = sizeof(args.us);
  if constexpr (requires { args.ui; }) element_bytes = sizeof(args.ui);
  HostAccess to{.address = args.dstDevice, .is_write = true};
  if constexpr (requires { args.N; }) {
    to.row_bytes = args.N * element_bytes;
  } else {
    to.row_bytes = args.Width * element_bytes;
    to.rows = args.Height;
    to.row_pitch_bytes = args.dstPitch;
  }
  return {to};
}

template <class Arguments>
Accesses accesses_of(const Arguments& args) {
  if constexpr (requires { args.ByteCount; }) {
    return linear_copy(args);
  } else if constexpr (requires { args.pCopy; }) {
    return args.pCopy != nullptr ? box_copy(*args.pCopy) : Accesses{};
  } else {
    return memset_target(args);
  }
}

// Only memory that is ours lies beside a block or a harness buffer. Beside any other object there
// may be a variable or host memory that we do not know.
std::optional<Finding> judge(Session& session, std::string_view call, const HostAccess& access) {
  if (const Block* block = session.allocator.find(access.address)) {
    shadow::Object object = session.allocator.object_of(*block);
    if (!object.freed && access.address < block->end()) {
      object = *session.objects.with_pieces().nearest(access.address);
    }
    auto finding = shadow::judge_host_access(call, access, object);
    if (finding) session.allocator.blocks().at(block->base).painted = false;
    return finding;
  }
  const shadow::Object* object = session.objects.nearest(access.address);
  if (object == nullptr) return std::nullopt;
  const bool inside = access.address - object->bounds.base < object->bounds.size_bytes;
  if (!inside && object->kind != shadow::ObjectKind::Buffer) return std::nullopt;
  return shadow::judge_host_access(call, access, session.objects);
}

// A bad copy goes ahead: the driver refuses one that leaves the red zone.
Sequel before_copy(Session& session, const Call& call, CUstream stream, const Accesses& accesses) {
  bool is_reported = false;
  for (const HostAccess& access : accesses) {
    if (std::optional<Finding> finding = judge(session, call.name, access)) {
      session.collect();
      session.journal.add(std::move(*finding));
      is_reported = true;
      break;
    }
  }
  if (session.is_harness() && !is_capturing(stream)) {
    if (const auto context = session.context_of(stream)) context->memory().before_work(stream);
  }
  return [&session, is_reported, name = call.name](CUresult& result) {
    if (result == CUDA_SUCCESS && !name.ends_with("Async")) session.collect();
    if (result != CUDA_ERROR_INVALID_VALUE || is_reported) return;
    session.collect();
    session.journal.add(shadow::refused_call(
        name, "a pointer, a pitch or the direction is not valid for this call"));
  };
}

template <class Arguments>
Sequel on_copy(Session& session, const Call& call) {
  const auto& args = call.as<Arguments>();
  CUstream stream = nullptr;
  if constexpr (requires { args.hStream; }) stream = args.hStream;
  return before_copy(session, call, call.stream(stream), accesses_of(args));
}

// Its stream is not known, so it counts as being on another than the default one.
Sequel on_other_copy(Session& session, const Call& call) {
  return before_copy(session, call, CU_STREAM_PER_THREAD, {});
}

}  // namespace

Handlers copy_handlers() {
#define TILEFUZZ_COPY(entry_point)              \
  {                                             \
    #entry_point, on_copy<entry_point##_params> \
  }
  return {TILEFUZZ_COPY(cuMemcpy),           TILEFUZZ_COPY(cuMemcpyAsync),
          TILEFUZZ_COPY(cuMemcpyHtoD_v2),    TILEFUZZ_COPY(cuMemcpyHtoDAsync_v2),
          TILEFUZZ_COPY(cuMemcpyDtoH_v2),    TILEFUZZ_COPY(cuMemcpyDtoHAsync_v2),
          TILEFUZZ_COPY(cuMemcpyDtoD_v2),    TILEFUZZ_COPY(cuMemcpyDtoDAsync_v2),
          TILEFUZZ_COPY(cuMemcpyPeer),       TILEFUZZ_COPY(cuMemcpyPeerAsync),
          TILEFUZZ_COPY(cuMemcpy2D_v2),      TILEFUZZ_COPY(cuMemcpy2DUnaligned_v2),
          TILEFUZZ_COPY(cuMemcpy2DAsync_v2), TILEFUZZ_COPY(cuMemcpy3D_v2),
          TILEFUZZ_COPY(cuMemcpy3DAsync_v2), TILEFUZZ_COPY(cuMemsetD8_v2),
          TILEFUZZ_COPY(cuMemsetD8Async),    TILEFUZZ_COPY(cuMemsetD16_v2),
          TILEFUZZ_COPY(cuMemsetD16Async),   TILEFUZZ_COPY(cuMemsetD32_v2),
          TILEFUZZ_COPY(cuMemsetD32Async),   TILEFUZZ_COPY(cuMemsetD2D8_v2),
          TILEFUZZ_COPY(cuMemsetD2D8Async),  TILEFUZZ_COPY(cuMemsetD2D16_v2),
          TILEFUZZ_COPY(cuMemsetD2D16Async), TILEFUZZ_COPY(cuMemsetD2D32_v2),
          TILEFUZZ_COPY(cuMemsetD2D32Async), {"cuMemcpy*", on_other_copy}};
#undef TILEFUZZ_COPY
}

}  // namespace tilefuzz::gpu
