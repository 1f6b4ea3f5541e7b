// In: a source file as an editor saved it. Out: its text, in the one form that is packed and compiled.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilewright {

// Both give UTF-8, and throw KernelError for text that is too long, or is not UTF-8 outside its comments.

// Throws KernelError too if the file cannot be read.
std::string read_source(const std::filesystem::path& path);

// With Unix line ends and no byte-order mark.
std::string clean_text(std::string_view text);

// Throws KernelError, naming `what`, if `bytes` exceeds `limit`.
void check_source_size(std::string_view what, int64_t bytes, int64_t limit);

}  // namespace tilewright
