// Choosing, configuring and resetting the device. There is one.
#include <cstdio>

#include "cpu/api/allocations.hpp"
#include "cpu/api/arrays.hpp"
#include "cpu/api/captures.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/graphs.hpp"
#include "cpu/api/modules.hpp"
#include "cpu/api/streams.hpp"

namespace tilefuzz::cpu::api {
namespace {

size_t& limit_setting(cudaLimit limit) {
  auto& limits = the<DeviceSettings>().limits;
  require(limit < limits.size(), cudaErrorUnsupportedLimit);
  return limits[limit];
}

}  // namespace

TILEFUZZ_EXPORT cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&] { deref(count) = 1; });
}

TILEFUZZ_EXPORT cudaError_t cudaGetDevice(int* ordinal) {
  return runtime_call([&] { deref(ordinal) = 0; });
}

TILEFUZZ_EXPORT cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* /*wanted*/) {
  return cudaGetDevice(ordinal);
}

TILEFUZZ_EXPORT cudaError_t cudaSetDevice(int ordinal) {
  return runtime_call([&] { require_device(ordinal); });
}

TILEFUZZ_EXPORT cudaError_t cudaInitDevice(int ordinal, unsigned, unsigned) {
  return cudaSetDevice(ordinal);
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceSynchronize() {
  return runtime_call([] { wait_for_device(); });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceReset() {
  return runtime_call([] {
    the<Queue>().wait_for_all();
    the<Graphs>() = {};
    the<Streams>() = {};
    the<Captures>() = {};
    the<Arrays>() = {};
    the<Allocations>().reset();
    the<Modules>().reset();
    the<DeviceSettings>() = {};
    the<DeviceState>().fault = cudaSuccess;
  });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return runtime_call([&] { limit_setting(limit) = value; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return runtime_call([&] { deref(value) = limit_setting(limit); });
}

TILEFUZZ_EXPORT cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return runtime_call([&] { the<DeviceSettings>().flags = flags | cudaDeviceMapHost; });
}

TILEFUZZ_EXPORT cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return runtime_call([&] { deref(flags) = the<DeviceSettings>().flags; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return runtime_call([&] { the<DeviceSettings>().cache = cache; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return runtime_call([&] { deref(cache) = the<DeviceSettings>().cache; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return runtime_call([&] { deref(banks) = cudaSharedMemBankSizeFourByte; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return runtime_call([] { throw Failure{cudaErrorInvalidDevice}; });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceGetPCIBusId(char* text, int size_bytes, int ordinal) {
  return runtime_call([&] {
    require_device(ordinal);
    require(text != nullptr && size_bytes > 0);
    std::snprintf(text, size_bytes, "0000:00:00.0");
  });
}

TILEFUZZ_EXPORT cudaError_t cudaDeviceCanAccessPeer(int* can_access, int ordinal, int peer) {
  return runtime_call([&] {
    require_device(ordinal);
    require_device(peer);
    deref(can_access) = 0;
  });
}

TILEFUZZ_EXPORT cudaError_t cudaDriverGetVersion(int* version) {
  return runtime_call([&] { deref(version) = CUDA_VERSION; });
}

TILEFUZZ_EXPORT cudaError_t cudaRuntimeGetVersion(int* version) {
  return runtime_call([&] { deref(version) = CUDART_VERSION; });
}

TILEFUZZ_NO_EFFECT(cudaSetValidDevices, (int*, int))
TILEFUZZ_NO_EFFECT(cudaDeviceSetSharedMemConfig, (cudaSharedMemConfig))
TILEFUZZ_NO_EFFECT(cudaCtxResetPersistingL2Cache, ())
TILEFUZZ_NO_EFFECT(cudaProfilerStart, ())
TILEFUZZ_NO_EFFECT(cudaProfilerStop, ())

}  // namespace tilefuzz::cpu::api
