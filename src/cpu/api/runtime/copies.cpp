// Copies and memsets. Each is stated once, as the work that it does.
#include "cpu/api/arrays.hpp"
#include "cpu/api/device_state.hpp"
#include "cpu/api/streams.hpp"
#include "cpu/api/transfers.hpp"

// Defines `name`, which uses the default stream, and `nameAsync`, which takes a stream.
#define TILEFUZZ_TRANSFER(name, work, ...)                                    \
  TILEFUZZ_EXPORT cudaError_t name(__VA_ARGS__) {                             \
    return runtime_call([&] { the<Streams>().submit_blocking(work); });       \
  }                                                                           \
  TILEFUZZ_EXPORT cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) { \
    return runtime_call([&] { the<Streams>().submit(stream, work); });        \
  }

namespace tilefuzz::cpu::api {
namespace {

Work peer_copy_work(void* to, int to_device, const void* from, int from_device, size_t size_bytes) {
  require_device(to_device);
  require_device(from_device);
  return copy_work(to, from, size_bytes, cudaMemcpyDeviceToDevice);
}

// A copy with no rows runs on from one row of the array into the next.
Rows in_array(cudaArray_const_t array, size_t x_bytes, size_t y, size_t row_bytes = 0,
              size_t rows = 0) {
  return the<Arrays>().at(array).rows_at({x_bytes, y, 0}, {row_bytes, rows, 1});
}

}  // namespace

// clang-format off
TILEFUZZ_TRANSFER(cudaMemcpy, copy_work(to, from, size_bytes, kind),
                  void* to, const void* from, size_t size_bytes, cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpy2D,
                  copy_work({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}, kind),
                  void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                  size_t rows, cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpy3D, copy_work(deref(copy)),
                  const cudaMemcpy3DParms* copy)
TILEFUZZ_TRANSFER(cudaMemcpyToArray, copy_work(in_array(to, x, y), {from}, {bytes, 1, 1}, kind),
                  cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                  cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpyFromArray, copy_work({to}, in_array(from, x, y), {bytes, 1, 1}, kind),
                  void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                  cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpy2DToArray,
                  copy_work(in_array(to, x, y, bytes, rows), {from, pitch}, {bytes, rows, 1}, kind),
                  cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t bytes,
                  size_t rows, cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpy2DFromArray,
                  copy_work({to, pitch}, in_array(from, x, y, bytes, rows), {bytes, rows, 1}, kind),
                  void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                  size_t rows, cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpyPeer, peer_copy_work(to, to_device, from, from_device, size_bytes),
                  void* to, int to_device, const void* from, int from_device, size_t size_bytes)
TILEFUZZ_TRANSFER(cudaMemcpyToSymbol, copy_to_symbol_work(symbol, from, size_bytes, offset, kind),
                  const void* symbol, const void* from, size_t size_bytes, size_t offset,
                  cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemcpyFromSymbol, copy_from_symbol_work(to, symbol, size_bytes, offset, kind),
                  void* to, const void* symbol, size_t size_bytes, size_t offset,
                  cudaMemcpyKind kind)
TILEFUZZ_TRANSFER(cudaMemset, fill_work({to}, {size_bytes, 1, 1}, value),
                  void* to, int value, size_t size_bytes)
TILEFUZZ_TRANSFER(cudaMemset2D, fill_work({to, pitch}, {row_bytes, rows, 1}, value),
                  void* to, size_t pitch, int value, size_t row_bytes, size_t rows)
TILEFUZZ_TRANSFER(cudaMemset3D, fill_work({to.ptr, to.pitch, to.pitch * to.ysize}, extent, value),
                  cudaPitchedPtr to, int value, cudaExtent extent)
// clang-format on

TILEFUZZ_EXPORT cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                                     cudaArray_const_t from, size_t from_x,
                                                     size_t from_y, size_t row_bytes, size_t rows,
                                                     cudaMemcpyKind kind) {
  return runtime_call([&] {
    the<Streams>().submit_blocking(copy_work(in_array(to, to_x, to_y, row_bytes, rows),
                                             in_array(from, from_x, from_y, row_bytes, rows),
                                             {row_bytes, rows, 1}, kind));
  });
}

TILEFUZZ_EXPORT cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from,
                                                 const size_t* sizes_bytes, size_t count,
                                                 cudaMemcpyAttributes*, size_t*, size_t,
                                                 cudaStream_t stream) {
  return runtime_call([&] {
    require(to != nullptr && from != nullptr && sizes_bytes != nullptr);
    if (the<Streams>().is_legacy(stream)) refuse("a batch cannot use the legacy default stream");
    for (size_t i = 0; i < count; ++i) {
      the<Streams>().submit(stream, copy_work(to[i], from[i], sizes_bytes[i], cudaMemcpyDefault));
    }
  });
}

}  // namespace tilefuzz::cpu::api
