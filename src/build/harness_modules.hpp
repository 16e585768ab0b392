// Compiles a harness into modules that each hold a batch of one target's compile-time points.
#pragma once

#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "build/compiler.hpp"
#include "search/target.hpp"

namespace tilefuzz::build {

// Holds the compiler's own words.
std::runtime_error compile_error(const Job& job, const std::string& diagnostics);

// A module that describes every target of the harness and, unless one of them fails a
// static_assert, holds the first point of each. Throws `compile_error`.
std::filesystem::path compile_description(Compiler& compiler, Job job);

struct Batch {
  std::map<search::Point, std::filesystem::path> modules;
  std::vector<search::Point> unsupported;  // they fail a static_assert
  std::string first_assertion;             // the diagnostics for one of those
};

// One static_assert fails a whole module, so the batch is halved until the points at fault stand
// alone. Throws `compile_error` for any other error.
Batch compile_batch(Compiler& compiler, Job job, const search::Target& target,
                    std::vector<search::Point> points);

// Batches of nearly equal size: large enough that reading the headers is a small part of a compile,
// and small enough that fuzzing starts early.
std::vector<std::vector<search::Point>> split_into_batches(
    const std::vector<search::Point>& points);

}  // namespace tilefuzz::build
