#include "build/cache_entry.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <sstream>
#include <system_error>

#include "finding/files.hpp"

namespace tilefuzz::build {

namespace fs = std::filesystem;

CacheEntry::CacheEntry(fs::path folder, std::string product_name, FileDigests& digests)
    : folder_(std::move(folder)), product_name_(std::move(product_name)), digests_(digests) {}

CacheEntry::~CacheEntry() {
  std::error_code error;
  if (lock_) fs::remove_all(folder_ / "scratch", error);
}

std::optional<Outcome> CacheEntry::find() const {
  std::error_code error;
  if (!fs::exists(folder_ / "inputs", error)) return std::nullopt;
  const std::string digest = digest_of_inputs(read_file(folder_ / "inputs"));
  if (const fs::path product = folder_ / digest / product_name_; fs::exists(product)) {
    return Outcome{.status = Outcome::Status::Built, .file = product, .from_cache = true};
  }
  if (const fs::path failure = folder_ / (digest + ".failed"); fs::exists(failure)) {
    return Outcome{.status = Outcome::Status::StaticAssertFailed,
                   .diagnostics = read_file(failure),
                   .from_cache = true};
  }
  return std::nullopt;
}

fs::path CacheEntry::hold() {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) {
    const int lock = open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock_.emplace(lock).number(), LOCK_EX)) != 0) {
      error.assign(errno, std::generic_category());
    }
  }
  if (error) {
    throw std::runtime_error(
        fmt::format("cannot write to the compile cache {}: {}; set TILEFUZZ_CACHE_DIR",
                    folder_.parent_path().string(), error.message()));
  }
  fs::path scratch = folder_ / "scratch";
  fs::remove_all(scratch);  // left by a compile that was killed
  fs::create_directory(scratch);
  return scratch;
}

Outcome CacheEntry::store(Outcome outcome, const std::set<std::string>& inputs, bool reusable) {
  std::string list;
  for (const std::string& input : inputs) list += input + '\n';
  const std::string digest = digest_of_inputs(list) + (reusable ? "" : ".once");
  if (outcome.status == Outcome::Status::Built) {
    const fs::path product = folder_ / digest / product_name_;
    fs::create_directory(product.parent_path());
    fs::rename(outcome.file, product);
    outcome.file = product;
  } else {
    write_file(folder_ / (digest + ".failed"), outcome.diagnostics);
  }
  write_file(folder_ / "inputs", list);
  return outcome;
}

std::string CacheEntry::digest_of_inputs(const std::string& list) const {
  std::string text = list;
  std::istringstream lines(list);
  for (std::string file; std::getline(lines, file);) text += digests_.of(file);
  return digest_of(text);
}

}  // namespace tilefuzz::build
