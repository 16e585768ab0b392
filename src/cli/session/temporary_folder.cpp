#include "cli/session/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <system_error>

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTemporaryPrefix = "tilefuzz-temporary-";

int open_folder(const fs::path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void remove_abandoned_folders(const fs::path& parent) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    if (!entry.path().filename().string().starts_with(kTemporaryPrefix)) continue;
    const build::Descriptor folder(open_folder(entry));
    struct stat status{};
    if (fstat(folder.number(), &status) == 0 && status.st_uid == geteuid() &&
        flock(folder.number(), LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(entry, error);
    }
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  static std::once_flag once;
  std::call_once(once, remove_abandoned_folders, parent);
  do {
    path_ = parent / kTemporaryPrefix += "XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot make a folder in " + parent.string() + " (TMPDIR)");
    }
    TEMP_FAILURE_RETRY(flock(lock_.emplace(open_folder(path_)).number(), LOCK_EX));
  } while (!fs::exists(path_));  // another process took it for abandoned before it was locked
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tilefuzz::cli
