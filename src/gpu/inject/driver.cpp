#include "gpu/inject/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <utility>

namespace tilefuzz::gpu {
namespace {

thread_local int own_call_depth = 0;

Driver load_driver() {
  const SharedLibrary library("libcuda.so.1", "the NVIDIA driver");
  Driver functions;
#define TILEFUZZ_SYMBOL(function) #function
#define TILEFUZZ_LOAD(function) \
  functions.function = library.find<decltype(::function)>(TILEFUZZ_SYMBOL(function));
  TILEFUZZ_DRIVER_FUNCTIONS(TILEFUZZ_LOAD)
#undef TILEFUZZ_LOAD
#undef TILEFUZZ_SYMBOL
  return functions;
}

}  // namespace

const Driver& driver() {
  static const Driver functions = load_driver();
  return functions;
}

SharedLibrary::SharedLibrary(const std::string& file, std::string description)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)), description_(std::move(description)) {
  if (handle_ == nullptr) {
    throw std::runtime_error(fmt::format("{} was not found ({})", description_, dlerror()));
  }
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) {
    throw std::runtime_error(fmt::format("{} is too old: it lacks {}", description_, symbol));
  }
  return address;
}

std::string toolkit_library(std::string_view name) {
  return fmt::format("lib{}.so.{}", name, CUDA_VERSION / 1000);
}

DriverError::DriverError(CUresult failure, std::string_view action)
    : std::runtime_error(fmt::format("cannot {}: {}", action, explain(failure))), result(failure) {}

void check(CUresult result, std::string_view action) {
  if (result != CUDA_SUCCESS) throw DriverError(result, action);
}

std::string explain(CUresult result) {
  const char* text = nullptr;
  const char* name = nullptr;
  driver().cuGetErrorString(result, &text);
  driver().cuGetErrorName(result, &name);
  if (text == nullptr || name == nullptr) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", text, name);
}

bool kills_context(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
      return true;
    default:
      return false;
  }
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().cuCtxGetCurrent(&context);
  return context;
}

CUdevice current_device() {
  CUdevice device = 0;
  check(driver().cuCtxGetDevice(&device), "find the current device");
  return device;
}

int device_attribute(CUdevice_attribute attribute, CUdevice device) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "query the device");
  return value;
}

std::string arch_of(CUdevice device) {
  constexpr int kFirstWithOwnFeatures = 9;
  const int major = device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  const int minor = device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return fmt::format("sm_{}{}{}", major, minor, major >= kFirstWithOwnFeatures ? "a" : "");
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  driver().cuStreamIsCapturing(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUevent create_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  return event;
}

StreamIdentity StreamIdentity::of(CUstream stream) {
  unsigned long long id = 0;  // NOLINT(google-runtime-int): the driver's type
  unsigned flags = 0;
  check(driver().cuStreamGetId(stream, &id), "identify a stream");
  check(driver().cuStreamGetFlags(stream, &flags), "identify a stream");
  return {.id = id,
          .is_legacy = stream == CU_STREAM_LEGACY,
          .is_blocking = (flags & CU_STREAM_NON_BLOCKING) == 0};
}

ContextScope::ContextScope(CUcontext context) : has_pushed_(context != current_context()) {
  if (has_pushed_) check(driver().cuCtxPushCurrent(context), "enter a context");
}

ContextScope::~ContextScope() {
  CUcontext left = nullptr;
  if (has_pushed_) driver().cuCtxPopCurrent(&left);
}

OwnCalls::OwnCalls() {
  const Driver& functions = driver();
  if (own_call_depth++ == 0) functions.cuThreadExchangeStreamCaptureMode(&other_mode_);
}

OwnCalls::~OwnCalls() {
  if (own_call_depth == 1) driver().cuThreadExchangeStreamCaptureMode(&other_mode_);
  --own_call_depth;
}

bool OwnCalls::active() { return own_call_depth > 0; }

}  // namespace tilefuzz::gpu
