#include "bundle/xclbin/container.h"

#include <algorithm>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr std::string_view kMagic("xclbin2\0", 8);
constexpr size_t kUniqueIdAt = 0x128;  // before it, the place of a signature
constexpr size_t kLengthAt = 0x130;
constexpr size_t kMajorVersionAt = 0x14A;
constexpr size_t kUuidAt = 0x1A0;
constexpr size_t kSectionCountAt = 0x1C0;
constexpr size_t kSectionTableAt = 0x1C8;

constexpr size_t kEntryBytes = 40;
constexpr size_t kEntryNameAt = 4;
constexpr size_t kEntryNameBytes = 16;
constexpr size_t kEntryOffsetAt = 24;
constexpr size_t kEntrySizeAt = 32;
constexpr int kSectionAlignment = 8;

}  // namespace

const Section* Container::find(SectionKind kind) const {
  const auto found =
      std::find_if(sections.begin(), sections.end(), [&](const Section& s) { return s.kind == kind; });
  return found == sections.end() ? nullptr : &*found;
}

std::string_view Container::require(SectionKind kind, std::string_view title) const {
  if (const Section* section = find(kind)) return section->bytes;
  refuse_file(
      {.id = "xclbin-section",
       .message = format("the xclbin has no {} section, so it is damaged or not for a Ryzen AI NPU", title)});
}

std::string write_container(const Container& container) {
  std::string file(kMagic);
  file.resize(kUniqueIdAt, '\xFF');
  file.resize(kSectionTableAt + kEntryBytes * container.sections.size());
  const std::string_view uuid = bytes_of<uint8_t>(container.uuid);
  put_bytes(file, kUniqueIdAt, uuid.substr(0, sizeof(uint64_t)));
  put<uint8_t>(file, kMajorVersionAt, 2);
  put_bytes(file, kUuidAt, uuid);
  put<uint32_t>(file, kSectionCountAt, container.sections.size());
  size_t entry = kSectionTableAt;
  for (const Section& section : container.sections) {
    ensure(section.name.size() < kEntryNameBytes, "a section's name fits its field");
    const int64_t offset = round_up(std::ssize(file), kSectionAlignment);
    require_at_most(offset + std::ssize(section.bytes), kMaxFileBytesWithConstants, "bytes in the file");
    put<SectionKind>(file, entry, section.kind);
    put_bytes(file, entry + kEntryNameAt, section.name);
    put<uint64_t>(file, entry + kEntryOffsetAt, offset);
    put<uint64_t>(file, entry + kEntrySizeAt, section.bytes.size());
    put_bytes(file, offset, section.bytes);
    entry += kEntryBytes;
  }
  put<uint64_t>(file, kLengthAt, file.size());
  return file;
}

Container read_container(std::string_view bytes) {
  require_at_most(std::ssize(bytes), kMaxFileBytesWithConstants, "bytes in the file");
  if (!bytes.starts_with(kMagic)) {
    refuse_file({.id = "xclbin-magic",
                 .message = bytes.empty() ? "the file is empty, not an xclbin"
                                          : "the file is not an xclbin: it does not start with 'xclbin2'",
                 .hint = "give the .xclbin file that build() wrote"});
  }
  const FilePart whole(bytes, "the file");
  const uint64_t length = bytes.size() < kSectionTableAt ? kSectionTableAt : whole.get<uint64_t>(kLengthAt);
  if (length > bytes.size()) {
    refuse_file(
        {.id = "xclbin-length",
         .message = format("the xclbin is cut short: it has {} bytes and needs {}", bytes.size(), length)});
  }
  const FilePart file = whole.part(0, length, "the xclbin");
  Container container{.uuid = file.get<Uuid>(kUuidAt)};
  const auto count = file.get<uint32_t>(kSectionCountAt);
  require_at_most(count, kMaxSections, "sections");
  for (uint32_t i = 0; i < count; ++i) {
    const FilePart entry = file.part(kSectionTableAt + kEntryBytes * i, kEntryBytes, "the table of sections");
    const FilePart data =
        file.part(entry.get<uint64_t>(kEntryOffsetAt), entry.get<uint64_t>(kEntrySizeAt), "a section");
    container.sections.push_back(
        {entry.get<SectionKind>(0), entry.text(kEntryNameAt, kEntryNameBytes), data.bytes()});
  }
  return container;
}

}  // namespace tilewright
