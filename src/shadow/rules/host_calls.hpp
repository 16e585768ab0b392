// The rules for what the host may do with device memory: copy it, set it and free it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "finding/finding.hpp"
#include "shadow/rules/object_table.hpp"

namespace tilefuzz::shadow {

// One side of a copy, or the target of a memset: `slices` of `rows` of `row_bytes`.
struct HostAccess {
  std::uint64_t address = 0;
  std::uint64_t row_bytes = 0;
  bool is_write = false;
  std::uint64_t rows = 1;
  std::uint64_t row_pitch_bytes = 0;
  std::uint64_t slices = 1;
  std::uint64_t slice_pitch_bytes = 0;
};

// A finding's stack is that of the caller. `call` is the CUDA function's name.

// Judges an access against `object`. The gaps of a pitched buffer may be copied with it.
std::optional<Finding> judge_host_access(std::string_view call, const HostAccess& access,
                                         const Object& object);

// Judges it against the object that it starts in, or just beside, so it is not for the host's side
// of a copy. An address far from any object is no fault here: its memory may not be tracked.
std::optional<Finding> judge_host_access(std::string_view call, const HostAccess& access,
                                         const ObjectTable& objects);

// The object that the address lies in, or just beside; or null.
const Object* object_around(std::uint64_t address, const ObjectTable& objects);

// A fault unless `address` is null or the start of a live allocation.
std::optional<Finding> judge_free(std::string_view call, std::uint64_t address,
                                  const ObjectTable& objects);

// An `api-error` for a call that CUDA refuses.
Finding refused_call(std::string_view call, std::string_view reason);

}  // namespace tilefuzz::shadow
