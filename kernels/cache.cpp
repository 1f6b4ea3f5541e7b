#include "kernels/cache.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/digest.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/format.h"
#include "support/interruption.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(std::string message) {
  throw KernelError({.id = "cache-access",
                     .message = std::move(message),
                     .hint = "set TILEWRIGHT_CACHE to a folder that you can write"},
                    Builtin::Os);
}

[[noreturn]] void fail_to_write(const std::error_code& code) {
  fail(format("cannot write to the kernel cache '{}': {}", cache_directory().string(), code.message()));
}

void create_folder(const fs::path& folder) {
  std::error_code code;
  fs::create_directories(folder, code);
  if (code) fail_to_write(code);
}

fs::path cache_root() {
  if (const fs::path chosen = environment("TILEWRIGHT_CACHE"); !chosen.empty()) return chosen;
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "tilewright";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache/tilewright";
  fail("there is no folder for the kernel cache, as HOME is not set");
}

}  // namespace

// A folder of our own, as the user may keep other things in the root. Raise the number when what we
// store for the same key changes.
fs::path cache_directory() { return fs::absolute(cache_root()) / "kernels-2"; }

void clear_cache() { fs::remove_all(cache_directory()); }

CacheKey& CacheKey::add(std::string_view part) {
  const Digest summary = digest(part);
  digests_.append(summary.bytes.begin(), summary.bytes.end());
  return *this;
}

CacheKey& CacheKey::add(const SourceTree& tree) {
  add(tree.main).add(std::to_string(tree.files.size()));
  for (const auto& [name, text] : tree.files) add(name).add(text);
  return *this;
}

fs::path CacheKey::path() const { return cache_directory() / kind_ / digest(digests_).hex(); }

std::string remembered(const CacheKey& key, const std::function<std::string()>& compute) {
  // The digest in front tells a whole entry from one that a power cut left short.
  const auto seal = [](std::string_view text) { return digest(text).hex() + "\n"; };
  const fs::path path = key.path();
  if (std::error_code ignored; fs::exists(path, ignored)) {
    const std::string stored = read_file(path, kMostEntryBytes);
    std::string text = stored.substr(stored.find('\n') + 1);
    if (stored.starts_with(seal(text))) return text;
  }
  std::string text = compute();
  create_folder(path.parent_path());
  try {
    write_file(path, seal(text) + text);
  } catch (const fs::filesystem_error& error) {
    fail_to_write(error.code());
  }
  return text;
}

EntryLock::EntryLock(const fs::path& entry) {
  create_folder(entry);
  folder_ = FileDescriptor(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (flock(folder_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    check_interruption();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

// Closing alone would leave the lock with any process that was forked meanwhile.
EntryLock::~EntryLock() { flock(folder_.number(), LOCK_UN); }

ScratchFolder::ScratchFolder() {
  const fs::path parent = cache_directory() / "scratch";
  create_folder(parent);
  std::string name = parent / "XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail_to_write({errno, std::generic_category()});
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tilewright
