#include "ptx/source.hpp"

namespace tilefuzz::ptx {

std::vector<SourceFrame> source_stack(const Module& module, const Function& function,
                                      LocationId location) {
  std::vector<SourceFrame> stack;
  while (location != 0) {
    const Location& at = module.locations[location];
    const auto file = module.files.find(at.file);
    stack.push_back({
        .file = file == module.files.end() ? std::string() : file->second,
        .line = static_cast<int>(at.line),
        .function = readable_name(at.inlined_at == 0 ? function.name : at.inlined_function),
    });
    location = at.inlined_at;
  }
  return stack;
}

}  // namespace tilefuzz::ptx
