// One recipe's folder in the compile cache.
//
//   inputs           the files that the last compile read, one to a line
//   DIGEST/NAME      the product of those files, where DIGEST covers their paths and contents
//   DIGEST.failed    or the diagnostics of a static_assert or a missing feature
//   lock, scratch/   for whoever is compiling
//
// Each file appears by a rename, and no product is ever changed. So readers need only a lease.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "build/cache_folder.hpp"
#include "build/compiler.hpp"
#include "build/descriptor.hpp"
#include "build/digest.hpp"

namespace tilefuzz::build {

class CacheEntry {
 public:
  CacheEntry(CacheFolder& cache, const std::string& key, std::string product_name,
             FileDigests& digests);
  ~CacheEntry();
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;

  std::optional<Outcome> find() const;

  // Waits for any other thread or process that holds the entry, and keeps it until this object
  // goes. Returns an empty folder to compile in.
  std::filesystem::path hold();

  // Returns the outcome with its file moved into the entry. `find` sees it only if `reusable`.
  Outcome store(Outcome outcome, const std::set<std::string>& inputs, bool reusable);

 private:
  std::string digest_of_inputs(const std::string& list) const;

  CacheFolder& cache_;
  std::filesystem::path folder_;
  std::string product_name_;
  FileDigests& digests_;
  std::optional<Descriptor> lock_;
};

}  // namespace tilefuzz::build
