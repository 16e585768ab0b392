// The PTX behind the cubins that a program makes with the driver's linker, which hold none.
#pragma once

#include <cuda.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilefuzz::gpu {

class LinkedImages {
 public:
  // `ptx` is empty for an input that has none.
  void add_input(CUlinkState link, std::optional<std::string> ptx);
  // Throws std::runtime_error if the inputs cannot be joined.
  void complete(CUlinkState link, std::string_view cubin);
  void forget_inputs(CUlinkState link);

  // The PTX of `image` if it is such a cubin or a copy of one, and otherwise `image` itself.
  const void* source_of(const void* image) const;

 private:
  std::map<CUlinkState, std::vector<std::optional<std::string>>> inputs_;
  std::map<std::string, std::string> ptx_by_cubin_;
};

}  // namespace tilefuzz::gpu
