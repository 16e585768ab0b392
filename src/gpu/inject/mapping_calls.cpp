#include <cupti.h>

#include "gpu/inject/calls.hpp"
#include "gpu/inject/session.hpp"

namespace tilefuzz::gpu {
namespace {

void map(Session& session, std::uint64_t base, std::uint64_t size_bytes) {
  session.graph_memory.unmap(base, size_bytes);
  session.mappings.map(base, size_bytes, shadow::HostStack::capture());
}

ExitHandler unmap(Session& session, std::uint64_t base, std::uint64_t size_bytes = 1) {
  return on_success([=, &session] {
    session.collect();
    session.mappings.unmap(base, size_bytes);
  });
}

// For memory whose size only the driver knows.
ExitHandler map_imported(Session& session, const CUdeviceptr* pointer) {
  return on_success([=, &session] {
    CUdeviceptr base = 0;
    std::size_t size_bytes = 0;
    check(driver().cuMemGetAddressRange(&base, &size_bytes, *pointer), "find an imported range");
    if (session.allocator.find(base) == nullptr) map(session, base, size_bytes);
  });
}

ExitHandler on_map(Session& session, const Call& call) {
  const auto& args = call.as<cuMemMap_params>();
  return on_success([&] { map(session, args.ptr, args.size); });
}

ExitHandler on_unmap(Session& session, const Call& call) {
  const auto& args = call.as<cuMemUnmap_params>();
  return unmap(session, args.ptr, args.size);
}

// On some systems the device sees registered memory at another address than the host.
std::uint64_t device_address(void* host) {
  CUdeviceptr address = 0;
  const bool mapped = driver().cuMemHostGetDevicePointer(&address, host, 0) == CUDA_SUCCESS;
  return mapped ? address : address_in(host);
}

ExitHandler on_register(Session& session, const Call& call) {
  const auto& args = call.as<cuMemHostRegister_v2_params>();
  return on_success([&] { map(session, device_address(args.p), args.bytesize); });
}

ExitHandler on_unregister(Session& session, const Call& call) {
  return unmap(session, device_address(call.as<cuMemHostUnregister_params>().p));
}

ExitHandler on_open_ipc(Session& session, const Call& call) {
  return map_imported(session, call.as<cuIpcOpenMemHandle_v2_params>().pdptr);
}

ExitHandler on_close_ipc(Session& session, const Call& call) {
  return unmap(session, call.as<cuIpcCloseMemHandle_params>().dptr);
}

ExitHandler on_import_from_pool(Session& session, const Call& call) {
  return map_imported(session, call.as<cuMemPoolImportPointer_params>().ptr_out);
}

ExitHandler on_map_external(Session& session, const Call& call) {
  const auto& args = call.as<cuExternalMemoryGetMappedBuffer_params>();
  return on_success([&] { map(session, *args.devPtr, args.bufferDesc->size); });
}

ExitHandler on_map_graphics(Session& session, const Call& call) {
  return map_imported(session, call.as<cuGraphicsResourceGetMappedPointer_v2_params>().pDevPtr);
}

}  // namespace

Handlers mapping_handlers() {
  return {{"cuMemMap", on_map},
          {"cuMemUnmap", on_unmap},
          {"cuMemHostRegister_v2", on_register},
          {"cuMemHostUnregister", on_unregister},
          {"cuIpcOpenMemHandle*", on_open_ipc},
          {"cuIpcCloseMemHandle", on_close_ipc},
          {"cuMemPoolImportPointer", on_import_from_pool},
          {"cuExternalMemoryGetMappedBuffer", on_map_external},
          {"cuGraphicsResourceGetMappedPointer_v2", on_map_graphics}};
}

}  // namespace tilefuzz::gpu
