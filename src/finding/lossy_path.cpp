#include "finding/lossy_path.hpp"

#include <climits>
#include <nlohmann/json.hpp>
#include <string>

#include "finding/json.hpp"

namespace tilefuzz {
namespace {

// Each run of odd bytes, or of what stands for them, becomes one '?'.
std::string lossy_spelling(const std::filesystem::path& name) {
  constexpr std::string_view kReplacement = "\ufffd";
  std::string spelling;
  for (const char letter : to_text(name.native())) {
    spelling += letter;
    if (spelling.ends_with(kReplacement)) {
      spelling.replace(spelling.size() - kReplacement.size(), kReplacement.size(), "?");
    }
    if (spelling.ends_with("??")) spelling.pop_back();
  }
  return spelling;
}

bool is_lossy(const std::string& text) {
  return text.find('?') != std::string::npos || text.find("\ufffd") != std::string::npos;
}

}  // namespace

std::filesystem::path with_true_bytes(const std::filesystem::path& lossy) {
  if (lossy.native().size() >= PATH_MAX || !is_lossy(lossy.native())) return lossy;
  std::filesystem::path path;
  for (std::filesystem::path name : lossy) {
    if (std::error_code absent; is_lossy(name.native()) && !exists(path / name, absent)) {
      const std::string spelling = lossy_spelling(name);
      for (const auto& entry : std::filesystem::directory_iterator(path / ".", absent)) {
        if (lossy_spelling(entry.path().filename()) == spelling) name = entry.path().filename();
      }
    }
    path /= name;
  }
  return path;
}

}  // namespace tilefuzz
