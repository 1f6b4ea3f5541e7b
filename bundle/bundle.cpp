#include "bundle/bundle.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <utility>

#include "bundle/bytes.h"
#include "bundle/inferred_buffers.h"
#include "bundle/limits.h"
#include "bundle/records/records.h"
#include "bundle/xclbin/container.h"
#include "bundle/xclbin/device_image.h"
#include "bundle/xclbin/xrt_sections.h"
#include "support/digest.h"
#include "support/system/files.h"

namespace tilewright {
namespace {

constexpr std::string_view kOurPrefix = "tw.";
constexpr std::string_view kSealSection = "tw.seal";
constexpr std::string_view kManifestSection = "tw.manifest";
constexpr std::string_view kProgramSection = "tw.programs";
constexpr std::string_view kSourceSection = "tw.sources";
constexpr std::string_view kInstructionSection = "tw.instructions";

constexpr std::string_view kHostSection = "tw.host";
constexpr std::string_view kConstantSection = "tw.constants";

// "tw.programs" of configuration 2 is "tw2.programs". A name has room for 15 letters.
std::string section_name(std::string_view first, int configuration) {
  if (configuration == 0) return std::string(first);
  return format("tw{}.{}", configuration, first.substr(kOurPrefix.size()))
      .substr(0, kInstructionSection.size());
}

// XRT's run lists need this many, used or not.
constexpr int kMinDeclaredBuffers = 5;

[[noreturn]] void refuse_as_damaged(std::string_view evidence) {
  refuse_file({.id = "bundle-damaged", .message = format("the xclbin is damaged: {}", evidence)});
}

bool is_ours(const Section& section) {
  return section.kind == SectionKind::UserMetadata && section.name.starts_with(kOurPrefix);
}

std::string_view our_section(const Container& container, std::string_view name) {
  for (const Section& section : container.sections) {
    if (section.kind == SectionKind::UserMetadata && section.name == name) return section.bytes;
  }
  refuse_as_damaged(format("its section '{}' is missing", name));
}

Digest digest_of_parts(const std::vector<std::string_view>& parts) {
  std::string digests;
  for (const std::string_view part : parts) digests += bytes_of<uint8_t>(digest(part).bytes);
  return digest(digests);
}

// Two digests that between them cover every byte of the file. The code has its own, so that a file whose
// register writes were edited can still be inspected, though never run.
struct Seal {
  Digest code;   // the PDI and the instructions
  Digest frame;  // all but the code and the seal
};

// The parts are views of `file`.
Seal seal_of(std::string_view file, std::string_view pdi, std::string_view instructions,
             std::string_view seal) {
  std::array holes = {pdi, instructions, seal};
  std::sort(holes.begin(), holes.end(), [](auto a, auto b) { return a.data() < b.data(); });
  std::vector<std::string_view> frame;
  size_t at = 0;
  for (const std::string_view hole : holes) {
    const auto start = static_cast<size_t>(hole.data() - file.data());
    if (start < at) refuse_as_damaged("its sections overlap");
    frame.push_back(file.substr(at, start - at));
    at = start + hole.size();
  }
  frame.push_back(file.substr(at));
  return {digest_of_parts({pdi, instructions}), digest_of_parts(frame)};
}

void apply_seal(std::string& file) {
  const Container container = read_container(file);
  const std::string_view place = our_section(container, kSealSection);
  put<Seal>(
      file, place.data() - file.data(),
      seal_of(file, read_xrt_kernel(container).pdi, our_section(container, kInstructionSection), place));
}

int physical_columns(const Device& device) { return device.first_column + device.columns; }

const Device& with_every_column(const Device& device) {
  static const std::vector<Device> widened = [] {
    std::vector<Device> devices(Device::all().begin(), Device::all().end());
    for (Device& each : devices) each.columns += std::exchange(each.first_column, 0);
    return devices;
  }();
  return widened[&device - Device::all().data()];
}

// For a file that names none: the first device that is wide enough, and of the generation if one is known.
const Device& device_for(int columns, std::optional<int> generation = std::nullopt) {
  for (const Device& device : Device::all()) {
    if (columns >= 1 && columns <= physical_columns(device) &&
        generation.value_or(device.generation) == device.generation)
      return device;
  }
  refuse_file({.id = "xclbin-partition",
               .message = format("the xclbin asks for {}, which its device does not have",
                                 counted(columns, "column"))});
}

// A partition that may start far to the east needs a wide device.
const Device& assume_device(const XrtKernel& kernel) {
  const Device& narrowest = device_for(kernel.columns);
  const bool fits = kernel.last_start_column + kernel.columns <= physical_columns(narrowest);
  return fits || kernel.convention == ArgumentConvention::Riallto ? narrowest : Device::all().back();
}

void set_instructions(Bundle& bundle, std::span<const uint32_t> words) {
  Transaction transaction = decode_transaction(words);
  Manifest& manifest = bundle.manifest;
  if (!bundle.has_manifest()) {
    manifest.device = device_for(manifest.columns, transaction.generation).name;
    bundle.instructions = std::move(transaction.instructions);
    manifest.buffers = infer_buffers(bundle);
    return;
  }
  if (const Device& device = bundle.device(); transaction.generation != device.generation ||
                                              transaction.columns < manifest.columns ||
                                              transaction.columns > device.columns) {
    refuse_file({.id = "instruction-device",
                 .message = format("the instructions were not made for this xclbin, which uses {} of {}",
                                   counted(manifest.columns, "column"), manifest.device),
                 .hint = "use the .seq file that was written with the xclbin"});
  }
  bundle.instructions = std::move(transaction.instructions);
}

void require_agreement(const Bundle& bundle, const XrtKernel& kernel) {
  const Manifest& manifest = bundle.manifest;
  if (!bundle.fits_its_device() || manifest.columns != kernel.columns ||
      std::ssize(bundle.npu_buffers()) > kernel.buffers) {
    refuse_file({.id = "xclbin-partition",
                 .message = format("the xclbin declares {} and {}; its manifest has {} of '{}' and {}",
                                   counted(kernel.columns, "column"), counted(kernel.buffers, "buffer"),
                                   counted(manifest.columns, "column"), manifest.device,
                                   counted(std::ssize(bundle.npu_buffers()), "buffer"))});
  }
}

// `owner` is null if the constants must be copied.
void read_configuration(const Container& container, const XrtKernel& kernel, int number,
                        const SharedBytes* owner, Bundle& bundle) {
  const auto section = [&](std::string_view name) {
    return our_section(container, section_name(name, number));
  };
  // Formats 1 and 2 have no host program.
  if (std::ranges::count(container.sections, kHostSection, &Section::name) > 0) {
    bundle.host = read_host_program(section(kHostSection));
    if (const std::string_view constants = section(kConstantSection); !constants.empty())
      bundle.constants = {
          {0, owner != nullptr ? owner->share(constants) : SharedBytes(std::string(constants))}};
  }
  require_agreement(bundle, kernel);
  bundle.programs = read_programs(section(kProgramSection));
  require_at_most(std::ssize(section(kInstructionSection)), kMaxInstructionBytes, "bytes of instructions");
  set_instructions(bundle, FilePart(section(kInstructionSection), "the instructions").words());
}

void read_our_sections(std::string_view file, const SharedBytes* owner, const Container& container,
                       const XrtKernel& kernel, Bundle& bundle) {
  const std::string_view seal = our_section(container, kSealSection);
  const auto stored = FilePart(seal, "the seal").get<Seal>(0);
  const Seal found = seal_of(file, kernel.pdi, our_section(container, kInstructionSection), seal);
  if (found.frame != stored.frame) refuse_as_damaged("its bytes do not give the digest stored in it");
  bundle.origin.altered = found.code != stored.code;
  bundle.origin.other_kernels = 0;
  read_configuration(container, kernel, 0, owner, bundle);
  bundle.sources = read_sources(our_section(container, kSourceSection));
  if (bundle.manifest.configurations != std::ssize(kernel.others) + 1 ||
      std::ssize(kernel.others) >= kMaxConfigurations)
    refuse_as_damaged("its manifest and its kernels differ in their number of configurations");
  for (const auto& [name, pdi] : kernel.others) {
    const auto number = static_cast<int>(bundle.later.size()) + 1;
    Bundle& next = bundle.later.emplace_back(
        Bundle{.manifest = read_manifest(our_section(container, section_name(kManifestSection, number))),
               .sources = bundle.sources,
               .origin = bundle.origin});
    if (next.manifest.buffers != bundle.manifest.buffers || next.manifest.device != bundle.manifest.device ||
        next.manifest.columns != bundle.manifest.columns)
      refuse_as_damaged("its configurations are not of one application");
    next.origin.kernel = name;
    next.origin.altered = false;
    read_configuration(container, kernel, number, owner, next);
    next.configuration = read_pdi(pdi);
  }
}

Bundle read_any_xclbin(std::string_view bytes, const SharedBytes* owner, std::string_view wanted = {}) {
  const Container container = read_container(bytes);
  const bool has_own_sections = std::ranges::any_of(container.sections, is_ours);
  Bundle bundle;
  // The manifest is read first because it holds the format, and a newer format may differ in all else.
  if (has_own_sections) bundle.manifest = read_manifest(our_section(container, kManifestSection));
  const XrtKernel kernel = read_xrt_kernel(container, wanted);
  if (has_own_sections && !wanted.empty() && wanted != kernel.names.front()) {
    refuse_file({.id = "xclbin-kernel",
                 .message = format("'{}' is a later part of '{}', and cannot run alone", wanted,
                                   kernel.names.front())});
  }
  bundle.origin = {.has_own_sections = has_own_sections,
                   .uuid = container.uuid,
                   .kernel = kernel.name,
                   .convention = kernel.convention,
                   .declared_buffers = kernel.buffers,
                   .other_kernels = static_cast<int>(kernel.others.size()),
                   .kernels = kernel.names,
                   .is_kernel_chosen = !wanted.empty()};
  if (has_own_sections) {
    read_our_sections(bytes, owner, container, kernel, bundle);
  } else {
    bundle.manifest = {.application = kernel.name,
                       .device = std::string(assume_device(kernel).name),
                       .columns = kernel.columns,
                       .has_machine_code = true};
  }
  bundle.configuration = read_pdi(kernel.pdi);
  return bundle;
}

// Whether a file's table of sections, which lies near its start, names constants.
bool has_constants(const std::filesystem::path& path) {
  std::string start(4096, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(kConstantSection) != std::string::npos;
}

std::string joined(const std::vector<PlacedBytes>& constants) {
  std::string bytes;
  if (!constants.empty()) bytes.reserve(constants.back().offset + constants.back().bytes.size());
  for (const auto& [offset, piece] : constants) {
    ensure(offset >= std::ssize(bytes), "constants are in order");
    bytes.append(offset - bytes.size(), '\0').append(piece.view());
  }
  return bytes;
}

}  // namespace

std::vector<const Bundle*> Bundle::configurations() const {
  std::vector<const Bundle*> all = {this};
  for (const Bundle& next : later) all.push_back(&next);
  return all;
}

std::vector<NpuBuffer> Bundle::npu_buffers() const {
  if (!host.npu_buffers.empty()) return host.npu_buffers;
  std::vector<NpuBuffer> buffers;
  buffers.reserve(manifest.buffers.size());
  for (const ManifestBuffer& buffer : manifest.buffers)
    buffers.push_back({static_cast<int>(buffers.size()), buffer.bytes_read, buffer.bytes_written});
  return buffers;
}

int64_t Bundle::carried_bytes() const {
  int64_t bytes = 0;
  for (const Bundle* each : configurations()) bytes = std::max(bytes, each->host.carried_bytes);
  return bytes;
}

const Device& Bundle::device() const {
  const Device& named = Device::named(manifest.device);
  return !has_manifest() && manifest.columns > named.columns ? with_every_column(named) : named;
}

bool Bundle::fits_its_device() const {
  return std::ranges::count(Device::all(), manifest.device, &Device::name) > 0 && manifest.columns >= 1 &&
         manifest.columns <= device().columns;
}

bool Bundle::is_device_assumed() const {
  return !has_instructions() && origin.convention == ArgumentConvention::Current &&
         manifest.device != Device::all().back().name;
}

std::string write_xclbin(const Bundle& bundle) {
  require_at_most(std::ssize(bundle.later) + 1, kMaxConfigurations, "configurations");
  // Ours come first, so that a damaged count of sections cannot make the file pass for one without them.
  std::deque<std::pair<std::string, std::string>> ours = {
      {std::string(kSealSection), std::string(sizeof(Seal), '\0')},
      {std::string(kSourceSection), write_sources(bundle.sources)}};
  std::deque<std::string> pdis;
  std::vector<XrtKernel> kernels;
  int buffers = kMinDeclaredBuffers;
  for (const Bundle* each : bundle.configurations()) {
    const auto number = static_cast<int>(kernels.size());

    ours.emplace_back(section_name(kManifestSection, number), write_manifest(each->manifest));
    ours.emplace_back(section_name(kProgramSection, number), write_programs(each->programs));
    ours.emplace_back(section_name(kInstructionSection, number), bytes_of(instruction_words(*each)));
    ours.emplace_back(section_name(kHostSection, number), write_host_program(each->host));
    ours.emplace_back(section_name(kConstantSection, number), joined(each->constants));

    kernels.push_back(
        {.name = xrt_kernel_name((number == 0 ? "" : format("c{}_", number)) + bundle.manifest.application),
         .columns = bundle.manifest.columns,
         .pdi = pdis.emplace_back(write_pdi(write_cdo(each->configuration)))});
    buffers = std::max(buffers, static_cast<int>(each->npu_buffers().size()));
  }
  require_at_most(buffers, kMaxDeclaredBuffers, "host buffers");
  for (XrtKernel& kernel : kernels) kernel.buffers = buffers;

  Container container;
  std::vector<std::string_view> parts(pdis.begin(), pdis.end());
  for (const auto& [name, bytes] : ours) {
    container.sections.push_back({SectionKind::UserMetadata, name, bytes});
    parts.emplace_back(bytes);
  }
  container.uuid = digest_of_parts(parts).bytes;
  const XrtSections xrt(kernels, bundle.device(), container.uuid);
  for (const Section& section : xrt.sections()) container.sections.push_back(section);
  std::string file = write_container(container);
  apply_seal(file);
  return file;
}

Bundle read_xclbin(std::string_view bytes) { return read_any_xclbin(bytes, nullptr); }

Bundle read_shared_xclbin(const SharedBytes& file, std::string_view kernel) {
  return read_any_xclbin(file.view(), &file, kernel);
}

Bundle without_constants(Bundle bundle) {
  bundle.constants.clear();
  for (Bundle& next : bundle.later) next.constants.clear();
  return bundle;
}

std::string read_bundle_file(const std::filesystem::path& path) {
  std::error_code unknown;
  const uintmax_t size = std::filesystem::file_size(path, unknown);
  const int64_t limit =
      !unknown && size > kMaxFileBytes && has_constants(path) ? kMaxFileBytesWithConstants : kMaxFileBytes;
  if (!unknown) require_at_most(static_cast<int64_t>(size), limit, "bytes in the file");
  return read_file(path, limit);
}

std::vector<uint32_t> instruction_words(const Bundle& bundle) {
  return encode_transaction(bundle.instructions, bundle.device(), bundle.manifest.columns);
}

std::string write_seq(const Bundle& bundle) { return write_hex_words(instruction_words(bundle)); }

void attach_instructions(Bundle& bundle, std::string_view file) {
  set_instructions(bundle, read_instruction_words(file));
}

}  // namespace tilewright
