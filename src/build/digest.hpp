// Content hashes, which name the entries of the compile cache.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tilefuzz::build {

// 32 hexadecimal digits.
std::string digest_of(std::string_view bytes);

// What the file system says of a file. It changes whenever the file is written or replaced.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size_bytes = 0;
  std::chrono::system_clock::time_point changed_at;

  static std::optional<FileStamp> of(const std::filesystem::path& file);
  bool operator==(const FileStamp&) const = default;
};

// Reads each file once for as long as it stays the same: the jobs of a run share most headers.
class FileDigests {
 public:
  // A missing file has a digest too, which no contents have.
  std::string of(const std::string& file);

 private:
  struct Known {
    FileStamp stamp;
    std::string digest;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Known> known_;
};

}  // namespace tilefuzz::build
