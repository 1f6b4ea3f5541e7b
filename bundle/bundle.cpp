#include "bundle/bundle.h"

#include <algorithm>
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
    if (is_ours(section) && section.name == name) return section.bytes;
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
      std::ssize(manifest.buffers) > kernel.buffers) {
    refuse_file({.id = "xclbin-partition",
                 .message = format("the xclbin declares {} and {}; its manifest has {} of '{}' and {}",
                                   counted(kernel.columns, "column"), counted(kernel.buffers, "buffer"),
                                   counted(manifest.columns, "column"), manifest.device,
                                   counted(std::ssize(manifest.buffers), "buffer"))});
  }
}

void read_our_sections(std::string_view file, const Container& container, const XrtKernel& kernel,
                       Bundle& bundle) {
  const std::string_view instructions = our_section(container, kInstructionSection);
  const std::string_view seal = our_section(container, kSealSection);
  const auto stored = FilePart(seal, "the seal").get<Seal>(0);
  const Seal found = seal_of(file, kernel.pdi, instructions, seal);
  if (found.frame != stored.frame) refuse_as_damaged("its bytes do not give the digest stored in it");
  bundle.origin.altered = found.code != stored.code;
  require_agreement(bundle, kernel);
  bundle.programs = read_programs(our_section(container, kProgramSection));
  bundle.sources = read_sources(our_section(container, kSourceSection));
  require_at_most(std::ssize(instructions), kMaxInstructionBytes, "bytes of instructions");
  set_instructions(bundle, FilePart(instructions, "the instructions").words());
}

}  // namespace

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
  const Manifest& manifest = bundle.manifest;
  require_at_most(std::ssize(manifest.buffers), kMaxDeclaredBuffers, "host buffers");
  const std::string manifest_bytes = write_manifest(manifest);
  const std::string programs = write_programs(bundle.programs);
  const std::string sources = write_sources(bundle.sources);
  const std::vector<uint32_t> instructions = instruction_words(bundle);
  const std::string pdi = write_pdi(write_cdo(bundle.configuration));
  const std::string blank_seal(sizeof(Seal), '\0');

  // Ours come first, so that a damaged count of sections cannot make the file pass for one without them.
  Container container{
      .uuid = digest_of_parts({manifest_bytes, programs, sources, bytes_of(instructions), pdi}).bytes,
      .sections = {{SectionKind::UserMetadata, kSealSection, blank_seal},
                   {SectionKind::UserMetadata, kManifestSection, manifest_bytes},
                   {SectionKind::UserMetadata, kProgramSection, programs},
                   {SectionKind::UserMetadata, kSourceSection, sources},
                   {SectionKind::UserMetadata, kInstructionSection, bytes_of(instructions)}}};
  const XrtSections xrt({.name = xrt_kernel_name(manifest.application),
                         .buffers = std::max(kMinDeclaredBuffers, static_cast<int>(manifest.buffers.size())),
                         .columns = manifest.columns,
                         .pdi = pdi},
                        bundle.device(), container.uuid);
  for (const Section& section : xrt.sections()) container.sections.push_back(section);
  std::string file = write_container(container);
  apply_seal(file);
  return file;
}

Bundle read_xclbin(std::string_view bytes) {
  const Container container = read_container(bytes);
  const bool has_own_sections = std::ranges::any_of(container.sections, is_ours);
  Bundle bundle;
  // The manifest is read first because it holds the format, and a newer format may differ in all else.
  if (has_own_sections) bundle.manifest = read_manifest(our_section(container, kManifestSection));
  const XrtKernel kernel = read_xrt_kernel(container);
  bundle.origin = {.has_own_sections = has_own_sections,
                   .uuid = container.uuid,
                   .kernel = kernel.name,
                   .convention = kernel.convention,
                   .declared_buffers = kernel.buffers,
                   .other_kernels = kernel.others};
  if (has_own_sections) {
    read_our_sections(bytes, container, kernel, bundle);
  } else {
    bundle.manifest = {.application = kernel.name,
                       .device = std::string(assume_device(kernel).name),
                       .columns = kernel.columns,
                       .has_machine_code = true};
  }
  bundle.configuration = read_pdi(kernel.pdi);
  return bundle;
}

std::string read_bundle_file(const std::filesystem::path& path) {
  std::error_code unknown;
  if (const uintmax_t size = std::filesystem::file_size(path, unknown); !unknown) {
    require_at_most(static_cast<int64_t>(size), kMaxFileBytes, "bytes in the file");
  }
  return read_file(path, kMaxFileBytes);
}

std::vector<uint32_t> instruction_words(const Bundle& bundle) {
  return encode_transaction(bundle.instructions, bundle.device(), bundle.manifest.columns);
}

std::string write_seq(const Bundle& bundle) { return write_hex_words(instruction_words(bundle)); }

void attach_instructions(Bundle& bundle, std::string_view file) {
  set_instructions(bundle, read_instruction_words(file));
}

}  // namespace tilewright
