#include "build/cache_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "build/size_setting.hpp"

namespace tilefuzz::build {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kTrimsPerLimit = 16;

// Locks a file for as long as it lives, if it can.
class FileLock {
 public:
  FileLock(const fs::path& file, int operation)
      : file_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
        is_held_(TEMP_FAILURE_RETRY(flock(file_.number(), operation)) == 0) {}

  bool is_held() const { return is_held_; }

 private:
  Descriptor file_;
  bool is_held_;
};

// Other processes add and remove files meanwhile, so no error in reading the cache is fatal.
std::vector<fs::path> children_of(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator child(folder, error); !error && child != fs::directory_iterator();
       child.increment(error)) {
    children.push_back(*child);
  }
  return children;
}

// The folder may hold files that are not tilefuzz's.
bool is_named_by_digest(const fs::path& path) {
  const std::string stem = path.stem();
  return stem.size() == 32 && stem.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::uint64_t bytes_in(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return 0;
  if (!S_ISDIR(status.st_mode)) return status.st_size;
  std::uint64_t size_bytes = 0;
  for (const fs::path& child : children_of(path)) size_bytes += bytes_in(child);
  return size_bytes;
}

// The products and failures in an entry.
std::vector<fs::path> results_in(const fs::path& entry) {
  std::vector<fs::path> results = children_of(entry);
  std::erase_if(results, [](const fs::path& path) { return !is_named_by_digest(path); });
  return results;
}

// Returns how many bytes went.
std::uint64_t discard(const fs::path& path) {
  const std::uint64_t size_bytes = bytes_in(path);
  std::error_code error;
  fs::remove_all(path, error);
  return error ? 0 : size_bytes;
}

}  // namespace

CacheFolder::CacheFolder(fs::path path, std::uint64_t limit_bytes)
    : path_(std::move(path)), limit_bytes_(limit_bytes) {}

void CacheFolder::lease(const fs::path& item) {
  const std::scoped_lock lock(mutex_);
  const std::string name = item.lexically_relative(path_);
  if (leased_.insert(name).second) record(name);
  utimensat(AT_FDCWD, item.c_str(), nullptr, 0);
}

void CacheFolder::record(const std::string& name) {
  std::error_code error;
  if (!lease_file_) fs::create_directories(path_ / "leases", error);
  const FileLock turn(path_ / "leases.lock", LOCK_EX);
  if (!turn.is_held()) return;
  if (!lease_file_) {
    std::ignore = leased_by_anyone();  // runs that only hit the cache must not pile up leases
    std::string pattern = path_ / "leases/XXXXXX";
    const int file = lease_file_.emplace(mkostemp(pattern.data(), O_CLOEXEC)).number();
    fchmod(file, 0666);  // whoever trims a shared cache must be able to read and lock it
    flock(file, LOCK_EX);
    lease_path_ = pattern;
  }
  const std::string line = name + '\n';
  std::ignore = write(lease_file_->number(), line.data(), line.size());
}

// Also removes the leases of processes that have ended.
std::set<std::string> CacheFolder::leased_by_anyone() const {
  std::set<std::string> names = leased_;
  for (const fs::path& lease : children_of(path_ / "leases")) {
    if (lease == lease_path_) continue;
    if (FileLock(lease, LOCK_EX | LOCK_NB).is_held()) {
      discard(lease);
      continue;
    }
    std::ifstream lines(lease);
    for (std::string name; std::getline(lines, name);) names.insert(name);
  }
  return names;
}

void CacheFolder::note_growth(std::uint64_t size_bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes_since_trim_) {
    *bytes_since_trim_ += size_bytes;
    if (*bytes_since_trim_ < limit_bytes_ / kTrimsPerLimit) return;
  }
  bytes_since_trim_ = 0;
  trim();
}

void CacheFolder::trim() const {
  std::uint64_t size_bytes = 0;
  std::vector<std::pair<fs::file_time_type, fs::path>> items;  // by their last use
  for (const fs::path& entry : children_of(path_)) {
    if (!is_named_by_digest(entry)) continue;
    size_bytes += bytes_in(entry);
    std::vector<fs::path> results = results_in(entry);
    if (results.empty()) results = {entry};
    std::error_code error;
    for (fs::path& result : results) items.emplace_back(fs::last_write_time(result, error), result);
  }
  if (size_bytes <= limit_bytes_) return;
  std::ranges::sort(items);

  const FileLock turn(path_ / "leases.lock", LOCK_EX);
  if (!turn.is_held()) return;
  const std::set<std::string> leased = leased_by_anyone();
  const auto discard_unless_leased = [&](const fs::path& item) {
    if (leased.contains(item.lexically_relative(path_))) return;
    size_bytes -= std::min(size_bytes, discard(item));
  };
  for (const auto& [used_at, item] : items) {
    if (size_bytes <= limit_bytes_) break;
    const fs::path entry = path_ / *item.lexically_relative(path_).begin();
    if (item != entry) discard_unless_leased(item);
    if (results_in(entry).empty()) discard_unless_leased(entry);
  }
}

void fail_to_write_cache(const fs::path& folder, const std::string& cause) {
  throw std::runtime_error(fmt::format(
      "cannot write to the compile cache {}: {}; set TILEFUZZ_CACHE_DIR", folder.string(), cause));
}

std::uint64_t cache_limit_bytes() {
  return bytes_set_by("TILEFUZZ_CACHE_MIB").value_or(std::uint64_t{4} << 30);
}

}  // namespace tilefuzz::build
