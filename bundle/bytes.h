// Little-endian fields of a file, read with bounds checks and written in place. For the readers and writers
// of this folder.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/error.h"

namespace tilewright {

static_assert(std::endian::native == std::endian::little);

using WordSpan = std::span<const uint32_t>;

// Throws BundleError, with the usual advice for a damaged file unless `fault` has its own.
[[noreturn]] void refuse_file(Diagnostic fault);

// A named part of a file. Reading past its end throws BundleError.
class FilePart {
 public:
  FilePart(std::string_view bytes, std::string_view name) : bytes_(bytes), name_(name) {}

  std::string_view bytes() const { return bytes_; }
  uint64_t size() const { return bytes_.size(); }
  FilePart part(uint64_t offset, uint64_t size, std::string_view name) const;

  template <typename Integer>
  Integer get(uint64_t offset) const {
    Integer value{};
    part(offset, sizeof value, "a field").bytes_.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  // A field of `size` bytes, up to its first NUL.
  std::string_view text(uint64_t offset, uint64_t size) const;
  // The whole words.
  std::vector<uint32_t> words() const;

 private:
  std::string_view bytes_;
  std::string_view name_;
};

template <typename Integer>
std::string_view bytes_of(std::span<const Integer> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

inline std::string_view bytes_of(const std::vector<uint32_t>& words) { return bytes_of(std::span(words)); }

// Both grow `file` with zeros as needed.
void put_bytes(std::string& file, size_t offset, std::string_view bytes);

template <typename Integer>
void put(std::string& file, size_t offset, std::type_identity_t<Integer> value) {
  put_bytes(file, offset, bytes_of<Integer>({&value, 1}));
}

}  // namespace tilewright
