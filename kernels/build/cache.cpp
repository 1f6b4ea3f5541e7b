#include "kernels/build/cache.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/digest.h"
#include "support/error.h"
#include "support/format.h"
#include "support/system/environment.h"
#include "support/system/files.h"
#include "support/system/interruption.h"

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

// Expands a leading ~, which no shell has done for a quoted value or one from a configuration file.
fs::path with_home_expanded(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t end = std::min(path.find('/'), path.size());
  const std::string user = path.substr(1, end - 1);
  std::string home = environment("HOME");
  if (!user.empty()) {
    passwd account{};
    passwd* found = nullptr;
    std::array<char, 4096> strings{};
    getpwnam_r(user.c_str(), &account, strings.data(), strings.size(), &found);
    home = found != nullptr ? found->pw_dir : "";
  }
  if (home.empty()) fail(format("TILEWRIGHT_CACHE is '{}', but '~{}' names no home folder", path, user));
  return home + path.substr(end);
}

std::string seal(std::string_view text) { return digest(text).hex() + "\n"; }

fs::path cache_root() {
  if (const std::string chosen = environment("TILEWRIGHT_CACHE"); !chosen.empty())
    return with_home_expanded(chosen);
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "tilewright";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache/tilewright";
  fail("there is no folder for the kernel cache, as HOME is not set");
}

}  // namespace

// A folder of our own, as the user may keep other things in the root. Raise the number when what we
// store for the same key changes.
fs::path cache_directory() { return fs::absolute(cache_root()) / "kernels-3"; }

void clear_cache() { fs::remove_all(cache_directory()); }

int64_t cache_limit() {
  constexpr uint32_t kUsualMegabytes = 2000;
  const std::string chosen = environment("TILEWRIGHT_CACHE_MB");
  uint32_t megabytes = kUsualMegabytes;
  const auto [end, problem] = std::from_chars(chosen.data(), chosen.data() + chosen.size(), megabytes);
  if (!chosen.empty() && (problem != std::errc() || end != chosen.data() + chosen.size())) {
    throw KernelError(
        {.id = "cache-limit",
         .message = format("TILEWRIGHT_CACHE_MB is '{}', which is not a number of megabytes", chosen),
         .hint = format("set it to a whole number, such as {}", kUsualMegabytes)},
        Builtin::Value);
  }
  return int64_t{megabytes} * 1'000'000;
}

std::optional<std::string> read_sealed(const fs::path& path) try {
  const std::string stored = read_file(path, kMaxEntryBytes);
  std::string text = stored.substr(stored.find('\n') + 1);
  if (!stored.starts_with(seal(text))) return std::nullopt;
  return text;
} catch (const fs::filesystem_error&) {
  return std::nullopt;
}

void write_sealed(const fs::path& path, std::string_view text) {
  create_folder(path.parent_path());
  try {
    write_file(path, seal(text).append(text));
  } catch (const fs::filesystem_error& error) {
    fail_to_write(error.code());
  }
}

// Mapped, as a precompiled header has tens of megabytes.
std::string file_digest(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = lseek(file.number(), 0, SEEK_END);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.number(), 0);
  if (bytes == MAP_FAILED) return "";
  const Digest summary = digest({static_cast<const char*>(bytes), static_cast<size_t>(size)});
  munmap(bytes, size);
  return summary.hex();
}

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
  const fs::path path = key.path();
  mark_used(path);
  if (std::optional<std::string> stored = read_sealed(path)) return std::move(*stored);
  std::string text = compute();
  write_sealed(path, text);
  count_stored(path);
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
