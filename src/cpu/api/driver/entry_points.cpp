// Finding a driver function by its name.
#include <filesystem>
#include <string>

#include "cpu/api/call.hpp"
#include "cpu/api/own_symbols.hpp"
#include "shadow/journal.hpp"
#include "shadow/symbolizer.hpp"

namespace tilefuzz::cpu::api {
namespace {

struct Revision {
  std::string_view name;
  int since_version;
};

// The revisions that changed a signature lately enough for a program to ask for the one before.
constexpr Revision kRecentRevisions[] = {
    {"cuCtxCreate_v3", 11040},           {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},        {"cuCtxSynchronize_v2", 13000},
    {"cuStreamGetCtx_v2", 12050},        {"cuGetProcAddress_v2", 12000},
    {"cuStreamGetCaptureInfo_v3", 12030}};

bool is_later_than(std::string_view name, int version) {
  for (const Revision& revision : kRecentRevisions) {
    if (revision.name == name) return revision.since_version > version;
  }
  return false;
}

void* driver_function(const char* name, int version) {
  require(name != nullptr);
  for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
    const std::string revision = std::string(name) + suffix;
    void* function = own_function(revision);
    if (function != nullptr && !is_later_than(revision, version)) return function;
  }
  return nullptr;
}

}  // namespace

TILEFUZZ_EXPORT CUresult cuGetProcAddress_v2(const char* name, void** function, int version,
                                             cuuint64_t /*flags*/,
                                             CUdriverProcAddressQueryResult* status) {
  return driver_call([&] {
    deref(function) = driver_function(name, version);
    set_if_wanted(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                                               : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  });
}

// The header's macro for the latest revision hides this first one.
#undef cuGetProcAddress
TILEFUZZ_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version,
                                          cuuint64_t /*flags*/) {
  return driver_call([&] {
    deref(function) = driver_function(name, version);
    require(*function != nullptr, cudaErrorSymbolNotFound);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGetDriverEntryPointByVersion(
    const char* name, void** function, unsigned version, unsigned long long /*flags*/,
    cudaDriverEntryPointQueryResult* status) {
  return runtime_call([&] {
    deref(function) = driver_function(name, static_cast<int>(version));
    set_if_wanted(status, *function != nullptr ? cudaDriverEntryPointSuccess
                                               : cudaDriverEntryPointSymbolNotFound);
  });
}

TILEFUZZ_EXPORT cudaError_t cudaGetDriverEntryPoint(const char* name, void** function,
                                                    unsigned long long flags,
                                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

// Only NVIDIA's own code asks for the driver's private tables: a runtime that could not be
// redirected, or a closed library such as cuBLAS.
TILEFUZZ_EXPORT CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  void* caller = __builtin_return_address(0);
  return driver_call([&] {
    const std::filesystem::path binary = shadow::binary_at(caller);
    deref(table) = nullptr;
    // PyTorch starts the management library, which launches nothing and manages without them.
    require(!binary.filename().string().starts_with("libnvidia-ml."), cudaErrorNotSupported);
    shadow::Journal::of_process().add(Unchecked{
        .what = "the CUDA calls of " + binary.filename().string(),
        .reason = "it is stripped and holds its own copy of the CUDA runtime, which the cpu device "
                  "cannot replace",
        .remedy =
            "build it with -cudart shared or leave it unstripped, or run it with --device gpu"});
    throw Failure{cudaErrorNotSupported};
  });
}

}  // namespace tilefuzz::cpu::api
