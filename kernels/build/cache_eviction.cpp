// Keeps the cache within its limit. An entry's time of modification is the time of its last use.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <vector>

#include "kernels/build/cache.h"
#include "support/digest.h"
#include "support/format.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

using namespace std::chrono_literals;
using FileClock = fs::file_time_type::clock;

// An entry used as lately as this stays, for another process may be about to load it.
constexpr auto kGrace = 10min;
// A scratch folder as old as this belongs to a process that was killed.
constexpr auto kScratchLife = 24h;

struct StoredEntry {
  fs::file_time_type used;
  fs::path path;
  int64_t bytes = 0;
};

// Follows no link. Other processes add and remove files meanwhile, so nothing here is an error.
std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code code;
  if (!is_directory(fs::symlink_status(folder, code))) return paths;
  for (fs::directory_iterator next(folder, code); !code && next != end(next); next.increment(code))
    paths.push_back(next->path());
  return paths;
}

int64_t bytes_on_disk(const fs::path& path) {
  struct stat status{};
  int64_t bytes = lstat(path.c_str(), &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
  for (const fs::path& child : children(path)) bytes += bytes_on_disk(child);
  return bytes;
}

bool is_key(const std::string& name) {
  return name.size() == 2 * sizeof(Digest) && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Returns the bytes that are left.
int64_t evict_down_to(int64_t max_bytes) {
  std::vector<StoredEntry> entries;
  int64_t total = 0;
  std::error_code code;
  for (const fs::path& kind : children(cache_directory())) {
    for (const fs::path& path : children(kind)) {
      const fs::file_time_type used = fs::last_write_time(path, code);
      if (code) continue;
      if (is_key(path.filename())) {
        total += entries.emplace_back(StoredEntry{used, path, bytes_on_disk(path)}).bytes;
      } else if (kind.filename() == "scratch" && used < FileClock::now() - kScratchLife &&
                 fs::exists(path / "sources", code)) {
        fs::remove_all(path, code);
      }
    }
  }
  if (total <= cache_limit()) return total;
  std::ranges::sort(entries, {}, &StoredEntry::used);
  for (const StoredEntry& entry : entries) {
    if (total <= max_bytes || entry.used > FileClock::now() - kGrace) break;
    fs::remove_all(entry.path, code);
    if (!code) total -= entry.bytes;
  }
  return total;
}

}  // namespace

void mark_used(const fs::path& entry) {
  std::error_code absent;
  const fs::file_time_type used = fs::last_write_time(entry, absent);
  if (absent) return;
  std::optional<EntryLock> eviction;  // Waits for an eviction that may have chosen this entry.
  if (used < FileClock::now() - kGrace / 2) eviction.emplace(cache_directory());
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
}

// A running total spares most builds a walk through the whole cache.
void count_stored(const fs::path& entry) {
  const int64_t limit = cache_limit();
  const fs::path ledger = cache_directory() / "size";
  const EntryLock lock(cache_directory());
  int64_t total = 0;
  int64_t after_last_walk = 0;
  std::istringstream text(read_sealed(ledger).value_or(""));
  text >> total >> after_last_walk;
  total += bytes_on_disk(entry);
  // Entries in use can keep the cache above its limit, and then a walk at every build would gain nothing.
  if (!text || (total > limit && total > after_last_walk + limit / 100))
    total = after_last_walk = evict_down_to(limit - limit / 5);
  write_sealed(ledger, format("{} {}\n", total, after_last_walk));
}

}  // namespace tilewright
