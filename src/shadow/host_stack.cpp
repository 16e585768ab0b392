#include "shadow/host_stack.hpp"

#include <backtrace.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ptx/source.hpp"

namespace tilefuzz::shadow {
namespace {

constexpr int kCapturedFrames = 40;
constexpr std::size_t kReportedFrames = 12;

struct RawFrame {
  std::string binary;
  std::string symbol;
  std::string file;
  int line = 0;
};

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// A binary without debug information is normal, and simply gives no lines.
void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

int add_frame(void* frames, std::uintptr_t /*pc*/, const char* file, int line, const char* symbol) {
  static_cast<std::vector<RawFrame>*>(frames)->push_back(
      {.symbol = text_of(symbol), .file = text_of(file), .line = line});
  return 0;
}

void set_symbol(void* frame, std::uintptr_t /*pc*/, const char* symbol, std::uintptr_t /*start*/,
                std::uintptr_t /*size*/) {
  if (symbol != nullptr) static_cast<RawFrame*>(frame)->symbol = symbol;
}

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

class Symbolizer {
 public:
  // The frames at one return address, the innermost inlined one first.
  std::vector<RawFrame> frames_at(void* return_address) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = cache_.try_emplace(return_address);
    if (is_new) entry->second = look_up(return_address);
    return entry->second;
  }

 private:
  std::vector<RawFrame> look_up(void* return_address) {
    // libbacktrace reads the list of loaded libraries once.
    if (const std::uint64_t loaded = libraries_ever_loaded(); loaded != libraries_) {
      libraries_ = loaded;
      state_ = backtrace_create_state(nullptr, /*threaded=*/0, ignore_error, nullptr);
    }
    const std::uintptr_t call = reinterpret_cast<std::uintptr_t>(return_address) - 1;
    std::vector<RawFrame> frames;
    backtrace_pcinfo(state_, call, add_frame, ignore_error, &frames);
    if (frames.empty()) frames.emplace_back();
    backtrace_syminfo(state_, call, set_symbol, ignore_error, &frames.back());
    Dl_info binary{};
    dladdr(return_address, &binary);
    for (RawFrame& frame : frames) frame.binary = text_of(binary.dli_fname);
    return frames;
  }

  std::mutex mutex_;
  backtrace_state* state_ = nullptr;
  std::uint64_t libraries_ = 0;
  std::unordered_map<void*, std::vector<RawFrame>> cache_;
};

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Whether a frame belongs to CUDA, to the code that the compiler wraps around it, or to tilefuzz.
bool is_plumbing(const RawFrame& frame) {
  if (starts_with_any(file_name(frame.binary),
                      {"libtilefuzz_", "libcuda.", "libcudart.", "libcupti.", "tilefuzz-worker"})) {
    return true;
  }
  if (has(frame.symbol, "__device_stub_") || has(frame.symbol, "HostStack")) return true;
  if (frame.line == 0) {
    return frame.symbol.empty() ||
           starts_with_any(ptx::readable_name(frame.symbol), {"cuda", "__cuda", "libcudart_"});
  }
  return frame.file.ends_with(".stub.c") || frame.file.ends_with("tilefuzz/pool.h") ||
         starts_with_any(file_name(frame.file), {"cuda_runtime.h", "device_functions.h"});
}

// nvcc defines each kernel on the host too, as a function that only calls its stub.
bool is_called_by_kernel_twin(const RawFrame& frame) {
  return has(frame.symbol, "__device_stub__Z") || has(frame.symbol, "__wrapper__device_stub_") ||
         frame.file.ends_with(".stub.c");
}

std::size_t first_own_frame(const std::vector<RawFrame>& frames) {
  std::size_t first = 0;
  while (first < frames.size() && is_plumbing(frames[first])) ++first;
  if (first == 0 || first + 1 >= frames.size()) return first;
  // Without lines, a twin that was inlined cannot be told from its caller.
  const bool is_twin = frames[first].line != 0 && is_called_by_kernel_twin(frames[first - 1]);
  return is_twin ? first + 1 : first;
}

}  // namespace

HostStack HostStack::capture() {
  std::array<void*, kCapturedFrames> addresses{};
  const int count = backtrace(addresses.data(), kCapturedFrames);
  HostStack stack;
  stack.return_addresses_.assign(addresses.begin(), addresses.begin() + count);
  return stack;
}

std::vector<Frame> HostStack::frames() const {
  if (return_addresses_.empty()) return known_;
  // Never destroyed: programs call CUDA from their own static destructors.
  static Symbolizer& symbolizer = *new Symbolizer;
  std::vector<RawFrame> raw;
  for (void* address : return_addresses_) {
    for (RawFrame& frame : symbolizer.frames_at(address)) raw.push_back(std::move(frame));
  }

  std::vector<Frame> frames;
  for (std::size_t i = first_own_frame(raw); i < raw.size(); ++i) {
    const RawFrame& frame = raw[i];
    if (starts_with_any(file_name(frame.binary), {"libc.so", "tilefuzz-worker"})) break;
    frames.push_back({.file = frame.line != 0 ? frame.file : frame.binary,
                      .line = frame.line,
                      .function = ptx::readable_name(frame.symbol)});
    if (frame.symbol == "main" || frames.size() == kReportedFrames) break;
  }
  return frames;
}

}  // namespace tilefuzz::shadow
