// The commands that turn a job into its product.
//
// nvcc runs its stages through a shell and splits its options at commas. So the commands run in a
// scratch folder and name only files in it: the user's source is included by one, and the user's
// flags reach the preprocessor through another.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "build/compiler.hpp"
#include "build/toolkit.hpp"

namespace tilefuzz::build {

// All that decides a product, except the contents of the files that the steps read.
struct Recipe {
  static constexpr const char* kProduct = "product";

  std::map<std::string, std::string> files;      // written to the scratch folder first
  std::vector<std::vector<std::string>> steps;   // they list the headers they read in *.d files
  std::vector<std::filesystem::path> tools;      // a new version of any makes a new product
  std::vector<std::filesystem::path> libraries;  // where the user's may be, whether they are or not
};

// The paths in `job` are absolute.
Recipe plan(const Job& job, const std::filesystem::path& headers, const Toolkit& toolkit);

// Fills the scratch folder with the recipe's files, and with what not every toolkit has for the
// linker: wheels hold no stub of the driver, and no library under a name without a version.
void prepare_scratch(const Recipe& recipe, const Job& job, const Toolkit& toolkit,
                     const std::filesystem::path& scratch);

}  // namespace tilefuzz::build
