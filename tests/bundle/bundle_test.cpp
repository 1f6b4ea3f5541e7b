#include <gmock/gmock.h>

#include "array/routes.h"
#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/records/records.h"
#include "bundle/xclbin/container.h"
#include "bundle/xclbin/kernel_xml.h"
#include "support/digest.h"
#include "tests/bundle/sample_bundle.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

using testing::HasSubstr;

Diagnostic fault_of(std::string_view file) {
  return error_of<BundleError>([&] { read_xclbin(file); });
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  return text.replace(text.find(old), old.size(), with);
}

TEST(Xclbin, ReadsBackWhatWasWritten) {
  Bundle written = sample::bundle();
  written.manifest.instances[0].parameters[2].runtime->bits = ~uint64_t{0};
  sample::call_of(written).arguments.emplace_back(ImmediateArgument{{-5, {INT64_MIN}}});
  const std::string file = write_xclbin(written);
  const Bundle read = read_xclbin(file);
  EXPECT_EQ(read.manifest, written.manifest);
  EXPECT_EQ(read.programs, written.programs);
  EXPECT_EQ(read.sources, written.sources);
  EXPECT_EQ(read.configuration, written.configuration);
  EXPECT_EQ(read.instructions, written.instructions);
  EXPECT_TRUE(read.has_manifest());
  EXPECT_FALSE(read.origin.altered);
  EXPECT_EQ(read.origin.kernel, "Scale");
  EXPECT_EQ(write_xclbin(read), file);
}

// If this fails, files in the field no longer match what we write: raise kManifestFormat, and keep reading
// these.
TEST(Xclbin, FormatFourHasTheSameBytesEverywhere) {
  EXPECT_EQ(digest(write_xclbin(sample::bundle())).hex(), "74c315ef53aa7a2ea6bdca6108343880");
}

TEST(Xclbin, UuidFollowsTheContents) {
  Bundle bundle = sample::bundle();
  const auto before = read_xclbin(write_xclbin(bundle)).origin.uuid;
  bundle.sources[0].files["scale.cpp"] += ' ';
  EXPECT_NE(read_xclbin(write_xclbin(bundle)).origin.uuid, before);
}

TEST(Xclbin, DeclaresAtLeastFiveBuffers) {
  Bundle bundle = sample::bundle();
  for (const int buffers : {0, 5, 8, static_cast<int>(kMaxDeclaredBuffers)}) {
    bundle.manifest.buffers.resize(buffers);
    EXPECT_EQ(read_xclbin(write_xclbin(bundle)).origin.declared_buffers, std::max(5, buffers));
  }
}

TEST(Xclbin, KeepsAnyNameAsText) {
  Bundle bundle = sample::bundle();
  bundle.manifest.application = "<a&\"b'>:(\xC3\xA9" + std::string(100, 'x');
  const Bundle read = read_xclbin(write_xclbin(bundle));
  EXPECT_EQ(read.manifest.application, bundle.manifest.application);
  EXPECT_EQ(read.origin.kernel, "<a&\"b'>____" + std::string(48, 'x'));
}

TEST(Xclbin, DamageToAnyBitIsNoticed) {
  const std::string file = write_xclbin(sample::bundle());
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    std::string damaged = file;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    try {
      // A file that passed for another tool's would not be marked.
      ASSERT_TRUE(read_xclbin(damaged).origin.altered) << bit;
    } catch (const BundleError&) {
      continue;
    }
  }
  for (size_t length = 8; length < file.size(); ++length)
    ASSERT_EQ(fault_of(file.substr(0, length)).id, "xclbin-length");
  EXPECT_EQ(fault_of(file + '\n').id, "bundle-damaged");
  EXPECT_EQ(fault_of(replaced(file, "caf", "cof")).id, "bundle-damaged");
  EXPECT_THAT(fault_of("").message, HasSubstr("empty"));
  EXPECT_EQ(fault_of("\x89PNG").id, "xclbin-magic");
}

TEST(Xclbin, AnEditedRegisterWriteIsReadAndMarked) {
  const std::string file = write_xclbin(sample::bundle());
  const Bundle read =
      read_xclbin(replaced(file, bytes_of({0x20103, 0x21F000, 2}), bytes_of({0x20103, 0x21F000, 1})));
  EXPECT_TRUE(read.origin.altered);
  EXPECT_EQ(Configuration(read.device(), 1, read.configuration).at(sample::kCore).locks[0], 1);
}

TEST(Xclbin, ANewerFormatSaysSo) {
  EXPECT_EQ(fault_of(replaced(write_xclbin(sample::bundle()), "\"format\":4", "\"format\":5")).id,
            "bundle-too-new");
}

TEST(Xclbin, WithoutOurSectionsHasItsManifestInferred) {
  const std::string file = write_xclbin(sample::bundle());
  Container container = read_container(file);
  std::erase_if(container.sections,
                [](const Section& section) { return section.kind == SectionKind::UserMetadata; });
  Bundle read = read_xclbin(write_container(container));
  EXPECT_FALSE(read.has_manifest() || read.has_core_programs() || read.has_instructions());
  EXPECT_EQ(read.manifest.application, "Scale");
  EXPECT_EQ(read.configuration, sample::bundle().configuration);
  attach_instructions(read,
                      write_hex_words(encode_transaction(sample::instructions(), Device::named("npu2"), 8)));
  EXPECT_EQ(read.manifest.device, "npu2");
  const std::vector<ManifestBuffer> declared = sample::bundle().manifest.buffers;
  ASSERT_EQ(read.manifest.buffers.size(), declared.size());
  for (size_t i = 0; i < declared.size(); ++i) {
    EXPECT_EQ(read.manifest.buffers[i].bytes_read, declared[i].bytes_read);
    EXPECT_EQ(read.manifest.buffers[i].bytes_written, declared[i].bytes_written);
  }

  const auto fault_with = [&](SectionKind kind, const std::string& bytes) {
    Container edited = container;
    edited.sections.insert(edited.sections.begin(), {kind, "", bytes});
    return fault_of(write_container(edited)).id;
  };
  EXPECT_EQ(fault_with(SectionKind::GroupConnectivity, std::string(bytes_of({1, 3, 0, 2}))),
            "xclbin-connectivity");
  EXPECT_EQ(fault_with(SectionKind::IpLayout, std::string(bytes_of({9, 0}))), "xclbin-bounds");
  EXPECT_EQ(fault_with(SectionKind::EmbeddedMetadata,
                       write_kernel_xml(std::array{DeclaredKernel{.name = "other", .id = 7}})),
            "xclbin-kernel");
  EXPECT_EQ(fault_with(SectionKind::EmbeddedMetadata, "<project>"), "xclbin-kernel");
  EXPECT_EQ(fault_with(SectionKind::EmbeddedMetadata, std::string(100'000, '<')), "bundle-limit");
  std::string wide(container.require(SectionKind::AiePartition, ""));
  put<uint16_t>(wide, 32, 9);
  EXPECT_EQ(fault_with(SectionKind::AiePartition, wide), "xclbin-partition");
  EXPECT_EQ(fault_of(write_container({})).id, "xclbin-section");
}

TEST(Xclbin, RefusesInstructionsMadeForAnotherDevice) {
  Bundle bundle = sample::bundle();
  const std::string other =
      write_hex_words(encode_transaction(bundle.instructions, Device::named("npu2"), 1));
  EXPECT_EQ(error_of<BundleError>([&] { attach_instructions(bundle, other); }).id, "instruction-device");
}

TEST(Records, RefuseWrongFormsAndHugeCounts) {
  const std::string manifest = write_manifest(sample::manifest());
  const auto manifest_fault = [](const std::string& text) {
    return error_of<BundleError>([&] { read_manifest(text); }).id;
  };
  for (const char* columns : {"1e99", "4294967297", "\"1\"", "null"}) {
    EXPECT_EQ(manifest_fault(replaced(manifest, "\"columns\":1", std::string("\"columns\":") + columns)),
              "manifest-form");
  }
  EXPECT_EQ(manifest_fault(std::string(100'000, '[') + std::string(100'000, ']')), "manifest-form");
  EXPECT_EQ(manifest_fault(std::string(kMaxManifestRecords + 1, '[')), "bundle-limit");

  const auto program_fault = [](std::string_view bytes) {
    return error_of<BundleError>([&] { read_programs(bytes); }).id;
  };
  EXPECT_EQ(program_fault(bytes_of({~0U})), "bundle-limit");
  EXPECT_EQ(program_fault(bytes_of({1, 0, 2, 0, 1, 9})), "bundle-record");
  std::string nested(bytes_of({1, 0, 2, 0, 1}));
  for (int depth = 0; depth < 100'000; ++depth) (nested += '\4') += bytes_of({1, 0, 1});
  EXPECT_EQ(program_fault(nested), "bundle-limit");
}

TEST(Records, CutLongSourceLinesAndRefuseLongNames) {
  Manifest manifest = sample::manifest();
  manifest.lines[0].text.assign(100'000, '\xFF');
  EXPECT_LE(read_manifest(write_manifest(manifest)).lines[0].text.size(), kMaxNameBytes);
  manifest.application.assign(kMaxNameBytes + 1, 'a');
  EXPECT_EQ(error_of<BundleError>([&] { write_manifest(manifest); }).id, "bundle-limit");
}

TEST(Routes, AMeshOfPacketRoutesIsRefused) {
  const Device& device = Device::named("npu2");
  std::vector<Command> commands;
  for (const Tile tile : device.tiles(TileKind::Compute, device.columns)) {
    for (const Port port : input_ports(device, TileKind::Compute)) {
      commands.emplace_back(Write{input_address(device, tile, port), encode(SwitchInput{true, true})});
      commands.emplace_back(Write{slot_address(device, tile, port, 0), encode(SwitchSlot{.enabled = true})});
    }
    for (const Port port : output_ports(device, TileKind::Compute)) {
      commands.emplace_back(Write{output_address(device, tile, port),
                                  encode(SwitchOutput{.enabled = true, .packet = true, .selects = 1})});
    }
  }
  const Configuration mesh(device, device.columns, commands);
  EXPECT_EQ(error_of<BundleError>([&] { trace_routes(mesh); }).id, "bundle-limit");
}

TEST(Routes, FollowAMulticastToEverySink) {
  using enum PortKind;
  Bundle bundle = sample::bundle();
  sample::connect(bundle, sample::kCore, {South, 1}, {East, 2});
  sample::connect(bundle, {1, 2}, {West, 2}, {Dma, 1});
  const Channel source{sample::kMemory, Direction::ToStream, 1};
  const Route route = trace_route(Configuration(bundle.device(), 2, bundle.configuration), source);
  ASSERT_EQ(route.sinks.size(), 2);
  EXPECT_EQ(route.sinks[1].str(), "S2MM 1 of (1, 2)");
  EXPECT_EQ(route.hops.size(), 4);
  EXPECT_TRUE(route.breaks.empty());
  const Route narrow = trace_route(Configuration(bundle.device(), 1, bundle.configuration), source);
  EXPECT_EQ(narrow.breaks.at(0).cause, RouteBreak::Cause::LeavesPartition);
}

TEST(Routes, TokensNeedTheIdOfAPacketRoute) {
  const std::vector<Command> commands = {Write{0x3F008, 0xC0000045}, Write{0x3F100, 0xC0000000},
                                         Write{0x3F200, 0x0F1F0135}};
  const Configuration configuration(sample::npu1(), 2, commands);
  EXPECT_TRUE(has_token_route(configuration, {0, 0}, 15));
  EXPECT_FALSE(has_token_route(configuration, {0, 0}, 0));
  EXPECT_FALSE(has_token_route(configuration, {1, 0}, 15));
  EXPECT_EQ(trace_routes(configuration).at(0).packet_id, 15);
}

}  // namespace
}  // namespace tilewright
