// The last error, and the names of the errors that this library can return.
#include <algorithm>
#include <iterator>

#include "cpu/api/device_state.hpp"

namespace tilefuzz::cpu::api {
namespace {

struct ErrorRow {
  cudaError_t error;
  const char* runtime_name;
  const char* driver_name;  // null for an error that only the runtime has
  const char* text;
};

#define ROW(error, driver_name, text) {error, #error, driver_name, text}
constexpr ErrorRow kErrors[] = {
    ROW(cudaSuccess, "CUDA_SUCCESS", "no error"),
    ROW(cudaErrorInvalidValue, "CUDA_ERROR_INVALID_VALUE", "invalid argument"),
    ROW(cudaErrorMemoryAllocation, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"),
    ROW(cudaErrorInitializationError, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"),
    ROW(cudaErrorInvalidConfiguration, nullptr, "invalid configuration argument"),
    ROW(cudaErrorInvalidPitchValue, nullptr, "invalid pitch argument"),
    ROW(cudaErrorInvalidSymbol, nullptr, "invalid device symbol"),
    ROW(cudaErrorInvalidChannelDescriptor, nullptr, "invalid channel descriptor"),
    ROW(cudaErrorInvalidFilterSetting, nullptr,
        "linear filtering not supported for non-float type"),
    ROW(cudaErrorInvalidNormSetting, nullptr,
        "read as normalized float not supported for data type"),
    ROW(cudaErrorInvalidMemcpyDirection, nullptr, "invalid copy direction for memcpy"),
    ROW(cudaErrorMissingConfiguration, nullptr, "__global__ function call is not configured"),
    ROW(cudaErrorInvalidDeviceFunction, nullptr, "invalid device function"),
    ROW(cudaErrorNoDevice, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"),
    ROW(cudaErrorInvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"),
    ROW(cudaErrorDeviceUninitialized, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"),
    ROW(cudaErrorUnsupportedLimit, "CUDA_ERROR_UNSUPPORTED_LIMIT",
        "limit is not supported on this architecture"),
    ROW(cudaErrorFileNotFound, "CUDA_ERROR_FILE_NOT_FOUND", "file not found"),
    ROW(cudaErrorInvalidResourceHandle, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"),
    ROW(cudaErrorIllegalState, "CUDA_ERROR_ILLEGAL_STATE",
        "the operation cannot be performed in the present state"),
    ROW(cudaErrorSymbolNotFound, "CUDA_ERROR_NOT_FOUND", "named symbol not found"),
    ROW(cudaErrorNotReady, "CUDA_ERROR_NOT_READY", "device not ready"),
    ROW(cudaErrorIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS",
        "an illegal memory access was encountered"),
    ROW(cudaErrorLaunchTimeout, "CUDA_ERROR_LAUNCH_TIMEOUT",
        "the launch timed out and was terminated"),
    ROW(cudaErrorAssert, "CUDA_ERROR_ASSERT", "device-side assert triggered"),
    ROW(cudaErrorHostMemoryAlreadyRegistered, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
        "part or all of the requested memory range is already mapped"),
    ROW(cudaErrorHostMemoryNotRegistered, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED",
        "pointer does not correspond to a registered memory region"),
    ROW(cudaErrorLaunchFailure, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"),
    ROW(cudaErrorCooperativeLaunchTooLarge, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE",
        "too many blocks in cooperative launch"),
    ROW(cudaErrorNotPermitted, "CUDA_ERROR_NOT_PERMITTED", "operation not permitted"),
    ROW(cudaErrorNotSupported, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"),
    ROW(cudaErrorStreamCaptureUnsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
        "operation not permitted when stream is capturing"),
    ROW(cudaErrorStreamCaptureInvalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
        "operation failed due to a previous error during capture"),
    ROW(cudaErrorStreamCaptureImplicit, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
        "operation would make the legacy stream depend on a capturing blocking stream"),
    ROW(cudaErrorCapturedEvent, "CUDA_ERROR_CAPTURED_EVENT",
        "operation not permitted on an event last recorded in a capturing stream"),
    ROW(cudaErrorStreamCaptureMerge, "CUDA_ERROR_STREAM_CAPTURE_MERGE",
        "operation would result in a merge of separate capture sequences"),
    ROW(cudaErrorStreamCaptureUnmatched, "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED",
        "capture was not ended in the same stream as it began"),
    ROW(cudaErrorStreamCaptureUnjoined, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED",
        "capturing stream has unjoined work"),
    ROW(cudaErrorStreamCaptureIsolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
        "dependency created on uncaptured work in another stream"),
    ROW(cudaErrorStreamCaptureWrongThread, "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD",
        "attempt to terminate a thread-local capture sequence from another thread"),
    ROW(cudaErrorGraphExecUpdateFailure, "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE",
        "the graph update was not performed because it included changes which violated "
        "constraints specific to instantiated graph update"),
    ROW(cudaErrorInvalidClusterSize, "CUDA_ERROR_INVALID_CLUSTER_SIZE",
        "a kernel launch error has occurred due to cluster misconfiguration"),
    ROW(cudaErrorUnknown, "CUDA_ERROR_UNKNOWN", "unknown error"),
};
#undef ROW

const ErrorRow& row_of(int error) {
  static constexpr ErrorRow kUnrecognized{cudaErrorUnknown, "unrecognized error code", nullptr,
                                          "unrecognized error code"};
  const auto* row = std::ranges::find(kErrors, error, &ErrorRow::error);
  return row != std::end(kErrors) ? *row : kUnrecognized;
}

}  // namespace

TILEFUZZ_EXPORT cudaError_t cudaPeekAtLastError() {
  if (last_error() != cudaSuccess) {
    runtime_call([] { shadow::Journal::of_process().note_errors_seen(); });
  }
  return last_error();
}

TILEFUZZ_EXPORT cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error() = cudaSuccess;
  return error;
}

TILEFUZZ_EXPORT const char* cudaGetErrorName(cudaError_t error) {
  return row_of(error).runtime_name;
}

TILEFUZZ_EXPORT const char* cudaGetErrorString(cudaError_t error) { return row_of(error).text; }

TILEFUZZ_EXPORT CUresult cuGetErrorName(CUresult error, const char** name) {
  const ErrorRow& row = row_of(error);
  return driver_call(
      [&] { deref(name) = row.driver_name != nullptr ? row.driver_name : row.runtime_name; });
}

TILEFUZZ_EXPORT CUresult cuGetErrorString(CUresult error, const char** text) {
  return driver_call([&] { deref(text) = row_of(error).text; });
}

}  // namespace tilefuzz::cpu::api
