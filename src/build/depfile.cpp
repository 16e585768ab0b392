#include "build/depfile.hpp"

#include <utility>

namespace tilefuzz::build {

std::vector<std::string> prerequisites_in(std::string_view rule) {
  std::vector<std::string> files;
  std::string file;
  const auto end_file = [&] {
    if (!file.empty()) files.push_back(std::exchange(file, {}));
  };
  for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      file += rule[++i];
    } else if (pair == "\\\n" || rule[i] == ' ' || rule[i] == '\n') {
      end_file();
    } else {
      file += rule[i];
    }
  }
  end_file();
  return files;
}

}  // namespace tilefuzz::build
