#include "kernels/source/file_stamps.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>

namespace tilewright {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

std::optional<FileStamp> stamp_of(const char* path) {
  struct stat status{};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto count = [](const timespec& time) {
    return (std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec)).count();
  };
  return FileStamp{status.st_dev, status.st_ino, status.st_size, count(status.st_mtim),
                   count(status.st_ctim)};
}

// Linux stamps files from a clock that ticks every 10 ms at worst. Some file systems keep only even seconds.
bool is_within_a_tick(const FileStamp& stamp) {
  const nanoseconds changed(stamp.changed);
  const nanoseconds tick = changed % 1s == 0s ? 2050ms : 50ms;
  return std::chrono::system_clock::now().time_since_epoch() < changed + tick;
}

}  // namespace

std::optional<FileStamp> FileStamps::note(const std::filesystem::path& path) {
  const std::optional<FileStamp> stamp = stamp_of(path.c_str());
  is_too_early_ |= stamp && is_within_a_tick(*stamp);
  stamps_.try_emplace(path, stamp);
  return stamp;
}

bool FileStamps::hold() const {
  return !is_too_early_ && std::ranges::all_of(stamps_, [](const auto& file) {
    return stamp_of(file.first.c_str()) == file.second;
  });
}

}  // namespace tilewright
