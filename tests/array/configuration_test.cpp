#include "array/configuration.h"

#include <gmock/gmock.h>

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr Tile kCore{1, 3};
constexpr Tile kMemory{0, 1};

Configuration configured(const std::vector<Command>& commands) {
  return {Device::named("npu2"), 2, commands};
}

// The offsets are those of the chip's register reference.
TEST(Configuration, KeepsAllThatWasWritten) {
  const Configuration array =
      configured({BlockWrite{address_of({kCore, 0x20004}), {0xAAAA, 0xBBBB}},
                  MaskWrite{address_of({kCore, 0x20008}), 0xFF, 0x11}, Write{address_of({kCore, 8}), 7},
                  Write{address_of({kCore, 0x36060}), 1}, Write{address_of({kCore, 0x340D0}), 5},
                  Write{address_of({kMemory, 0xA06E8}), 0x80808080}});
  const TileConfiguration& core = array.at(kCore);
  EXPECT_THAT(core.program, ElementsAre(0, 0xAAAA, 0xBB11));
  EXPECT_THAT(core.memory, ElementsAre(0, 0, 7));
  EXPECT_EQ(decode_cascade_control(core.cascade), CascadeControl{.receives_west = true});
  EXPECT_THAT(core.inert, ElementsAre(Pair(0x340D0, 5)));
  EXPECT_EQ(array.at(Channel{kMemory, Direction::ToStream, 2}).pad_value, 0x80808080);
  EXPECT_TRUE(array.strays().empty());
}

TEST(Configuration, IsAValue) {
  const uint32_t program = program_address(kCore, 0);
  const Configuration whole = configured({BlockWrite{program, {1, 2}}});
  Configuration copy = whole;
  EXPECT_EQ(copy, configured({Write{program + 4, 2}, Write{program, 1}}));
  copy.write(program, 3);
  EXPECT_NE(copy, whole);
}

}  // namespace
}  // namespace tilewright
