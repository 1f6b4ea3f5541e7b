#include "bundle/xclbin/partition_section.h"

#include <algorithm>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

// The section is three structs that refer to arrays (a count and an offset) and strings (an offset).
constexpr size_t kPartitionBytes = 184;
constexpr size_t kPartitionNameAt = 4;
constexpr size_t kOperationsAt = 8;
constexpr size_t kWidthAt = 32;
constexpr size_t kStartColumnsAt = 40;
constexpr size_t kImagesAt = 120;
constexpr size_t kCommitAt = 128;
constexpr size_t kImageBytes = 96;
constexpr size_t kImageDataAt = 16;
constexpr size_t kImageGroupsAt = 24;
constexpr size_t kImageGroupBytes = 96;
constexpr size_t kGroupTypeAt = 4;
constexpr size_t kGroupImageIdAt = 8;
constexpr size_t kGroupKernelsAt = 16;
constexpr size_t kGroupPreludesAt = 24;

FilePart array_at(const FilePart& section, const FilePart& owner, size_t field, uint64_t item_bytes,
                  std::string_view name) {
  return section.part(owner.get<uint32_t>(field + 4), owner.get<uint32_t>(field) * item_bytes, name);
}

// The items of an array, of which there are few.
std::vector<FilePart> items_at(const FilePart& section, const FilePart& owner, size_t field,
                               uint64_t item_bytes, std::string_view name) {
  const FilePart array = array_at(section, owner, field, item_bytes, name);
  require_at_most(owner.get<uint32_t>(field), kMaxPartitionEntries, "entries in a list of AIE_PARTITION");
  std::vector<FilePart> items;
  for (uint64_t at = 0; at < array.size(); at += item_bytes)
    items.push_back(array.part(at, item_bytes, name));
  return items;
}

}  // namespace

std::string write_partition(const Device& device, int columns, std::span<const KernelImage> images,
                            const Uuid& uuid) {
  std::string section(kPartitionBytes, '\0');
  // Appends `data`, stores its offset at `field`, and returns that offset.
  const auto refer = [&](size_t field, std::string_view data) {
    const auto offset = static_cast<uint32_t>(section.size());
    section.append(data).resize(round_up(std::ssize(section), 8));
    put<uint32_t>(section, field, offset);
    return offset;
  };
  const auto refer_to_array = [&](size_t field, size_t count, std::string_view data) {
    put<uint32_t>(section, field, count);
    return refer(field + 4, data);
  };
  const auto refer_to_id = [&](size_t field, uint64_t id) {
    refer_to_array(field, 1, bytes_of<uint64_t>({&id, 1}));
  };
  const auto refer_to_text = [&](size_t field, const std::string& text) { refer(field, text + '\0'); };

  refer_to_text(kPartitionNameAt, "");
  put<uint32_t>(section, kOperationsAt, device.operations_per_cycle);
  put<uint16_t>(section, kWidthAt, columns);
  const std::vector<int> places = device.start_columns(columns);
  const std::vector<uint16_t> starts(places.begin(), places.end());
  refer_to_array(kStartColumnsAt, starts.size(), bytes_of<uint16_t>(starts));
  refer_to_text(kCommitAt, "");

  const size_t entries =
      refer_to_array(kImagesAt, images.size(), std::string(images.size() * kImageBytes, '\0'));
  for (size_t index = 0; index < images.size(); ++index) {
    const KernelImage& image = images[index];
    const size_t entry = entries + index * kImageBytes;
    Uuid own = uuid;
    own.back() += index;
    put<Uuid>(section, entry, own);
    refer_to_array(entry + kImageDataAt, image.pdi.size(), image.pdi);

    constexpr uint8_t kPrimaryGroup = 1;
    const size_t group = refer_to_array(entry + kImageGroupsAt, 1, std::string(kImageGroupBytes, '\0'));
    refer_to_text(group, "DPU");
    put<uint8_t>(section, group + kGroupTypeAt, kPrimaryGroup);
    put<uint64_t>(section, group + kGroupImageIdAt, 1);
    refer_to_id(group + kGroupKernelsAt, image.kernel_id);
    refer_to_id(group + kGroupPreludesAt, 0xC1);
  }
  return section;
}

Partition read_partition(std::string_view bytes) {
  const FilePart section(bytes, "AIE_PARTITION");
  Partition partition{.columns = section.get<uint16_t>(kWidthAt)};
  for (const FilePart& start :
       items_at(section, section, kStartColumnsAt, sizeof(uint16_t), "the start columns"))
    partition.last_start_column = std::max<int>(partition.last_start_column, start.get<uint16_t>(0));
  for (const FilePart& image : items_at(section, section, kImagesAt, kImageBytes, "the list of PDIs")) {
    const std::string_view pdi = array_at(section, image, kImageDataAt, 1, "the PDI").bytes();
    for (const FilePart& group :
         items_at(section, image, kImageGroupsAt, kImageGroupBytes, "a PDI's groups")) {
      for (const FilePart& id :
           items_at(section, group, kGroupKernelsAt, sizeof(uint64_t), "a PDI's kernels"))
        partition.images.push_back({id.get<uint64_t>(0), pdi});
    }
  }
  return partition;
}

}  // namespace tilewright
