// Out: a small sound bundle, made by hand, and ways to edit one.
//
//   host -> memory tile (0, 1) -> kernel 'scale_0' on (0, 2) -> host, in four rows of 2,560 bytes
#pragma once

#include "array/configuration.h"
#include "bundle/bundle.h"

namespace tilewright::sample {

inline constexpr Tile kInterface{0, 0};
inline constexpr Tile kMemory{0, 1};
inline constexpr Tile kCore{0, 2};
inline constexpr Channel kHostIn{kInterface, Direction::ToStream, 0};
inline constexpr Channel kHostOut{kInterface, Direction::ToMemory, 0};
inline constexpr int kRows = 4;
inline constexpr int kRowBytes = 2560;
inline constexpr uint32_t kGain = 0x400;  // where the run-time parameter is

inline const Device& npu1() { return Device::named("npu1"); }

inline void connect(Bundle& bundle, Tile tile, Port input, Port output) {
  const int index = input_index(npu1(), npu1().kind(tile), input);
  bundle.configuration.emplace_back(
      Write{output_address(npu1(), tile, output), encode(SwitchOutput{.enabled = true, .input = index})});
  bundle.configuration.emplace_back(
      Write{input_address(npu1(), tile, input), encode(SwitchInput{.enabled = true})});
}

inline BlockWrite set_descriptor(Tile tile, int id, const Descriptor& descriptor) {
  return {descriptor_address(npu1(), tile, id), encode(npu1().kind(tile), descriptor)};
}

inline Write start(Channel channel, Task task) {
  return {queue_address(npu1(), channel), encode(npu1().kind(channel.tile), task)};
}

// Two descriptors from `first`, over two rows from `address`.
inline void add_ring(Bundle& bundle, Channel channel, int first, uint32_t address, int acquire, int release) {
  const Window own = npu1().channel_windows(channel).front();
  for (int slot = 0; slot < 2; ++slot) {
    bundle.configuration.emplace_back(
        set_descriptor(channel.tile, first + slot,
                       {.address = own.address_base + address + slot * kRowBytes,
                        .bytes = kRowBytes,
                        .acquires = true,
                        .acquire_lock = own.lock_base + acquire,
                        .acquire_value = -1,
                        .release_lock = own.lock_base + release,
                        .release_value = 1,
                        .has_next = true,
                        .next = first + 1 - slot}));
  }
  bundle.configuration.emplace_back(start(channel, {.descriptor = first}));
}

inline void add_configuration(Bundle& bundle) {
  using enum PortKind;
  for (const TileLock room : {TileLock{kMemory, 0}, TileLock{kCore, 0}, TileLock{kCore, 2}}) {
    bundle.configuration.emplace_back(Write{lock_address(npu1(), room), 2});
  }
  add_ring(bundle, {kMemory, Direction::ToMemory, 0}, 0, 0x1400, 0, 1);
  add_ring(bundle, {kMemory, Direction::ToStream, 1}, 24, 0x1400, 1, 0);
  add_ring(bundle, {kCore, Direction::ToMemory, 0}, 0, 0x1800, 0, 1);
  add_ring(bundle, {kCore, Direction::ToStream, 0}, 2, 0x4000, 3, 2);
  connect(bundle, kInterface, {South, 3}, {North, 0});
  connect(bundle, kMemory, {South, 0}, {Dma, 0});
  connect(bundle, kMemory, {Dma, 1}, {North, 1});
  connect(bundle, kCore, {South, 1}, {Dma, 0});
  connect(bundle, kCore, {Dma, 0}, {South, 0});
  connect(bundle, kMemory, {North, 0}, {South, 0});
  connect(bundle, kInterface, {North, 0}, {South, 2});
  connect(bundle, kInterface, {Control, 0}, {South, 0});
  for (const Channel channel : {kHostIn, kHostOut}) {
    const RegisterField field = mux_setting(npu1(), channel);
    bundle.configuration.emplace_back(MaskWrite{field.address, field.mask, field.value});
  }
  bundle.configuration.emplace_back(Write{core_control_address(kCore), encode(CoreControl{.enabled = true})});
}

inline AddressPatch patch(int descriptor, int buffer, int64_t offset = 0) {
  return AddressPatch::to(descriptor_address(npu1(), kInterface, descriptor) + 4 * kHostAddressWord, buffer,
                          offset);
}

// Positions in the instructions.
enum Step { kWriteGain, kSetOut, kPatchOut, kStartOut, kSetIn, kPatchIn, kStartIn, kAwaitIn, kAwaitOut };

inline std::vector<Instruction> instructions() {
  const Descriptor frame{.bytes = kRows * kRowBytes};
  return {Write{address_of({kCore, kGain}), 3},
          set_descriptor(kInterface, 0, frame),
          patch(0, 1),
          start(kHostOut, {.descriptor = 0, .issues_token = true}),
          set_descriptor(kInterface, 1, frame),
          patch(1, 0),
          start(kHostIn, {.descriptor = 1, .issues_token = true}),
          Sync{kHostIn},
          Sync{kHostOut}};
}

inline Manifest manifest() {
  const ArrayType frame = ArrayType::of(ElementType::UInt8, {kRows, kRowBytes});
  const ArrayType row = ArrayType::of(ElementType::UInt8, {kRowBytes});
  Manifest made{.application = "Scale", .producer = "test", .device = "npu1"};
  made.buffers = {{"frame", "x", frame, frame.bytes(), 0}, {"scaled", "y", frame, 0, frame.bytes()}};
  made.instances = {
      {"scale_0",
       "scale",
       0,
       kCore,
       {{"in", "uint8_t *", ParameterRole::Input, ElementType::UInt8, row},
        {"out", "uint8_t *", ParameterRole::Output, ElementType::UInt8, row},
        {"gain", "int", ParameterRole::Scalar, ElementType::Int32, {}, RuntimeParameter{kCore, kGain, 3}}}}};
  made.regions = {{"stack", RegionKind::Stack, kCore, 0, 0x400},
                  {"parameters", RegionKind::Parameters, kCore, kGain, 4}};
  for (uint32_t offset : {0, kRowBytes}) {
    made.regions.push_back({"staged", RegionKind::Slot, kMemory, 0x1400 + offset, kRowBytes});
    made.regions.push_back({"scale_0.in", RegionKind::Slot, kCore, 0x1800 + offset, kRowBytes});
    made.regions.push_back({"scale_0.out", RegionKind::Slot, kCore, 0x4000 + offset, kRowBytes});
  }
  made.locks = {{kCore, 0, "room in scale_0.in"}, {kCore, 1, "data in scale_0.in"}};
  made.lines = {{"scale.py", 7, "y[r] = scale(x[r], 3)"}};
  return made;
}

inline CoreProgram program() {
  const CallOp call{.arguments = {BufferArgument{.ring = 0, .bytes = kRowBytes},
                                  BufferArgument{.ring = 1, .bytes = kRowBytes},
                                  MemoryArgument{{0x70000 + kGain}}}};
  const LoopOp rows{kRows,
                    {{AcquireOp{49}},
                     {AcquireOp{50}},
                     {call},
                     {ReleaseOp{48}},
                     {ReleaseOp{51}},
                     {AdvanceOp{0}},
                     {AdvanceOp{1}}}};
  return {kCore,
          {{{0x71800, 0x71800 + kRowBytes}, kRowBytes}, {{0x74000, 0x74000 + kRowBytes}, kRowBytes}},
          {{rows}}};
}

inline Bundle bundle() {
  Bundle made{.manifest = manifest(),
              .programs = {program()},
              .sources = {{"scale.cpp", {{"scale.cpp", "// caf\xE9\n"}, {"lib/a.h", std::string(3, '\0')}}}},
              .instructions = instructions()};
  add_configuration(made);
  return made;
}

// Later writes win, so these edit the configuration by adding to it.
inline void overwrite(Bundle& edited, uint32_t address, uint32_t value) {
  edited.configuration.emplace_back(Write{address, value});
}

template <typename Edit>
void edit_descriptor(Bundle& edited, Tile tile, int id, Edit edit) {
  Descriptor descriptor = Configuration(npu1(), 1, edited.configuration).at(tile).descriptor(id);
  edit(descriptor);
  edited.configuration.emplace_back(set_descriptor(tile, id, descriptor));
}

inline std::vector<CoreOp>& loop_of(Bundle& edited) {
  return std::get<LoopOp>(edited.programs[0].body[0].op).body;
}
inline CallOp& call_of(Bundle& edited) { return std::get<CallOp>(loop_of(edited)[2].op); }

}  // namespace tilewright::sample
