// In: any bytes. Out: nothing, unless a reader, the validator or `describe` crashes, or throws anything but
// BundleError. Both libFuzzer and the seeded mutation test drive these.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "bundle/bytes.h"
#include "bundle/describe.h"
#include "bundle/records/records.h"
#include "bundle/xclbin/container.h"
#include "bundle/xclbin/device_image.h"
#include "tests/bundle/sample_bundle.h"
#include "validator/validator.h"

namespace tilewright::fuzz {

// A digest or a checksum would stop nearly every mutation at the door, so each target replaces one part of
// the sample bundle, behind those checks.
struct Target {
  std::string_view name;
  std::string (*seed)();
  void (*load)(Bundle& bundle, std::string_view bytes);
};

inline std::string foreign_xclbin() {
  const std::string file = write_xclbin(sample::bundle());
  Container container = read_container(file);
  std::erase_if(container.sections,
                [](const Section& section) { return section.kind == SectionKind::UserMetadata; });
  return write_container(container);
}

inline void load_xclbin(Bundle& bundle, std::string_view bytes) { bundle = read_xclbin(bytes); }

inline void load_commands(Bundle& bundle, std::string_view bytes) {
  std::vector<uint32_t> cdo = FilePart(bytes, "the input").words();
  if (cdo.size() >= 5) {
    cdo[3] = static_cast<uint32_t>(cdo.size() - 5);
    cdo[4] = ~(cdo[0] + cdo[1] + cdo[2] + cdo[3]);
  }
  bundle.configuration = read_cdo(cdo);
}

inline void load_foreign_instructions(Bundle& bundle, std::string_view bytes) {
  static const Bundle foreign = read_xclbin(foreign_xclbin());
  bundle = foreign;
  attach_instructions(bundle, bytes);
}

inline std::string riallto_instructions() {
  return write_hex_words(std::vector<uint32_t>{1, 0x02000200, 0x400, 2, 0x06000110, 0, 640, 0, 0, 0, 0, 0, 0,
                                               0x02000000, 0x02000000, 0x1D204, 0x80000000, 0x03000000,
                                               0x00010100});
}

inline constexpr std::array<Target, 8> kTargets = {{
    {"xclbin", [] { return write_xclbin(sample::bundle()); }, load_xclbin},
    {"foreign", foreign_xclbin, load_xclbin},
    {"commands", [] { return std::string(bytes_of(write_cdo(sample::bundle().configuration))); },
     load_commands},
    {"instructions", [] { return std::string(bytes_of(instruction_words(sample::bundle()))); },
     attach_instructions},
    {"riallto", riallto_instructions, load_foreign_instructions},
    {"manifest", [] { return write_manifest(sample::manifest()); },
     [](Bundle& bundle, std::string_view bytes) { bundle.manifest = read_manifest(bytes); }},
    {"programs", [] { return write_programs({sample::program()}); },
     [](Bundle& bundle, std::string_view bytes) { bundle.programs = read_programs(bytes); }},
    {"sources", [] { return write_sources(sample::bundle().sources); },
     [](Bundle& bundle, std::string_view bytes) { bundle.sources = read_sources(bytes); }},
}};

// Returns whether the bytes could be read.
inline bool run(const Target& target, std::string_view bytes) {
  static const Bundle sound = sample::bundle();
  Bundle bundle = sound;
  try {
    target.load(bundle, bytes);
  } catch (const BundleError&) {
    return false;
  }
  // read_xclbin refuses an unknown device, which `describe` relies on.
  const std::vector<Diagnostic> faults = validate(bundle);
  if (faults.empty() || faults.front().id != "manifest-device") describe(bundle);
  return true;
}

}  // namespace tilewright::fuzz
