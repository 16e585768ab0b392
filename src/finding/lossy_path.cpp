#include "finding/lossy_path.hpp"

#include <glob.h>

#include <climits>
#include <string>

namespace tilefuzz {

std::filesystem::path with_true_bytes(const std::filesystem::path& lossy) {
  constexpr std::string_view kReplacement = "\ufffd";
  if (std::error_code absent; lossy.native().size() >= PATH_MAX || exists(lossy, absent)) {
    return lossy;
  }
  std::string pattern;
  for (std::string_view rest = lossy.native(); !rest.empty();) {
    const bool is_replaced = rest.starts_with(kReplacement);
    if (std::string_view("*[\\").find(rest[0]) != std::string_view::npos) pattern += '\\';
    pattern += is_replaced || rest[0] == '?' ? "[?\x80-\xff]" : rest.substr(0, 1);
    rest.remove_prefix(is_replaced ? kReplacement.size() : 1);
  }
  glob_t found{};
  std::filesystem::path path =
      glob(pattern.c_str(), 0, nullptr, &found) == 0 ? found.gl_pathv[0] : lossy;
  globfree(&found);
  return path;
}

}  // namespace tilefuzz
