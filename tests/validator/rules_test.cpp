// Each case breaks one rule of a sound bundle, and must give that rule's id and no other.
#include <gmock/gmock.h>

#include <set>

#include "tests/bundle/sample_bundle.h"
#include "tests/support/expect_error.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

using namespace sample;
using enum PortKind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Edit = void (*)(Bundle&);

std::set<std::string> ids_of(const std::vector<Diagnostic>& faults) {
  std::set<std::string> ids;
  for (const Diagnostic& fault : faults) ids.insert(fault.id);
  return ids;
}

Bundle without_our_sections() {
  return {.manifest = {.device = "npu1"},
          .configuration = bundle().configuration,
          .instructions = instructions(),
          .origin = {.has_own_sections = false, .declared_buffers = 3}};
}

void expect_only(std::string_view id, std::string_view wording, Edit edit, Bundle edited = bundle()) {
  edit(edited);
  const std::vector<Diagnostic> faults = validate(edited);
  ASSERT_THAT(ids_of(faults), ElementsAre(id)) << wording;
  EXPECT_THAT(faults.front().str(), HasSubstr(std::string(wording)));
}

// For the rules that hold for any file.
void expect_in_any_file(std::string_view id, std::string_view wording, Edit edit) {
  expect_only(id, wording, edit);
  expect_only(id, "", edit, without_our_sections());
}

// For those that only timing decides, which only our conventions forbid.
void expect_race(std::string_view id, std::string_view wording, Edit edit) {
  expect_only(id, wording, edit);
  Bundle bare = without_our_sections();
  edit(bare);
  const Validation validation = examine(bare);
  EXPECT_THAT(ids_of(validation.faults), IsEmpty());
  EXPECT_THAT(validation.unchecked, testing::Contains(HasSubstr(std::string(wording))));
}

void insert(Bundle& b, Step before, const Instruction& instruction) {
  b.instructions.insert(b.instructions.begin() + before, instruction);
}

void clear_output(Bundle& b, Tile tile, Port output) {
  overwrite(b, output_address(npu1(), tile, output), 0);
}

TEST(Validator, FindsNothingInASoundBundle) {
  EXPECT_THAT(ids_of(validate(write_xclbin(bundle()))), IsEmpty());
  EXPECT_THAT(examine(bundle()).unchecked, IsEmpty());
  EXPECT_THAT(ids_of(validate(without_our_sections())), IsEmpty());
  EXPECT_THAT(examine(without_our_sections()).unchecked, testing::Contains(HasSubstr("core programs")));
}

TEST(Validator, ChecksTheManifest) {
  expect_only("manifest-device", "5 columns", [](Bundle& b) { b.manifest.columns = 5; });
  expect_only("calling-convention", "newer", [](Bundle& b) { ++b.manifest.calling_convention; });
  expect_only("manifest-buffer", "'frame'", [](Bundle& b) { ++b.manifest.buffers[0].bytes_read; });
  expect_only("manifest-buffer", "'frame'",
              [](Bundle& b) { b.manifest.buffers[0].type.shape = {INT64_MAX, 4}; });
  expect_only("manifest-instance", "source 1 of 1", [](Bundle& b) { b.manifest.instances[0].source = 1; });
  expect_only("manifest-instance", "no core", [](Bundle& b) { b.manifest.instances[0].tile = kMemory; });
  expect_only("manifest-instance", "copy of", [](Bundle& b) { b.manifest.instances[0].copy_of = "other"; });
  expect_only("manifest-parameter", "'gain'",
              [](Bundle& b) { b.manifest.instances[0].parameters[2].element.reset(); });
  expect_only("manifest-lock", "lock 16", [](Bundle& b) { b.manifest.locks[0].id = 16; });
  expect_only("region-bounds", "'stack'", [](Bundle& b) { b.manifest.regions[0].bytes = 65540; });
  expect_only("source-missing", "'other.cpp'", [](Bundle& b) { b.sources[0].main = "other.cpp"; });
  expect_only("source-path", "'a/../../b'", [](Bundle& b) { b.sources[0].files["a/../../b"] = ""; });
  expect_only("source-path", "'/b'", [](Bundle& b) { b.sources[0].files["/b"] = ""; });
}

TEST(Validator, ChecksRegisters) {
  expect_only("register-unknown", "0x1d018", [](Bundle& b) { overwrite(b, 0x21D018, 1); });
  expect_only("register-poll", "0x00232004",
              [](Bundle& b) { b.configuration.emplace_back(MaskPoll{0x232004, 1, 1}); });
  expect_in_any_file("register-partition", "(1, 2)",
                     [](Bundle& b) { overwrite(b, address_of({{1, 2}}), 1); });
}

TEST(Validator, ChecksRoutes) {
  expect_in_any_file("route-cut", "nothing reaches S2MM 0 of (0, 2) ('scale_0.in')",
                     [](Bundle& b) { clear_output(b, kMemory, {North, 1}); });
  expect_in_any_file("route-cut", "('scale_0.out') is cut: input North 0 of (0, 1) is not enabled",
                     [](Bundle& b) { overwrite(b, input_address(npu1(), kMemory, {North, 0}), 0); });
  expect_in_any_file("route-cut", "out of the partition",
                     [](Bundle& b) { connect(b, kCore, {Dma, 0}, {East, 0}); });
  expect_in_any_file(
      "route-no-source", "S2MM 1 of (0, 2): output North 2 of (0, 1) is not enabled", [](Bundle& b) {
        connect(b, kCore, {South, 2}, {Dma, 1});
        b.configuration.emplace_back(set_descriptor(kCore, 9, {.address = 0x8000, .bytes = 4}));
        b.configuration.emplace_back(start({kCore, Direction::ToMemory, 1}, {.descriptor = 9}));
      });
  expect_in_any_file("route-turn", "input North 0 to output South 1",
                     [](Bundle& b) { connect(b, kMemory, {North, 0}, {South, 1}); });
  expect_in_any_file("route-input", "number 99",
                     [](Bundle& b) { overwrite(b, output_address(npu1(), kCore, {Dma, 0}), 0x80000063); });
  expect_in_any_file("route-mux", "demux",
                     [](Bundle& b) { overwrite(b, mux_setting(npu1(), kHostOut).address, 0); });
  expect_in_any_file("token-route", "South 0", [](Bundle& b) { clear_output(b, kInterface, {South, 0}); });
  expect_only("route-idle-end", "S2MM 1 of (0, 2)",
              [](Bundle& b) { connect(b, kCore, {South, 1}, {Dma, 1}); });
  expect_only("route-no-source", "which is no DMA channel", [](Bundle& b) {
    connect(b, kCore, {Core, 0}, {Dma, 1});
    b.configuration.emplace_back(set_descriptor(kCore, 9, {.address = 0x8000, .bytes = 4}));
    b.configuration.emplace_back(start({kCore, Direction::ToMemory, 1}, {.descriptor = 9}));
  });
  expect_only("route-stray", "North 3 of (0, 2)",
              [](Bundle& b) { connect(b, kCore, {South, 3}, {North, 3}); });
  expect_only("route-packets", "MM2S 0 of (0, 2)", [](Bundle& b) {
    overwrite(b, input_address(npu1(), kCore, {Dma, 0}),
              encode(SwitchInput{.enabled = true, .packet = true}));
    overwrite(b, slot_address(npu1(), kCore, {Dma, 0}, 0), encode(SwitchSlot{.enabled = true}));
  });
}

TEST(Validator, ChecksDescriptors) {
  expect_in_any_file("descriptor-invalid", "descriptor 1 of S2MM 0 of (0, 2)",
                     [](Bundle& b) { edit_descriptor(b, kCore, 1, [](Descriptor& d) { d.valid = false; }); });
  expect_in_any_file("descriptor-pool", "only 24 to 47",
                     [](Bundle& b) { edit_descriptor(b, kMemory, 25, [](Descriptor& d) { d.next = 0; }); });
  expect_in_any_file("descriptor-chain", "descriptor 60",
                     [](Bundle& b) { edit_descriptor(b, kMemory, 25, [](Descriptor& d) { d.next = 60; }); });
  expect_in_any_file("descriptor-bounds", "0xfc00 to 0x10600", [](Bundle& b) {
    edit_descriptor(b, kCore, 0, [](Descriptor& d) { d.address = 0xFC00; });
  });
  expect_in_any_file("descriptor-bounds", "(0, 1)", [](Bundle& b) {
    edit_descriptor(b, kMemory, 0, [](Descriptor& d) { d.address = 0x100000; });
  });
  expect_in_any_file("descriptor-field", "pads", [](Bundle& b) {
    edit_descriptor(b, kMemory, 0, [](Descriptor& d) { d.dimensions[0].pad_before = 1; });
  });
  expect_in_any_file("descriptor-field", "burst", [](Bundle& b) {
    b.instructions[kSetIn] = set_descriptor(kInterface, 1, {.bytes = 4, .burst_code = 3});
  });
  expect_in_any_file("queue-overflow", "5 tasks",
                     [](Bundle& b) { b.configuration.insert(b.configuration.end(), 4, start({kCore}, {})); });
  expect_only("descriptor-field", "reserved",
              [](Bundle& b) { overwrite(b, descriptor_address(npu1(), kCore, 0) + 4, 1); });
  expect_only("channel-control", "MM2S 0 of (0, 0)",
              [](Bundle& b) { overwrite(b, control_address(npu1(), kHostIn), 4); });
}

TEST(Validator, ChecksLocks) {
  expect_in_any_file("lock-range", "lock 3", [](Bundle& b) {
    edit_descriptor(b, kMemory, 0, [](Descriptor& d) { d.release_lock = 3; });
  });
  expect_only("lock-range", "the core of (0, 2) uses lock 16",
              [](Bundle& b) { loop_of(b)[0].op = AcquireOp{16}; });
  expect_only("lock-operand", "by 64", [](Bundle& b) { loop_of(b)[0].op = AcquireOp{49, 64}; });
  expect_only("lock-operand", "acquires with 1",
              [](Bundle& b) { edit_descriptor(b, kCore, 0, [](Descriptor& d) { d.acquire_value = 1; }); });
  expect_only("lock-unpaired", "(room in scale_0.in) is acquired by S2MM 0 of (0, 2), but never released",
              [](Bundle& b) { loop_of(b).erase(loop_of(b).begin() + 3); });
  expect_only("lock-shared", "both acquire lock 0", [](Bundle& b) { loop_of(b).push_back({AcquireOp{48}}); });
  expect_only("lock-initial", "starts at 3",
              [](Bundle& b) { overwrite(b, lock_address(npu1(), {kCore, 0}), 3); });
}

TEST(Validator, ChecksMemory) {
  expect_only("memory-overlap", "'stack' (0x0 to 0x404) overlaps 'parameters'",
              [](Bundle& b) { b.manifest.regions[0].bytes += 4; });
  expect_only("memory-outside-buffer", "starts in 'scale_0.in'",
              [](Bundle& b) { edit_descriptor(b, kCore, 0, [](Descriptor& d) { d.bytes += 4; }); });
  expect_only("memory-outside-buffer", "a slot of the core",
              [](Bundle& b) { b.programs[0].rings[0].slots[0] = 0x78000; });
  expect_only("memory-outside-buffer", "starts in 'stack'",
              [](Bundle& b) { overwrite(b, address_of({kCore, 8}), 1); });
  expect_only("memory-two-writers", "both write 0x1800", [](Bundle& b) {
    connect(b, kCore, {South, 1}, {Dma, 1});
    b.configuration.emplace_back(
        set_descriptor(kCore, 9, {.address = 0x1800, .bytes = 4, .has_next = true, .next = 9}));
    b.configuration.emplace_back(start({kCore, Direction::ToMemory, 1}, {.descriptor = 9}));
  });
}

TEST(Validator, ChecksCorePrograms) {
  expect_only("core-tile", "(0, 2)", [](Bundle& b) { b.programs.push_back(program()); });
  expect_only("core-enable", "in reset", [](Bundle& b) { overwrite(b, core_control_address(kCore), 3); });
  expect_only("core-enable", "no program", [](Bundle& b) { overwrite(b, core_control_address({0, 3}), 1); });
  expect_only("core-code", "(0, 2)", [](Bundle& b) { b.manifest.has_machine_code = true; });
  expect_only("core-ring", "no slots", [](Bundle& b) { b.programs[0].rings[0].slots.clear(); });
  expect_only("core-ring", "0x7fc00", [](Bundle& b) { b.programs[0].rings[0].slots[0] = 0x7FC00; });
  expect_only("core-index", "ring 2, of 2", [](Bundle& b) { loop_of(b).push_back({AdvanceOp{2}}); });
  expect_only("core-index", "kernel -1", [](Bundle& b) { call_of(b).instance = -1; });
  expect_only("core-count", "0 turns", [](Bundle& b) { loop_of(b).push_back({LoopOp{0}}); });
  expect_only("core-call", "2 arguments", [](Bundle& b) { call_of(b).arguments.pop_back(); });
  expect_only("core-argument", "scale.py:7",
              [](Bundle& b) { call_of(b).arguments[0] = BufferArgument{.offset = 4, .bytes = kRowBytes}; });
  expect_only("core-argument", "a scalar for a buffer",
              [](Bundle& b) { call_of(b).arguments[0] = ImmediateArgument(); });
  expect_only("core-argument", "outside every table",
              [](Bundle& b) { call_of(b).arguments[2] = MemoryArgument{{0x70400, {4}}}; });
  expect_only("core-argument", "cannot compute",
              [](Bundle& b) { call_of(b).arguments[2] = MemoryArgument{{0x70400, {INT64_MAX}}}; });
}

TEST(Validator, ChecksInstructions) {
  expect_only("channel-control", "MM2S 0",
              [](Bundle& b) { insert(b, kSetOut, Write{control_address(npu1(), kHostIn), 4}); });
  expect_race("queue-overflow", "5 tasks on MM2S 0 of (0, 0)", [](Bundle& b) {
    for (int i = 0; i < 5; ++i) insert(b, kStartIn, start(kHostIn, {.descriptor = 1}));
  });
  expect_race("descriptor-live", "instruction 3 started",
              [](Bundle& b) { insert(b, kSetIn, b.instructions[kSetOut]); });
  expect_race("descriptor-live", "descriptor 0", [](Bundle& b) { insert(b, kSetIn, patch(0, 1)); });
  expect_in_any_file("host-unpatched", "descriptor 1",
                     [](Bundle& b) { std::swap(b.instructions[kSetIn], b.instructions[kPatchIn]); });
  expect_in_any_file("host-buffer", "buffer 3, of 2",
                     [](Bundle& b) { b.instructions[kPatchIn] = patch(1, 3); });
  expect_in_any_file("patch-target", "0x0001d020",
                     [](Bundle& b) { b.instructions[kPatchIn] = AddressPatch{0x1D020}; });
  expect_in_any_file("sync-without-token", "MM2S 0",
                     [](Bundle& b) { b.instructions[kStartIn] = start(kHostIn, {.descriptor = 1}); });
  expect_in_any_file("transfer-not-awaited", "output that instruction 3",
                     [](Bundle& b) { b.instructions.pop_back(); });
  expect_in_any_file("instruction-register", "(1, 2)",
                     [](Bundle& b) { insert(b, kSetOut, Write{address_of({{1, 2}}), 1}); });
  expect_only("instruction-register", "0x1d000 of (0, 2)",
              [](Bundle& b) { insert(b, kSetOut, set_descriptor(kCore, 0, {})); });
  expect_only("instruction-unknown", "instruction 1",
              [](Bundle& b) { insert(b, kSetOut, OpaqueOperation{6, {6}}); });
  expect_only("host-bounds", "writes bytes 4 to 10,244 of 'scaled'",
              [](Bundle& b) { b.instructions[kPatchOut] = patch(0, 1, 4); });
  expect_only("host-bounds", "of 'frame'", [](Bundle& b) { b.instructions[kPatchOut] = patch(0, 0); });
  expect_only("parameter-late", "instruction 7",
              [](Bundle& b) { insert(b, kAwaitIn, b.instructions[kWriteGain]); });
  expect_only("parameter-unwritten", "'gain' of 'scale_0'",
              [](Bundle& b) { b.instructions.erase(b.instructions.begin()); });
}

TEST(Validator, RunsWithoutData) {
  expect_only("deadlock", "room in scale_0.in",
              [](Bundle& b) { overwrite(b, lock_address(npu1(), {kCore, 0}), 0); });
}

TEST(Validator, RaisesADeadlockAsOne) {
  Bundle stuck = bundle();
  overwrite(stuck, lock_address(npu1(), {kCore, 0}), 0);
  EXPECT_EQ(error_of<Deadlock>([&] { require_sound(stuck); }).id, "deadlock");
}

TEST(Validator, AnAlteredFileIsRefusedWithTheRulesThatItBreaks) {
  Bundle altered = bundle();
  altered.origin.altered = true;
  EXPECT_THAT(ids_of(validate(altered)), ElementsAre("bundle-altered"));
  EXPECT_EQ(error_of<BundleError>([&] { require_sound(altered); }).id, "bundle-altered");
  clear_output(altered, kCore, {South, 0});
  EXPECT_THAT(error_of<BundleError>([&] { require_sound(altered); }).str(), testing::HasSubstr("route-cut"));
}

TEST(Validator, ListsOnlyTheFirstFaultsOfARule) {
  Bundle noisy = bundle();
  for (int i = 0; i < 1000; ++i) overwrite(noisy, 0x21D018, 1);
  const std::vector<Diagnostic> faults = validate(noisy);
  ASSERT_EQ(faults.size(), 8);
  EXPECT_THAT(faults.back().str(), HasSubstr("at least 192 more"));
}

}  // namespace
}  // namespace tilewright
