// In: a key that covers everything a result depends on. Out: a place on disk for that result, which any
// number of threads and processes may share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "support/file_descriptor.h"
#include "support/source_tree.h"

namespace tilewright {

inline constexpr int64_t kMostEntryBytes = 1 << 30;

// Inside TILEWRIGHT_CACHE, or else inside the user's cache folder. It may not exist yet.
std::filesystem::path cache_directory();
void clear_cache();

class CacheKey {
 public:
  // `kind` names the folder that entries of this kind share.
  explicit CacheKey(std::string_view kind) : kind_(kind) {}

  CacheKey& add(std::string_view part);
  CacheKey& add(const SourceTree& tree);
  std::filesystem::path path() const;

 private:
  std::string kind_;
  std::string digests_;
};

// The text stored under `key`. If there is none, stores what `compute` returns.
std::string remembered(const CacheKey& key, const std::function<std::string()>& compute);

// Creates an entry's folder, and makes others who want to fill it wait. That only saves work: files are
// renamed into the folder, so it is sound on a file system without locks too.
class EntryLock {
 public:
  explicit EntryLock(const std::filesystem::path& entry);
  ~EntryLock();

 private:
  FileDescriptor folder_;
};

// A new, empty folder from which files can be renamed into the cache. It is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tilewright
