// In: a key that covers everything a result depends on. Out: a place on disk for that result, which any
// number of threads and processes may share. Past its size limit, the least recently used entries go.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/source_tree.h"
#include "support/system/file_descriptor.h"

namespace tilewright {

inline constexpr int64_t kMaxEntryBytes = 1 << 30;

// Inside TILEWRIGHT_CACHE, or else inside the user's cache folder. It may not exist yet.
std::filesystem::path cache_directory();
void clear_cache();
// TILEWRIGHT_CACHE_MB, in bytes.
int64_t cache_limit();

// Call it before looking at an entry, which is then safe from eviction for some minutes.
void mark_used(const std::filesystem::path& entry);
// Call it after filling an entry. It evicts others if the cache has outgrown its limit.
void count_stored(const std::filesystem::path& entry);

// A sealed file starts with a digest of the rest. Nothing is read from one that is absent or damaged.
std::optional<std::string> read_sealed(const std::filesystem::path& path);
void write_sealed(const std::filesystem::path& path, std::string_view text);
// Of a file's bytes, in hex. Empty if it cannot be read.
std::string file_digest(const std::filesystem::path& path);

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
