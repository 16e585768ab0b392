// Targets that wear out their process or end it. $ON_LOAD makes loading the file do so.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

__global__ void number(int* out) { out[threadIdx.x] = threadIdx.x; }

static void leak(std::size_t size_bytes) {
  static void* volatile last;
  last = std::memset(std::malloc(size_bytes), 1, size_bytes);
}

static void end_by(const std::string& how) {
  if (how == "segfault") std::raise(SIGSEGV);
  if (how == "kill") std::raise(SIGKILL);
  if (how == "exit0") std::exit(0);
  if (how == "exit1") std::exit(1);
  if (how == "close") closefrom(3);
  if (how == "announce") std::puts("waiting");
  if (how == "close" || how == "announce" || how == "loop") pause();
  // It ends by itself, should tilefuzz fail to stop it.
  for (int i = 0; how == "hog" && i < 2000; ++i) leak(1 << 20), usleep(100);
}

static const bool is_loaded = (end_by(std::getenv("ON_LOAD") ? std::getenv("ON_LOAD") : ""), true);

static int run_correctly(tf::Case& c) {
  const int n = c.size("n", 1, 32);
  number<<<1, n>>>(c.output<int>("out", n).data());
  return n;
}

TILEFUZZ_TARGET(ends)(tf::Case& c) {
  if (run_correctly(c) == 2) end_by(std::getenv("IN_CASE"));
}

TILEFUZZ_TARGET(leaks_host_memory)(tf::Case& c) {
  run_correctly(c);
  leak(2 << 20);
  usleep(2000);  // so that tilefuzz measures it many times
}

TILEFUZZ_TARGET(leaks_device_memory)(tf::Case& c) {
  int* data = nullptr;
  cudaMalloc(&data, std::size_t{1} << 30);
  number<<<1, c.size("n", 1, 32)>>>(data);
}

// It keeps so much that the cpu device is lost with each fault, as a GPU's context can be.
TILEFUZZ_TARGET(loses_the_device)(tf::Case& c) {
  if (run_correctly(c) < 20) return;
  void* data = nullptr;
  cudaMalloc(&data, std::size_t{60} << 30);
  c.expect(data != nullptr, "the device is a new one");
  number<<<1, 1>>>(nullptr);
}

TILEFUZZ_TARGET(leaks_descriptors)(tf::Case& c) {
  run_correctly(c);
  c.expect(open("/dev/null", O_RDONLY) >= 0, "a file opens");
}

// Its helper leaves the worker's group and session.
TILEFUZZ_TARGET(starts_a_daemon)(tf::Case& c) {
  // NOLINTNEXTLINE(bugprone-command-processor): a daemon is what the test needs.
  static const int status = std::system("setsid sleep 600 &");
  c.expect(status == 0, "the helper starts");
  run_correctly(c);
}

// Shrinking this takes many slow cases.
TILEFUZZ_TARGET(fails_slowly)(tf::Case& c) {
  const int n = c.size("n", 1, 32);
  usleep(20'000);
  number<<<1, n>>>(c.output<int>("out", n < 20 ? n : n - 1).data());
}
