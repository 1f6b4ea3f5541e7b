// The manifest's regions do not overlap, and whatever a DMA, a core or a write touches lies within one.
#include <algorithm>
#include <tuple>

#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

void check_overlap(const Manifest& manifest, Findings& findings) {
  std::vector<const Region*> regions;
  for (const Region& region : manifest.regions) {
    if (region.bytes > 0) regions.push_back(&region);
  }
  std::stable_sort(regions.begin(), regions.end(), [](const Region* a, const Region* b) {
    return std::tie(a->tile, a->address) < std::tie(b->tile, b->address);
  });
  for (size_t i = 1; i < regions.size(); ++i) {
    const Region& lower = *regions[i - 1];
    const Region& upper = *regions[i];
    if (lower.tile != upper.tile || lower.address + lower.bytes <= upper.address) continue;
    findings.add({.id = "memory-overlap",
                  .message = format("in {}, '{}' ({:#x} to {:#x}) overlaps '{}' (from {:#x})",
                                    lower.tile.str(), lower.name, lower.address, lower.address + lower.bytes,
                                    upper.name, upper.address)});
  }
}

// `name_user` is called only if the range is not within one buffer.
void check_inside(const DecodedBundle& decoded, TileAddress place, int64_t bytes, const auto& name_user,
                  Findings& findings) {
  const Region* region = decoded.regions.find(place, bytes);
  if (bytes == 0 || (region != nullptr && region->kind != RegionKind::Stack)) return;
  const Region* start = decoded.regions.find(place, 1);
  findings.add({.id = "memory-outside-buffer",
                .message = format("{} covers {:#x} to {:#x} of {}, which is not within one buffer",
                                  name_user(), place.offset, place.offset + bytes, place.tile.str()),
                .notes = {start != nullptr ? format("it starts in '{}', which ends at {:#x}", start->name,
                                                    start->address + start->bytes)
                                           : "no buffer holds its first byte"}});
}

struct WrittenRange {
  TileAddress start;
  int64_t bytes;
  const DescriptorUse* by;
};

void check_one_writer(std::vector<WrittenRange> filled, Findings& findings) {
  std::stable_sort(filled.begin(), filled.end(),
                   [](const WrittenRange& a, const WrittenRange& b) { return a.start < b.start; });
  for (auto lower = filled.begin(); lower != filled.end(); ++lower) {
    const TileAddress end{lower->start.tile, static_cast<uint32_t>(lower->start.offset + lower->bytes)};
    for (auto upper = lower + 1; upper != filled.end() && upper->start < end; ++upper) {
      if (upper->by->channel == lower->by->channel) continue;
      findings.add({.id = "memory-two-writers",
                    .message = format("{} and {} both write {:#x} of {}", lower->by->str(), upper->by->str(),
                                      upper->start.offset, end.tile.str())});
    }
  }
}

void check_transfers(const DecodedBundle& decoded, Findings& findings) {
  std::vector<WrittenRange> filled;
  for (const DescriptorUse& use : decoded.descriptors) {
    const Descriptor& descriptor = use.descriptor;
    const int64_t bytes = extent_bytes(descriptor);
    const TileAddress place =
        *decoded.device.resolve_memory(decoded.windows(use.channel), descriptor.address, bytes);
    check_inside(decoded, place, bytes, [&] { return use.str(); }, findings);
    // Strided writers may interleave, so only those that leave no gaps are compared.
    if (use.channel.direction == Direction::ToMemory && bytes > 0 && bytes == descriptor.bytes) {
      filled.push_back({place, bytes, &use});
    }
  }
  check_one_writer(std::move(filled), findings);
}

void check_rings(const DecodedBundle& decoded, Findings& findings) {
  for (const CoreProgram& program : decoded.bundle.programs) {
    const std::vector<Window> windows = decoded.windows(program);
    for (const CoreRing& ring : program.rings) {
      for (const uint32_t slot : ring.slots) {
        check_inside(
            decoded, *decoded.device.resolve_memory(windows, slot, ring.slot_bytes), ring.slot_bytes,
            [&] { return "a slot of the core of " + program.tile.str(); }, findings);
      }
    }
  }
}

template <typename Operation>
void check_writes(const DecodedBundle& decoded, const std::vector<Operation>& operations,
                  std::string_view noun, Findings& findings) {
  for (size_t number = 0; number < operations.size(); ++number) {
    const int64_t before = findings.count();
    for_each_write(operations[number], [&](const MaskWrite& write) {
      if (findings.count() > before ||
          classify(decoded.device, write.address).kind != RegisterKind::DataMemory)
        return;
      // A region need not end on a word, so a word belongs to the region of its first byte.
      check_inside(
          decoded, locate(write.address), 1, [&] { return format("{} {}", noun, number); }, findings);
    });
  }
}

}  // namespace

void check_memory(const DecodedBundle& decoded, Findings& findings) {
  const int64_t before = findings.count();
  check_overlap(decoded.manifest, findings);
  if (findings.count() > before) return;
  check_transfers(decoded, findings);
  check_rings(decoded, findings);
  check_writes(decoded, decoded.bundle.instructions, "instruction", findings);
  // Machine code brings data of its own, which the linker places.
  if (!decoded.manifest.has_machine_code)
    check_writes(decoded, decoded.bundle.configuration, "command", findings);
}

}  // namespace tilewright::validation::conventions
