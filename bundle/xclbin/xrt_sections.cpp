#include "bundle/xclbin/xrt_sections.h"

#include <algorithm>
#include <optional>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/xclbin/kernel_xml.h"
#include "bundle/xclbin/partition_section.h"

namespace tilewright {
namespace {

// The XML, the table of instances and the partition all carry it. Later kernels count on from it.
constexpr uint32_t kKernelId = 0x901;

// A count, then entries of one size.
struct Table {
  std::string_view title;
  size_t first_entry;
  size_t entry_bytes;

  size_t entry(size_t index) const { return first_entry + index * entry_bytes; }
  std::string blank(size_t count) const {
    std::string table(entry(count), '\0');
    put<uint32_t>(table, 0, count);
    return table;
  }
  uint32_t count(std::string_view bytes) const {
    const FilePart table(bytes, title);
    const auto entries = table.get<uint32_t>(0);
    if (entries > 0) table.part(0, entry(entries), "the last entry");
    return entries;
  }
};

constexpr Table kMemories{"MEM_TOPOLOGY", 8, 40};
constexpr Table kInstances{"IP_LAYOUT", 8, 80};
constexpr Table kConnections{"CONNECTIVITY", 4, 12};
constexpr size_t kInstanceNameAt = 16;
constexpr size_t kInstanceNameBytes = 64;

enum Memory : uint32_t { kHostMemory, kInstructionMemory };

std::string write_memories() {
  std::string table = kMemories.blank(2);
  const auto describe = [&](Memory memory, uint64_t kibibytes, std::string_view tag) {
    constexpr uint8_t kDram = 2;
    const size_t at = kMemories.entry(memory);
    put<uint8_t>(table, at, kDram);
    put<bool>(table, at + 1, true);
    put<uint64_t>(table, at + 8, kibibytes);
    put<uint64_t>(table, at + 16, 0x4000000);
    put_bytes(table, at + 24, tag);
  };
  describe(kHostMemory, 0x10000, "HOST");
  describe(kInstructionMemory, 0xC000, "SRAM");
  return table;
}

std::string write_instances(std::span<const XrtKernel> kernels) {
  constexpr uint32_t kProcessorKernel = 7;
  constexpr uint32_t kDpuSubtype = 1;
  std::string table = kInstances.blank(kernels.size());
  for (uint32_t index = 0; index < kernels.size(); ++index) {
    const size_t at = kInstances.entry(index);
    put<uint32_t>(table, at, kProcessorKernel);
    put<uint32_t>(table, at + 4, (kKernelId + index) << 16 | kDpuSubtype);
    put<uint64_t>(table, at + 8, ~uint64_t{0});
    put_bytes(table, at + kInstanceNameAt, format("{}:{}", kernels[index].name, kKernelInstance));
  }
  return table;
}

// Each entry is an argument, an instance and a memory.
std::string write_connections(std::span<const XrtKernel> kernels, uint32_t copies) {
  const auto instances = static_cast<uint32_t>(kernels.size());
  const auto buffers = static_cast<uint32_t>(kernels[0].buffers);
  std::vector<uint32_t> words = {(buffers + 1) * copies * instances};
  for (uint32_t entry = 0; entry < copies * instances; ++entry) {
    words.insert(words.end(), {kInstructionArgument, entry % instances, kInstructionMemory});
    for (uint32_t i = 0; i < buffers; ++i)
      words.insert(words.end(), {kFirstBufferArgument + i, entry % instances, kHostMemory});
  }
  return std::string(bytes_of(words));
}

void check_connections(std::string_view bytes, uint32_t instances, uint32_t memories) {
  const FilePart table(bytes, kConnections.title);
  for (uint32_t i = 0, count = kConnections.count(bytes); i < count; ++i) {
    const auto [argument, instance, memory] = table.get<std::array<uint32_t, 3>>(kConnections.entry(i));
    if (instance < instances && (argument >= kMaxMetadataTags || memory >= memories)) {
      refuse_file({.id = "xclbin-connectivity",
                   .message = format("the xclbin connects argument {} of instance {} to memory {}, of {}",
                                     argument, instance, memory, memories)});
    }
  }
}

// XRT reads the tables of groups instead of the plain ones, where a file has them.
void check_tables(const Container& container) {
  const auto in_use = [&](SectionKind group, SectionKind plain, const Table& table) {
    const std::string_view bytes = container.require(plain, table.title);
    table.count(bytes);
    const Section* replacement = container.find(group);
    return replacement != nullptr ? replacement->bytes : bytes;
  };
  const uint32_t memories =
      kMemories.count(in_use(SectionKind::GroupTopology, SectionKind::MemoryTopology, kMemories));
  const uint32_t instances = kInstances.count(container.require(SectionKind::IpLayout, kInstances.title));
  check_connections(in_use(SectionKind::GroupConnectivity, SectionKind::Connectivity, kConnections),
                    instances, memories);
}

}  // namespace

std::string xrt_kernel_name(std::string_view application) {
  // XRT splits a kernel's name at colons, and uses it as a regular expression.
  constexpr std::string_view kMisread = R"(:\^$|?*+()[]{})";
  std::string name(application.substr(0, kInstanceNameBytes - kKernelInstance.size() - 2));
  std::replace_if(
      name.begin(), name.end(),
      [&](char c) { return c <= ' ' || c > '~' || kMisread.find(c) != std::string_view::npos; }, '_');
  return name.empty() ? "_" : name;
}

XrtSections::XrtSections(std::span<const XrtKernel> kernels, const Device& device, const Uuid& uuid)
    : memories_(write_memories()),
      instances_(write_instances(kernels)),
      connections_(write_connections(kernels, 1)),
      group_connections_(write_connections(kernels, 2)) {
  std::vector<KernelImage> images;
  std::vector<DeclaredKernel> declared;
  for (const XrtKernel& kernel : kernels) {
    images.push_back({kKernelId + images.size(), kernel.pdi});
    declared.push_back({.name = kernel.name, .id = images.back().kernel_id, .buffers = kernel.buffers});
  }
  partition_ = write_partition(device, kernels[0].columns, images, uuid);
  metadata_ = write_kernel_xml(declared);
}

std::vector<Section> XrtSections::sections() const {
  return {{SectionKind::MemoryTopology, "", memories_},
          {SectionKind::AiePartition, "", partition_},
          {SectionKind::EmbeddedMetadata, "", metadata_},
          {SectionKind::IpLayout, "", instances_},
          {SectionKind::Connectivity, "", connections_},
          {SectionKind::GroupConnectivity, "", group_connections_},
          {SectionKind::GroupTopology, "", memories_}};
}

XrtKernel read_xrt_kernel(const Container& container, std::string_view wanted) {
  const Partition partition = read_partition(container.require(SectionKind::AiePartition, "AIE_PARTITION"));
  std::vector<DeclaredKernel> declared =
      read_kernel_xml(container.require(SectionKind::EmbeddedMetadata, "EMBEDDED_METADATA"));
  check_tables(container);
  std::vector<std::string> names(declared.size());
  std::ranges::transform(declared, names.begin(), &DeclaredKernel::name);
  const auto chosen = std::ranges::find(declared, wanted, &DeclaredKernel::name);
  if (chosen != declared.end()) std::iter_swap(declared.begin(), chosen);
  std::optional<XrtKernel> first;
  for (const DeclaredKernel& kernel : declared) {
    // Tools of Riallto's time did not check that the ids agree, and with one of each there is no choice.
    const bool is_sole_pair = kernel.convention == ArgumentConvention::Riallto && declared.size() == 1 &&
                              partition.images.size() == 1;
    const auto image = is_sole_pair ? partition.images.begin()
                                    : std::ranges::find(partition.images, kernel.id, &KernelImage::kernel_id);
    if (image == partition.images.end()) continue;
    if (!first) {
      first = {kernel.name, kernel.convention,           kernel.buffers, partition.columns,
               image->pdi,  partition.last_start_column, names};
    } else if (image->pdi.data() != first->pdi.data()) {
      first->others.emplace_back(kernel.name, image->pdi);
    }
  }
  if (first && !wanted.empty() && first->name != wanted) {
    refuse_file({.id = "xclbin-kernel",
                 .message = format("the xclbin has no kernel '{}' with a PDI; it declares {}", wanted,
                                   quoted_list(names))});
  }
  if (first) return *first;
  refuse_file({.id = "xclbin-kernel",
               .message = "the xclbin declares no NPU kernel whose id selects one of its PDIs"});
}

}  // namespace tilewright
