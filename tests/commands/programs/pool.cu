// A bump allocator that names its pieces. Its argument says how to use them.
#include <tilefuzz/pool.h>

#include <cstdio>
#include <string>

constexpr int kCount = 64;
constexpr std::size_t kPieceBytes = kCount * sizeof(int);

class Pool {
 public:
  Pool() { cudaMalloc(&memory_, 1 << 16); }
  ~Pool() { cudaFree(memory_); }

  int* take(std::size_t size_bytes, const char* name) {
    char* piece = memory_ + used_bytes_;
    used_bytes_ += size_bytes + tilefuzz_pool_gap_bytes();
    tilefuzz_pool_allocate(piece, size_bytes, name);  // naming
    return reinterpret_cast<int*>(piece);
  }

  void start_again() { used_bytes_ = 0; }

 private:
  char* memory_ = nullptr;
  std::size_t used_bytes_ = 0;
};

__global__ void touch(int* data, int shift) { data[threadIdx.x + shift] = 1; }

// It is still running, on a GPU, while the host goes on.
__global__ void dawdle() {
  for (int i = 0; i < 50; ++i) __nanosleep(1'000'000);
}

int main(int /*argc*/, char** argv) {
  const std::string use = argv[1];
  Pool pool;
  int* keys = pool.take(kPieceBytes, "keys");
  int* values = pool.take(kPieceBytes, "values");
  dawdle<<<1, 1>>>();
  touch<<<1, kCount>>>(keys, 0);
  touch<<<1, kCount>>>(values, 0);
  if (use == "overrun") touch<<<1, kCount>>>(keys, 1);
  if (use == "jump") touch<<<1, 1>>>(keys, static_cast<int>(values - keys));
  if (use == "memset") cudaMemset(keys, 0, kPieceBytes + 4);
  if (use == "too-large") pool.take(1 << 16, "rest");

  tilefuzz_pool_free(keys);
  if (use == "stale") touch<<<1, 1>>>(keys, 0);
  if (use == "free-twice") tilefuzz_pool_free(keys);

  tilefuzz_pool_free(values);
  pool.start_again();
  touch<<<1, 3 * kCount>>>(pool.take(3 * kPieceBytes, "merged"), 0);
  cudaDeviceSynchronize();
  std::puts("ok");
}
