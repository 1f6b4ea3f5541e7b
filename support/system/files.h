// In: paths and bytes. Out: whole files, read or replaced atomically.
// Failures throw std::filesystem::filesystem_error, which reaches Python as an OSError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace tilewright {

// Refuses a file longer than `max_bytes` (with EFBIG) before reading any of it.
std::string read_file(const std::filesystem::path& path, int64_t max_bytes);

struct FileContents {
  std::filesystem::path path;
  std::string_view bytes;
};

// Replaces no file until all are written in full. A symbolic link is written through, and a file keeps its
// mode. One with hard links, a pipe and a device are written in place, and so not atomically.
void write_files(std::span<const FileContents> files);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tilewright
