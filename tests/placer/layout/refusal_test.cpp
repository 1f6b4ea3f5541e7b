// Designs that cannot fit, and what their users are told.
#include <gmock/gmock.h>

#include "support/system/interruption.h"
#include "tests/placer/layout/sketch.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string refusal(const Sketch& sketch, int columns, Certainty certainty = Certainty::Proven) {
  const Device& device = Device::named("npu1");
  EXPECT_EQ(count_shortfall(sketch.netlist, device, columns).has_value(), certainty == Certainty::Proven);
  try {
    lay_out_or_advise(sketch.netlist, device, {.columns = columns});
  } catch (const MappingError& error) {
    EXPECT_EQ(error.certainty(), certainty);
    return error.what();
  }
  return "it fits";
}

TEST(Refusal, APinMustNameATileOfTheRightKind) {
  for (const Tile pin : {Tile{0, 1}, Tile{0, 6}, Tile{-1, 2}, Tile{9, 2}}) {
    Sketch sketch;
    sketch.kernel("blur", pin);
    EXPECT_THAT(refusal(sketch, 4),
                AllOf(HasSubstr("[pin-tile]: 'blur'"), HasSubstr("does not exist"), HasSubstr("app.py:10"),
                      HasSubstr("try: pin it between (0, 2) and (3, 5)")));
  }
}

TEST(Refusal, APinBeyondThePartitionAsksForColumns) {
  Sketch sketch;
  sketch.kernel("blur", Tile{2, 2});
  EXPECT_THAT(refusal(sketch, 1), HasSubstr("columns=3"));
  sketch.kernel("edge", Tile{6, 2});
  EXPECT_THAT(refusal(sketch, 4), HasSubstr("use the device \"npu2\""));
}

TEST(Refusal, TwoKernelsCannotBePinnedToOneTile) {
  Sketch sketch;
  sketch.kernel("a", Tile{0, 3});
  sketch.kernel("b", Tile{0, 3});
  EXPECT_THAT(refusal(sketch, 1), AllOf(HasSubstr("'a' was previously constrained"), HasSubstr("app.py:10"),
                                        HasSubstr("app.py:11")));
}

TEST(Refusal, TooManyKernelsAreCounted) {
  Sketch sketch;
  for (int i = 0; i < 5; ++i) sketch.kernel();
  EXPECT_THAT(refusal(sketch, 1),
              AllOf(HasSubstr("no more free CT tiles"), HasSubstr("needs 5 compute tiles, and there are 4"),
                    HasSubstr("app.py:14"), HasSubstr("columns=2")));
}

TEST(Refusal, SevenChannelsAreListedAgainstSix) {
  Sketch sketch;
  const NetEnd concat = sketch.stage(3);
  const std::vector<NetEnd> splits = {sketch.stage(3), sketch.stage(3)};
  for (const NetEnd& split : splits) sketch.join(sketch.host(), {sketch.wide(split)});
  for (int i = 0; i < 3; ++i) {
    const NetEnd multiply = sketch.kernel();
    for (const NetEnd& split : splits) sketch.join(split, {multiply});
    sketch.join(multiply, {concat});
  }
  sketch.join(sketch.wide(concat), {sketch.host()});
  EXPECT_THAT(refusal(sketch, 1),
              AllOf(HasSubstr("needs 7 output DMA channels; the memory tiles in 1 column of npu1 have 6"),
                    HasSubstr("(app.py:111)"), HasSubstr("columns=2")));
  EXPECT_EQ(sketch.laid_out(2).columns, 2);
}

TEST(Refusal, ABufferLargerThanATileIsNotHelpedByColumns) {
  Sketch sketch;
  NetEnd input = sketch.kernel("blend");
  input.name = "blend.a";
  sketch.join(sketch.host(), {input}, 102400);
  EXPECT_THAT(
      refusal(sketch, 1),
      AllOf(HasSubstr("[tile-memory]: 'blend.a' needs 102,400 bytes of buffers; one compute tile has 65,536"),
            HasSubstr("app.py:100"), HasSubstr("smaller blocks"), Not(HasSubstr("columns"))));
}

TEST(Refusal, BuffersAreSummedOverWhatACoreReaches) {
  Sketch sketch;
  const NetEnd blend = sketch.kernel("blend");
  sketch.netlist.nodes[NetlistNodeId(0)].reservations.resize(5, {"taps", 50000});
  sketch.join(sketch.host(), {blend});
  EXPECT_THAT(refusal(sketch, 1),
              AllOf(HasSubstr("'blend' needs 201,344 bytes"), HasSubstr("can reach 196,608"),
                    HasSubstr("'stack' takes 1,024 bytes"), HasSubstr("columns=2")));
}

TEST(Refusal, AFullDescriptorPoolIsNamed) {
  Sketch sketch;
  const NetEnd split = sketch.stage(3, 256, {8, 8});
  sketch.join(sketch.host(), {split});
  sketch.netlist.nets[NetId(0)].sinks[0].descriptors_per_slot = 4;
  EXPECT_THAT(refusal(sketch, 1), AllOf(HasSubstr("[descriptor-pool]"), HasSubstr("needs 32 descriptors"),
                                        HasSubstr("2 pools of 24")));
}

TEST(Refusal, NothingOverflowsARegisterField) {
  Sketch whole_tile;
  whole_tile.chain({whole_tile.host(), whole_tile.stage(1, 512 << 10, {1, 1}), whole_tile.host()});
  EXPECT_THAT(refusal(whole_tile, 1), AllOf(HasSubstr("[descriptor-length]"), HasSubstr("at most 524,284")));

  Sketch long_slot;
  long_slot.join(long_slot.host(), {long_slot.kernel()}, 65536);
  EXPECT_THAT(refusal(long_slot, 1), AllOf(HasSubstr("[descriptor-length]"), HasSubstr("at most 65,532")));

  Sketch deep;
  NetEnd reader = deep.kernel();
  reader.depth = reader.shared_depth = {64, 64};
  deep.join(deep.kernel(), {reader}, 4);
  EXPECT_THAT(refusal(deep, 1, Certainty::NotFound), HasSubstr("a depth of 64; a lock counts to 63"));
}

TEST(Refusal, OneColumnCarriesFourStreamsDown) {
  Sketch sketch;
  const NetEnd concat = sketch.stage(5);
  const std::vector<NetEnd> kernels = {sketch.kernel("a"), sketch.kernel("b"), sketch.kernel("c")};
  for (int i = 0; i < 5; ++i) sketch.join(kernels[i % 3], {concat});
  EXPECT_THAT(refusal(sketch, 1),
              AllOf(HasSubstr("5 streams must go from row 2 to row 1"), HasSubstr("carry 4"),
                    HasSubstr("'c' to 'stage' (app.py:102)"), HasSubstr("columns=2")));
}

TEST(Refusal, AFailedSearchShowsTheClosestLayoutAndSaysThatItIsNoProof) {
  Sketch sketch;
  sketch.kernel();
  sketch.netlist.nodes[NetlistNodeId(0)].reservations.resize(5, {"table", 40000});
  EXPECT_THAT(
      refusal(sketch, 1, Certainty::NotFound),
      AllOf(HasSubstr("no layout was found"), HasSubstr("bytes of buffers; it has 65,536"),
            HasSubstr("'table' takes 40,000 bytes"), HasSubstr("not proven"), HasSubstr("columns=2")));
}

// Eight streams fill the links from the cores down, which leaves four ways between the memory tiles, by the
// interface row. Five are needed if the sender stays in column 0, where its traffic would put it.
Sketch with_a_hidden_jam() {
  Sketch sketch;
  const NetEnd sender = sketch.stage(5);
  const NetEnd west = sketch.stage(4);
  const NetEnd east = sketch.stage(5);
  sketch.netlist.nodes[west.node].pin = Tile{0, 1};
  sketch.netlist.nodes[east.node].pin = Tile{1, 1};
  for (int i = 0; i < 4; ++i) {
    sketch.join(sketch.kernel(), {west}, 4);
    sketch.join(sketch.kernel(), {sketch.host()}, 4);
  }
  sketch.join(sketch.host(), {sketch.wide(sender)}, 5000);
  for (int i = 0; i < 5; ++i) sketch.join(sender, {east}, 1000);
  return sketch;
}

TEST(Refusal, AJamSendsTheSearchElsewhere) {
  Sketch sketch = with_a_hidden_jam();
  EXPECT_EQ(sketch.laid_out(2).nodes[NetlistNodeId(0)].tile.column, 1);
  sketch.netlist.nets.erase(sketch.netlist.nets.begin(), sketch.netlist.nets.begin() + 2);
  EXPECT_EQ(sketch.laid_out(2).nodes[NetlistNodeId(0)].tile.column, 0);
}

TEST(Refusal, AJamThatCannotBeAvoidedNamesTheLink) {
  Sketch sketch = with_a_hidden_jam();
  sketch.netlist.nodes[NetlistNodeId(0)].pin = Tile{0, 1};
  EXPECT_THAT(refusal(sketch, 2, Certainty::NotFound),
              AllOf(HasSubstr("[switch-ports]"), HasSubstr("5 streams must go"), HasSubstr("from tile"),
                    HasSubstr("carry 4")));
}

TEST(Refusal, ALongSearchCanBeInterrupted) {
  Sketch sketch;
  for (int i = 0; i < 8; ++i) sketch.join(sketch.host(), {sketch.kernel()});
  const InterruptionScope scope([] { throw std::domain_error("stop"); });
  EXPECT_THROW(lay_out(sketch.netlist, Device::named("npu2"), {.columns = 8, .effort = 1024}),
               std::domain_error);
}

}  // namespace
}  // namespace tilewright
