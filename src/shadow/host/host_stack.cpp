#include "shadow/host/host_stack.hpp"

#include <execinfo.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "shadow/host/symbolizer.hpp"

namespace tilefuzz::shadow {
namespace {

constexpr int kCapturedFrames = 40;
constexpr std::size_t kReportedFrames = 12;

// A plain pointer, because programs call CUDA after their threads' destructors have run.
thread_local std::vector<Frame>* callers_of_thread = nullptr;

struct PlacedFrame : HostFrame {
  std::string binary;
};

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool belongs_to_user(std::string_view binary) {
  return !starts_with_any(
      file_name(binary),
      {"libtilefuzz_", "tilefuzz-worker", "libcuda.", "libcudart.", "libcupti.", "libc.so",
       "libc10.", "libc10_", "libtorch.", "libtorch_", "libcublas.", "libcublasLt.", "libcurand."});
}

// The native frames of the Python interpreter and its callers are of no use without the script's
// lines.
bool is_python(std::string_view binary) {
  return starts_with_any(file_name(binary), {"libpython3", "python3"}) ||
         file_name(binary) == "python";
}

// The first run of frames in the user's own binaries. The others are not even read.
std::vector<PlacedFrame> user_frames(const std::vector<void*>& return_addresses) {
  std::vector<PlacedFrame> frames;
  for (void* address : return_addresses) {
    const std::string binary = binary_at(address);
    if (is_python(binary)) break;
    if (!belongs_to_user(binary)) {
      if (frames.empty()) continue;
      break;
    }
    for (HostFrame& frame : frames_at(address)) frames.push_back({std::move(frame), binary});
  }
  return frames;
}

// Whether a frame belongs to a static CUDA runtime, or to the code that is wrapped around calls.
bool is_plumbing(const HostFrame& frame) {
  if (has(frame.symbol, "__device_stub_") || has(frame.symbol, "HostStack")) return true;
  if (frame.line == 0) {
    return frame.symbol.empty() ||
           starts_with_any(frame.function, {"cuda", "__cuda", "libcudart_"});
  }
  return frame.file.ends_with(".stub.c") || frame.file.ends_with("tilefuzz/pool.h") ||
         starts_with_any(file_name(frame.file), {"cuda_runtime.h", "device_functions.h"});
}

// nvcc defines each kernel on the host too, as a wrapper (its "twin") that only calls its stub.
bool is_called_by_kernel_twin(const HostFrame& frame) {
  return has(frame.symbol, "__device_stub__Z") || has(frame.symbol, "__wrapper__device_stub_") ||
         frame.file.ends_with(".stub.c");
}

std::size_t first_own_frame(const std::vector<PlacedFrame>& frames) {
  std::size_t first = 0;
  while (first < frames.size() && is_plumbing(frames[first])) ++first;
  if (first == 0 || first + 1 >= frames.size()) return first;
  // Without lines, a twin that was inlined cannot be told from its caller.
  const bool is_twin = frames[first].line != 0 && is_called_by_kernel_twin(frames[first - 1]);
  return is_twin ? first + 1 : first;
}

// A stack is the same as before if it is as deep, and each return address is still in its slot.
// That is much quicker to test than to unwind it.
struct RecentStack {
  const void* depth = nullptr;
  std::vector<void* const*> slots;
  std::shared_ptr<std::vector<void*>> return_addresses;

  [[gnu::no_sanitize_address]] bool is_current(const void* depth_now) const {
    if (depth != depth_now) return false;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (*slots[i] != (*return_addresses)[i]) return false;
    }
    return true;
  }
};

// Of the frames from `depth` outwards.
RecentStack unwind_from(const void* depth) {
  RecentStack stack{depth, {}, std::make_shared<std::vector<void*>>()};
  const auto add_frame = [](_Unwind_Context* frame, void* argument) {
    RecentStack& own = *static_cast<RecentStack*>(argument);
    // NOLINTBEGIN(performance-no-int-to-ptr)
    auto* const address = reinterpret_cast<void*>(_Unwind_GetIP(frame));
    void* const* slot = reinterpret_cast<void* const*>(_Unwind_GetCFA(frame)) - 1;
    // NOLINTEND(performance-no-int-to-ptr)
    if (address == nullptr) return _URC_END_OF_STACK;
    if (std::less<const void*>()(slot, own.depth)) return _URC_NO_REASON;
    own.slots.push_back(slot);
    own.return_addresses->push_back(address);
    return own.slots.size() == kCapturedFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(add_frame, &stack);
  return stack;
}

}  // namespace

HostStack HostStack::of(std::shared_ptr<const Addresses> return_addresses) {
  HostStack stack;
  stack.return_addresses_ = std::move(return_addresses);
  return stack;
}

HostStack HostStack::capture() {
  if (!stated_callers().empty()) return stated_callers();
  std::array<void*, kCapturedFrames> addresses{};
  const int count = backtrace(addresses.data(), kCapturedFrames);
  return of(std::make_shared<Addresses>(addresses.begin(), addresses.begin() + count));
}

[[gnu::noinline]] HostStack HostStack::capture_often() {
  if (!stated_callers().empty()) return stated_callers();
  constexpr std::size_t kMostRecent = 128;
  // Never destroyed, for the same reason as `callers_of_thread`.
  thread_local auto* const recent = new std::vector<RecentStack>;
  const void* depth = __builtin_frame_address(0);
  for (const RecentStack& stack : *recent) {
    if (stack.is_current(depth)) return of(stack.return_addresses);
  }
  if (recent->size() == kMostRecent) recent->clear();
  return of(recent->emplace_back(unwind_from(depth)).return_addresses);
}

HostStack HostStack::capture_in_handler(void* instruction) {
  HostStack stack = capture();
  if (stack.return_addresses_ == nullptr) return stack;
  Addresses addresses = *stack.return_addresses_;
  // A return address lies just past its instruction.
  std::ranges::replace(addresses, instruction,
                       static_cast<void*>(static_cast<char*>(instruction) + 1));
  return of(std::make_shared<Addresses>(std::move(addresses)));
}

bool HostStack::operator==(const HostStack& other) const {
  if (return_addresses_ == nullptr || other.return_addresses_ == nullptr)
    return return_addresses_ == other.return_addresses_ && known_ == other.known_;
  return *return_addresses_ == *other.return_addresses_;
}

std::vector<Frame> HostStack::frames() const {
  if (return_addresses_ == nullptr) return known_;
  const std::vector<PlacedFrame> all = user_frames(*return_addresses_);
  std::vector<Frame> frames;
  for (std::size_t i = first_own_frame(all); i < all.size(); ++i) {
    const PlacedFrame& frame = all[i];
    frames.push_back({.file = frame.line != 0 ? frame.file : frame.binary,
                      .line = frame.line,
                      .function = frame.function});
    if (frame.symbol == "main" || frames.size() == kReportedFrames) break;
  }
  return frames;
}

const std::vector<Frame>& stated_callers() {
  static const auto& none = *new std::vector<Frame>;
  return callers_of_thread != nullptr ? *callers_of_thread : none;
}

extern "C" [[gnu::visibility("default")]] void tilefuzz_state_caller_v1(const char* file, int line,
                                                                        const char* function) {
  if (file == nullptr) {
    delete callers_of_thread;
    callers_of_thread = nullptr;
    return;
  }
  if (callers_of_thread == nullptr) callers_of_thread = new std::vector<Frame>;
  callers_of_thread->push_back({.file = file, .line = line, .function = function});
}

}  // namespace tilefuzz::shadow
