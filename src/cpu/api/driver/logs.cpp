// The driver's log of why calls failed. Here that is a finding, so the log stays empty.
#include "cpu/api/call.hpp"
#include "cpu/api/handles.hpp"

namespace tilefuzz::cpu::api {

TILEFUZZ_EXPORT CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*data*/,
                                                CUlogsCallbackHandle* handle) {
  return driver_call([&] {
    require(callback != nullptr);
    set_if_wanted(handle, fresh_handle<CUlogsCallbackHandle>());
  });
}

TILEFUZZ_EXPORT CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return driver_call([&] { require(handle != nullptr); });
}

TILEFUZZ_EXPORT CUresult cuLogsCurrent(CUlogIterator* iterator, unsigned flags) {
  return driver_call([&] {
    require(flags == 0);
    deref(iterator) = 0;
  });
}

TILEFUZZ_EXPORT CUresult cuLogsDumpToMemory(CUlogIterator* /*iterator*/, char* buffer,
                                            std::size_t* size_bytes, unsigned flags) {
  return driver_call([&] {
    require(flags == 0 && buffer != nullptr);
    if (deref(size_bytes) != 0) buffer[0] = '\0';
    *size_bytes = 0;
  });
}

}  // namespace tilefuzz::cpu::api
