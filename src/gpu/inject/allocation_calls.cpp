#include <cupti.h>

#include <algorithm>
#include <utility>

#include "gpu/inject/calls.hpp"
#include "gpu/inject/pytorch_frees.hpp"
#include "gpu/inject/session.hpp"
#include "shadow/rules/host_calls.hpp"

namespace tilefuzz::gpu {
namespace {

void add_block(Session& session, Block block) {
  // NVIDIA does not promise that an edit to a call's arguments takes effect.
  std::size_t granted_bytes = 0;
  const bool known =
      driver().cuMemGetAddressRange(nullptr, &granted_bytes, block.base) == CUDA_SUCCESS;
  if (known && granted_bytes < block.size_bytes + block.red_zone_bytes) {
    throw std::runtime_error(
        "this driver does not let tilefuzz put a red zone after an allocation");
  }
  block.context = current_context();
  session.graph_memory.unmap(block.base, block.size_bytes + block.red_zone_bytes);
  session.allocator.add(block, shadow::HostStack::capture());
}

// An allocation must not fail merely because of the memory that tilefuzz adds or holds back.
template <class Retry>
bool retry_if_out_of_memory(Session& session, CUresult& result, Retry retry) {
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return false;
  if (session.allocator.has_pending_frees()) session.catch_up();
  session.collect();
  session.allocator.empty_quarantine();
  session.release_evicted(true);
  result = retry();
  return true;
}

// `allocate` repeats the call for a given size.
template <class Pointer, class Allocate>
ExitHandler pad(Session& session, Heap heap, Pointer* pointer, std::size_t& requested_bytes,
                Allocate allocate) {
  const std::size_t size_bytes = requested_bytes;
  if (size_bytes == 0) return {};
  requested_bytes += red_zone_bytes(size_bytes);
  return [=, &session](CUresult& result) {
    const bool bare = retry_if_out_of_memory(session, result, [&] { return allocate(size_bytes); });
    if (result != CUDA_SUCCESS) return;
    add_block(session, {.base = address_in(*pointer),
                        .size_bytes = size_bytes,
                        .red_zone_bytes = bare ? 0 : red_zone_bytes(size_bytes),
                        .heap = heap});
  };
}

ExitHandler on_allocate(Session& session, const Call& call) {
  auto& args = call.as<cuMemAlloc_v2_params>();
  return pad(session, Heap::Device, args.dptr, args.bytesize,
             [&args](std::size_t size) { return driver().cuMemAlloc(args.dptr, size); });
}

ExitHandler on_allocate_managed(Session& session, const Call& call) {
  auto& args = call.as<cuMemAllocManaged_params>();
  return pad(session, Heap::Managed, args.dptr, args.bytesize, [&args](std::size_t size) {
    return driver().cuMemAllocManaged(args.dptr, size, args.flags);
  });
}

ExitHandler on_allocate_pinned(Session& session, const Call& call) {
  auto& args = call.as<cuMemAllocHost_v2_params>();
  return pad(session, Heap::Pinned, args.pp, args.bytesize,
             [&args](std::size_t size) { return driver().cuMemHostAlloc(args.pp, size, 0); });
}

ExitHandler on_allocate_pinned_with_flags(Session& session, const Call& call) {
  auto& args = call.as<cuMemHostAlloc_params>();
  return pad(session, Heap::Pinned, args.pp, args.bytesize, [&args](std::size_t size) {
    return driver().cuMemHostAlloc(args.pp, size, args.Flags);
  });
}

// The red zone is made of rows. The padding of each row is the program's own.
ExitHandler on_allocate_pitched(Session& session, const Call& call) {
  auto& args = call.as<cuMemAllocPitch_v2_params>();
  const std::size_t rows = args.Height;
  if (rows == 0 || args.WidthInBytes == 0) return {};
  const std::size_t extra_rows = red_zone_bytes(rows * args.WidthInBytes) / args.WidthInBytes + 1;
  args.Height = std::max(rows, rows + extra_rows);
  return [=, &session, &args](CUresult& result) {
    const bool bare = retry_if_out_of_memory(session, result, [&] {
      return driver().cuMemAllocPitch(args.dptr, args.pPitch, args.WidthInBytes, rows,
                                      args.ElementSizeBytes);
    });
    if (result != CUDA_SUCCESS) return;
    add_block(session, {.base = *args.dptr,
                        .size_bytes = rows * *args.pPitch,
                        .red_zone_bytes = bare ? 0 : extra_rows * *args.pPitch});
  };
}

ExitHandler on_allocate_in_stream(Session& session, const Call& call) {
  auto& args = call.as<cuMemAllocAsync_params>();
  CUstream stream = call.stream(args.hStream);
  if (is_capturing(stream)) return on_graph_memory(session, args.dptr, args.bytesize);
  session.release_evicted(false);
  return pad(session, Heap::Pool, args.dptr, args.bytesize, [&args, stream](std::size_t size) {
    return driver().cuMemAllocAsync(args.dptr, size, stream);
  });
}

ExitHandler on_allocate_from_pool(Session& session, const Call& call) {
  auto& args = call.as<cuMemAllocFromPoolAsync_params>();
  CUstream stream = call.stream(args.hStream);
  if (is_capturing(stream)) return on_graph_memory(session, args.dptr, args.bytesize);
  session.release_evicted(false);
  return pad(session, Heap::Pool, args.dptr, args.bytesize, [&args, stream](std::size_t size) {
    return driver().cuMemAllocFromPoolAsync(args.dptr, size, args.pool, stream);
  });
}

// Handles a free of an address that starts no live block. If the block is in quarantine, the call
// is kept from the driver.
template <class Pointer>
ExitHandler free_other(Session& session, const Call& call, Pointer& pointer) {
  const std::uint64_t address = address_in(pointer);
  if (address == 0) return {};
  const bool held_back = session.allocator.blocks().contains(address);
  if (held_back) pointer = Pointer{};
  return [=, &session, name = call.name](CUresult& result) {
    if (held_back) result = CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS) session.mappings.unmap(address);
    if (result != CUDA_ERROR_INVALID_VALUE) return;
    session.collect();
    session.journal.add(shadow::judge_free(name, address, session.objects)
                            .value_or(shadow::refused_call(name, "this call cannot free it")));
  };
}

// Null if memory has run out.
template <class Pointer>
Pointer allocate_decoy(const Block& block) {
  const ContextScope scope(block.heap == Heap::Pool ? current_context() : block.context);
  Pointer decoy{};
  if constexpr (std::is_pointer_v<Pointer>) {
    driver().cuMemHostAlloc(&decoy, 1, 0);
  } else {
    driver().cuMemAlloc(&decoy, 1);
  }
  return decoy;
}

// The driver frees a dummy block instead, so that the call waits for the device just as it would
// have.
template <class Pointer>
ExitHandler free_block(Session& session, const Call& call, Pointer& pointer) {
  const std::uint64_t base = address_in(pointer);
  if (!session.allocator.can_free(base)) return free_other(session, call, pointer);
  const Block& block = *session.allocator.find(base);
  if ((block.heap == Heap::Pinned) != std::is_pointer_v<Pointer>) {
    return free_other(session, call, pointer);
  }
  const auto decoy = allocate_decoy<Pointer>(block);
  if (decoy != Pointer{}) pointer = decoy;
  return on_success([=, &session] {
    session.collect();
    if (decoy == Pointer{}) return session.allocator.forget(base);
    session.allocator.begin_free(base, shadow::HostStack::capture());
    session.allocator.finish_free(base);
    session.release_evicted(true);
  });
}

ExitHandler on_free(Session& session, const Call& call) {
  CUdeviceptr& pointer = call.as<cuMemFree_v2_params>().dptr;
  if (!session.allocator.can_free(pointer) || !is_freeing_tensor() ||
      session.allocator.has_backlog()) {
    return free_block(session, call, pointer);
  }
  Context& context = *session.context(session.allocator.find(pointer)->context);
  if (context.is_idle() || context.is_lost()) return free_block(session, call, pointer);
  session.allocator.begin_free(pointer, shadow::HostStack::capture());
  context.free_after_queued_work(std::exchange(pointer, 0));
  return {};
}

ExitHandler on_free_pinned(Session& session, const Call& call) {
  return free_block(session, call, call.as<cuMemFreeHost_params>().p);
}

ExitHandler on_free_in_stream(Session& session, const Call& call) {
  auto& args = call.as<cuMemFreeAsync_params>();
  CUstream stream = call.stream(args.hStream);
  const std::shared_ptr<Context> context = session.context_of(stream);
  if (!context || is_capturing(stream)) return {};
  if (!session.allocator.can_free(args.dptr)) return free_other(session, call, args.dptr);
  const std::uint64_t base = std::exchange(args.dptr, 0);
  session.allocator.begin_free(base, shadow::HostStack::capture());
  context->free_in_stream(base, stream);
  return {};
}

ExitHandler on_query_range(Session& session, const Call& call) {
  const auto& args = call.as<cuMemGetAddressRange_v2_params>();
  return on_success([&] {
    const Block* block = session.allocator.find(args.dptr);
    if (block != nullptr && args.psize != nullptr) *args.psize = block->size_bytes;
  });
}

}  // namespace

Handlers allocation_handlers() {
  return {{"cuMemAlloc_v2", on_allocate},
          {"cuMemAllocManaged", on_allocate_managed},
          {"cuMemAllocHost_v2", on_allocate_pinned},
          {"cuMemHostAlloc", on_allocate_pinned_with_flags},
          {"cuMemAllocPitch_v2", on_allocate_pitched},
          {"cuMemAllocAsync", on_allocate_in_stream},
          {"cuMemAllocFromPoolAsync", on_allocate_from_pool},
          {"cuMemFree_v2", on_free},
          {"cuMemFreeHost", on_free_pinned},
          {"cuMemFreeAsync", on_free_in_stream},
          {"cuMemGetAddressRange_v2", on_query_range}};
}

}  // namespace tilefuzz::gpu
