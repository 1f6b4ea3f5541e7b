#include "support/system/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <tuple>
#include <vector>

#include "support/format.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(const char* action, const fs::path& path, int code) {
  throw fs::filesystem_error(action, path, std::error_code(code, std::generic_category()));
}

// Where the symbolic links from `path` end, which need not exist yet.
fs::path link_target(const fs::path& path) {
  constexpr int kMaxLinks = 40;  // as in Linux
  fs::path target = path;
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == kMaxLinks) fail("cannot write", path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

void fill(std::ofstream stream, const FileContents& file) {
  stream << file.bytes;
  stream.close();
  if (!stream) fail("cannot write", file.path, errno);
}

}  // namespace

std::string read_file(const fs::path& path, int64_t max_bytes) {
  const uintmax_t size = fs::file_size(path);
  if (size > max_bytes) fail("cannot read", path, EFBIG);
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    fail("cannot read", path, errno);
  }
  return bytes;
}

void write_files(std::span<const FileContents> files) {
  struct Draft {
    fs::path path;
    fs::path target;
  };
  std::vector<Draft> drafts;
  std::vector<const FileContents*> in_place;
  try {
    std::random_device entropy;
    for (const FileContents& file : files) {
      struct stat old{};
      const bool exists = stat(file.path.c_str(), &old) == 0;
      if (exists && S_ISDIR(old.st_mode)) fail("cannot write", file.path, EISDIR);
      if (exists && (!S_ISREG(old.st_mode) || old.st_nlink > 1)) {
        if (access(file.path.c_str(), W_OK) != 0) fail("cannot write", file.path, errno);
        in_place.push_back(&file);
        continue;
      }
      const fs::path target = link_target(file.path);
      drafts.push_back(
          {target.parent_path() / format(".tilewright-{:08x}{:08x}", entropy(), entropy()), target});
      const fs::path& draft = drafts.back().path;
      std::ofstream stream(draft, std::ios::binary);
      if (!stream) fail("cannot write", file.path, errno);
      if (exists) {
        // Only root may give a file away, and some file systems have no modes.
        std::ignore = chown(draft.c_str(), old.st_uid, old.st_gid);
        std::ignore = chmod(draft.c_str(), old.st_mode & ALLPERMS);
      }
      fill(std::move(stream), file);
    }
    for (const FileContents* file : in_place) fill(std::ofstream(file->path, std::ios::binary), *file);
    for (const Draft& draft : drafts) fs::rename(draft.path, draft.target);
  } catch (...) {
    std::error_code ignored;
    for (const Draft& draft : drafts) fs::remove(draft.path, ignored);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  const FileContents file{path, bytes};
  write_files({&file, 1});
}

}  // namespace tilewright
