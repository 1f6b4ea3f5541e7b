#include "bundle/bytes.h"

#include <algorithm>

#include "bundle/limits.h"
#include "support/format.h"

namespace tilewright {

void refuse_file(Diagnostic fault) {
  if (fault.hint.empty()) fault.hint = "build the application again, or copy the file again from its source";
  throw BundleError(std::move(fault));
}

FilePart FilePart::part(uint64_t offset, uint64_t size, std::string_view name) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) {
    refuse_file({.id = "xclbin-bounds",
                 .message = format("{} ({} bytes at byte {}) lies outside {}, which has {}", name, size,
                                   offset, name_, counted(std::ssize(bytes_), "byte"))});
  }
  return {bytes_.substr(offset, size), name};
}

std::string_view FilePart::text(uint64_t offset, uint64_t size) const {
  const std::string_view field = part(offset, size, "a name").bytes_;
  return field.substr(0, field.find('\0'));
}

std::vector<uint32_t> FilePart::words() const {
  std::vector<uint32_t> words(bytes_.size() / sizeof(uint32_t));
  bytes_.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  return words;
}

void put_bytes(std::string& file, size_t offset, std::string_view bytes) {
  file.resize(std::max(file.size(), offset + bytes.size()));
  file.replace(offset, bytes.size(), bytes);
}

}  // namespace tilewright
