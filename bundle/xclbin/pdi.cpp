// A PDI is a preamble, three headers and a CDO. Positions and lengths are in words.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/xclbin/device_image.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

constexpr std::array<uint32_t, 4> kPreamble = {0x000000DD, 0x11223344, 0x55667788, 0x99AABBCC};
constexpr uint32_t kTableAt = 0x04;
constexpr uint32_t kImageAt = 0x24;
constexpr uint32_t kPartitionAt = 0x34;
constexpr uint32_t kDataAt = 0x54;
constexpr uint32_t kTableWords = kImageAt - kTableAt;
constexpr uint32_t kImageWords = kPartitionAt - kImageAt;
constexpr uint32_t kPartitionWords = kDataAt - kPartitionAt;

enum TableWord {
  kTableVersion,
  kImageCount,
  kFirstImage,
  kPartitionCount,
  kFirstPartition,
  kDeviceId = 6,
  kIdentification = 10,
  kHeaderSizes,
  kHeadersLength,
  kExtendedDeviceId = 17
};
enum ImageWord { kImagePartition, kImagePartitionCount, kImageName = 4, kImageId = 8 };
enum PartitionWord {
  kStoredLength,
  kDataLength,
  kTotalLength,
  kLoadAddress = 6,
  kDataPosition = 8,
  kAttributes,
  kSectionCount,
  kTransform = 28,
  kGroupBytes,
  kTransformCheck
};

// The bytes of grouped commands, if `xclbinutil --transform-pdi` has been at the partition. It writes three
// words that the header's checksum does not count, so they are cleared.
std::optional<uint32_t> take_transform(std::span<uint32_t> partition) {
  constexpr uint32_t kMark = 0x8866;
  constexpr uint32_t kCommandsThenData = 1;
  const uint32_t bytes = partition[kGroupBytes];
  if (partition[kTransform] != kCommandsThenData ||
      partition[kTransformCheck] != (kMark | kCommandsThenData << 8 | std::rotl(bytes, 16))) {
    return std::nullopt;
  }
  partition[kTransform] = partition[kGroupBytes] = partition[kTransformCheck] = 0;
  return bytes;
}

std::vector<uint32_t> words_at(const FilePart& pdi, uint64_t at, uint64_t words, std::string_view name) {
  return pdi.part(at * kWordBytes, words * kWordBytes, name).words();
}

void check_header(WordSpan header, std::string_view name) {
  if (header.back() != header_checksum(header)) {
    refuse_file({.id = "pdi-checksum",
                 .message = format("{} has the checksum {:#010x}, but its words give {:#010x}", name,
                                   header.back(), header_checksum(header))});
  }
}

std::vector<uint32_t> read_header(const FilePart& pdi, uint64_t at, uint64_t words, std::string_view name) {
  std::vector<uint32_t> header = words_at(pdi, at, words, name);
  check_header(header, name);
  return header;
}

// The headers keep the lengths from before the transform, so the data runs to the end of the file.
std::vector<Command> read_transformed(const FilePart& pdi, uint64_t cdo_at, uint32_t group_bytes) {
  const uint64_t body = (cdo_at + kCdoHeaderWords) * kWordBytes;
  const FilePart groups = pdi.part(body, group_bytes, "the CDO's commands");
  require_at_most(std::ssize(pdi.bytes()), kMaxConfigurationBytes, "bytes of configuration");
  const FilePart data =
      pdi.part(body + group_bytes, pdi.bytes().size() - body - group_bytes, "the CDO's data");
  return read_grouped_commands(groups.words(), data.words());
}

}  // namespace

std::string write_pdi(WordSpan cdo) {
  const auto padded = static_cast<uint32_t>(round_up(std::ssize(cdo), kImageAlignmentWords));
  std::vector<uint32_t> pdi(kDataAt + padded);
  std::copy(kPreamble.begin(), kPreamble.end(), pdi.begin());
  std::copy(cdo.begin(), cdo.end(), pdi.begin() + kDataAt);

  const std::span table = std::span(pdi).subspan(kTableAt, kTableWords);
  table[kTableVersion] = 0x00040000;
  table[kImageCount] = table[kPartitionCount] = 1;
  table[kFirstImage] = kImageAt;
  table[kFirstPartition] = kPartitionAt;
  table[kDeviceId] = 0x14CA8093;
  table[kIdentification] = 0x50504449;  // "PPDI": a partial image
  table[kHeaderSizes] = kPartitionWords << 16 | kImageWords << 8 | kTableWords;
  table[kHeadersLength] = kImageWords + kPartitionWords;
  table[kExtendedDeviceId] = 1;

  const std::span image = std::span(pdi).subspan(kImageAt, kImageWords);
  image[kImagePartition] = kPartitionAt;
  image[kImagePartitionCount] = 1;
  constexpr std::string_view kName = "aie_image";
  std::copy(kName.begin(), kName.end(), reinterpret_cast<char*>(&image[kImageName]));
  image[kImageId] = 0x1C000000;

  const std::span partition = std::span(pdi).subspan(kPartitionAt, kPartitionWords);
  partition[kStoredLength] = partition[kTotalLength] = padded;
  partition[kDataLength] = static_cast<uint32_t>(cdo.size());
  partition[kLoadAddress] = partition[kLoadAddress + 1] = 0xFFFFFFFF;
  partition[kDataPosition] = kDataAt;
  partition[kAttributes] = 0x02000006;
  partition[kSectionCount] = 1;

  for (const std::span<uint32_t> header : {table, image, partition}) header.back() = header_checksum(header);
  return std::string(bytes_of(pdi));
}

std::vector<Command> read_pdi(std::string_view bytes) {
  if (!bytes.starts_with(bytes_of<uint32_t>(kPreamble))) {
    refuse_file({.id = "pdi-header", .message = "the device image does not start as a PDI does"});
  }
  const FilePart pdi(bytes, "the PDI");
  const auto table = read_header(pdi, kTableAt, kTableWords, "the PDI's image table");
  if (table[kImageCount] != 1 || table[kPartitionCount] != 1) {
    refuse_file({.id = "pdi-header",
                 .message = format("the PDI has {} and {}; an NPU's has one of each",
                                   counted(table[kImageCount], "image"),
                                   counted(table[kPartitionCount], "partition"))});
  }
  read_header(pdi, table[kFirstImage], kImageWords, "the PDI's image header");
  constexpr std::string_view kPartitionHeader = "the PDI's partition header";
  std::vector<uint32_t> partition = words_at(pdi, table[kFirstPartition], kPartitionWords, kPartitionHeader);
  const std::optional<uint32_t> group_bytes = take_transform(partition);
  check_header(partition, kPartitionHeader);
  if (group_bytes) return read_transformed(pdi, partition[kDataPosition], *group_bytes);
  const FilePart cdo = pdi.part(uint64_t{partition[kDataPosition]} * kWordBytes,
                                uint64_t{partition[kDataLength]} * kWordBytes, "the CDO");
  require_at_most(std::ssize(cdo.bytes()), kMaxConfigurationBytes, "bytes of configuration");
  return read_cdo(cdo.words());
}

}  // namespace tilewright
