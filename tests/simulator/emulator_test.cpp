// What vendors configure and our compiler does not; and programs of random instructions.
#include "simulator/emulator.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "device/packet_header.h"
#include "isa/assembly.h"
#include "simulator/machine/processor.h"
#include "support/random.h"
#include "tests/simulator/hand_built.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using Words = std::vector<uint32_t>;

constexpr Tile kMemory = HandBuilt::kMemory;
constexpr int64_t kOwn = 0x80000;  // as a memory tile's DMA sees it
constexpr int kOwnLock = 64;
constexpr Port kFromHost{PortKind::South, 0};
constexpr Port kToHost{PortKind::South, 0};

// The host's words come to the memory tile, and go back from it. No core runs.
struct Relay {
  Relay(int sent, int received) : x(sent), y(received) {
    std::iota(x.begin(), x.end(), 1);
    app.enables_core = false;
    app.host_read.bytes = 4 * sent;
    app.host_write.bytes = 4 * received;
    app.connections.erase(app.connections.begin() + 1, app.connections.begin() + 5);
  }

  void connect(Port input, Port output) { app.connections.push_back({kMemory, input, output}); }
  void route_packets(Port input, Port output, int id, bool drops_header) {
    more.emplace_back(Write{input_address(app.device, kMemory, input), encode(SwitchInput{true, true})});
    more.emplace_back(
        Write{slot_address(app.device, kMemory, input, id), encode(SwitchSlot{true, id, 31, 0, id})});
    const uint32_t word = encode(
        SwitchOutput{.enabled = true, .packet = true, .drops_header = drops_header, .selects = 1 << id});
    more.emplace_back(MaskWrite{output_address(app.device, kMemory, output), word, word});
  }
  void start(Direction direction, int channel, int id, const Descriptor& descriptor, int repeats = 1) {
    more.emplace_back(app.describe(kMemory, id, descriptor));
    more.emplace_back(app.push({kMemory, direction, channel}, {id, repeats}));
  }
  static Descriptor filling(int word, int words) {
    return {.address = kOwn + 4 * word, .bytes = 4 * words, .release_lock = kOwnLock, .release_value = 1};
  }
  static Descriptor draining(int word, int words, int lock_value = -1) {
    return {.address = kOwn + 4 * word,
            .bytes = 4 * words,
            .acquires = true,
            .acquire_lock = kOwnLock,
            .acquire_value = lock_value};
  }

  Words run() {
    Bundle bundle = app.bundle();
    bundle.configuration.insert(bundle.configuration.end(), more.begin(), more.end());
    Emulator(bundle, {})
        .call(bundle.instructions,
              std::array{as_writable_bytes(std::span(x)), as_writable_bytes(std::span(y))});
    return y;
  }

  HandBuilt app;
  std::vector<Command> more;
  Words x, y;
};

constexpr Port dma(int channel) { return {PortKind::Dma, channel}; }

TEST(Emulator, PadsWithZeros) {
  Relay relay(4, 12);
  relay.connect(kFromHost, dma(0));
  relay.connect(dma(0), kToHost);
  Descriptor padded = Relay::draining(0, 12);
  padded.dimensions[0] = {.wrap = 2, .pad_before = 1, .pad_after = 1};
  padded.dimensions[1] = {.wrap = 2, .step_bytes = 8, .pad_before = 1};
  relay.start(Direction::ToMemory, 0, 0, Relay::filling(0, 4));
  relay.start(Direction::ToStream, 0, 1, padded);
  EXPECT_THAT(relay.run(), ElementsAre(0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0));
}

TEST(Emulator, PacketsMergeAndMayKeepTheirHeaders) {
  Relay relay(4, 6);
  relay.connect(kFromHost, dma(0));
  relay.start(Direction::ToMemory, 0, 0, Relay::filling(0, 2), 2);
  for (const int id : {0, 1}) {
    Descriptor packet = Relay::draining(0, 2, 2);  // waits for exactly 2, and takes nothing
    packet.packet = true;
    packet.packet_id = id;
    relay.route_packets(dma(2 * id), kToHost, id, false);
    relay.start(Direction::ToStream, 2 * id, 1 + id, packet);
  }
  const auto header = [](int id) { return encode(PacketHeader{.id = id, .source = {1, 1}}); };
  EXPECT_THAT(relay.run(), testing::AnyOf(ElementsAre(header(0), 3, 4, header(1), 3, 4),
                                          ElementsAre(header(1), 3, 4, header(0), 3, 4)));
}

TEST(Emulator, HeadersChooseTheDescriptorsOfAChannelOutOfOrder) {
  Relay relay(6, 4);
  relay.x[0] = encode(PacketHeader{.descriptor = 3});
  relay.x[3] = encode(PacketHeader{.descriptor = 2});
  relay.connect(kFromHost, dma(0));
  relay.connect(dma(0), kToHost);
  relay.more.emplace_back(Write{control_address(relay.app.device, {kMemory}),
                                encode(TileKind::Memory, ChannelControl{.out_of_order = true})});
  relay.more.emplace_back(relay.app.describe(kMemory, 3, Relay::filling(2, 2)));
  relay.start(Direction::ToMemory, 0, 2, Relay::filling(0, 2), 2);
  relay.start(Direction::ToStream, 0, 1, Relay::draining(0, 4, -2));
  EXPECT_THAT(relay.run(), ElementsAre(5, 6, 2, 3));
}

// Two switches hold 4 + 4 and 4 + 2 words.
TEST(Emulator, SwitchesHoldAFewWords) {
  const auto run = [](int extra) {
    Relay relay(2 + extra, 2);
    relay.connect(kFromHost, dma(0));
    relay.connect(dma(0), kToHost);
    relay.start(Direction::ToMemory, 0, 0, Relay::filling(0, 2));
    relay.start(Direction::ToStream, 0, 1, Relay::draining(0, 2));
    return relay.run();
  };
  EXPECT_THAT(run(14), ElementsAre(1, 2));
  EXPECT_THAT(error_of<Deadlock>([&] { run(15); }).str(), testing::HasSubstr("waits to send 4 bytes"));
}

TEST(Emulator, TheHostPolls) {
  const auto run = [](uint32_t awaited) {
    Relay relay(2, 2);
    relay.connect(kFromHost, dma(0));
    relay.connect(dma(0), kToHost);
    relay.start(Direction::ToMemory, 0, 0, Relay::filling(0, 2));
    relay.app.before_waiting = {MaskPoll{address_of({kMemory, 4}), 0xF, awaited},
                                relay.app.describe(kMemory, 1, {.address = kOwn, .bytes = 8}),
                                relay.app.push({kMemory, Direction::ToStream, 0}, {1})};
    return relay.run();
  };
  EXPECT_THAT(run(2), ElementsAre(1, 2));
  EXPECT_THAT(error_of<Deadlock>([&] { run(3); }).str(), testing::HasSubstr("to hold 0x3"));
}

// Under the sanitizers. Registers start with values that let most instructions go on.
TEST(Processor, RandomProgramsStayInTheirMemory) {
  using namespace emulation;
  Random random(3);
  const std::vector<isa::SlotForm>& forms = isa::aie2().forms();
  std::vector<std::byte> memory(1 << Pipeline::kWindowBits);
  int64_t issued = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::vector<uint8_t> code;
    while (code.size() < 256) {
      const isa::BundleFormat& format = isa::aie2().formats()[random.below(78)];
      isa::Bits word = format.pattern.blank();
      for (const char slot : format.slots) {
        const isa::SlotForm* form = nullptr;
        while (form == nullptr || form->slot != slot)
          form = &forms[random.below(static_cast<int>(forms.size()))];
        isa::Bits bits = form->pattern.blank();
        for (const isa::OperandRule& rule : form->operands)
          bits = form->pattern.insert(bits, rule.field, random.next());
        word = format.pattern.insert(word, slot, static_cast<uint64_t>(bits));
      }
      const std::span bytes(reinterpret_cast<const uint8_t*>(&word), format.bytes());
      if (isa::decode(isa::aie2(), bytes)) code.insert(code.end(), bytes.begin(), bytes.end());
    }
    Words program(code.size() / 4);
    std::memcpy(program.data(), code.data(), 4 * program.size());

    Processor processor(program);
    Pipeline& core = processor.pipeline();
    core.windows.fill(memory.data());
    for (std::byte& byte : core.vectors) byte = static_cast<std::byte>(random.next());
    for (int r = kR0; r < kP0; ++r) core.scalars[r] = std::array{8, 10, 24, 26, 28, 40, 56, 60}[trial % 8];
    for (int s = kS0; s < kSp; ++s) core.scalars[s] = random.below(64);
    core.scalars[kSaturation] = trial % 3 * 3 / 2;
    try {
      for (int stretch = 0; stretch < 20; ++stretch) {
        processor.run(20);
        while (processor.due_exchange() != nullptr) processor.finish_exchange();
      }
    } catch (const InstructionFault& fault) {
      EXPECT_THAT(processor.describe(fault.address), testing::StartsWith("0x"));
    }
    issued += processor.issued();
  }
  EXPECT_GT(issued, 1000);
}

}  // namespace
}  // namespace tilewright
