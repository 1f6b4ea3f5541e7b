// In: paths that were looked at. Out: whether they are still as they were, for the price of one stat each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace tilewright {

struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t bytes = 0;
  int64_t modified = 0;  // in nanoseconds
  int64_t changed = 0;   // which, unlike `modified`, no program can set back

  bool operator==(const FileStamp&) const = default;
};

class FileStamps {
 public:
  // Call it before reading the file. Nothing if there is no regular file, which is noted too.
  std::optional<FileStamp> note(const std::filesystem::path& path);

  // False if a file has changed, come or gone, or was so new that a change might not show in its stamp.
  bool hold() const;

 private:
  std::map<std::string, std::optional<FileStamp>> stamps_;
  bool is_too_early_ = false;
};

}  // namespace tilewright
