// Designs that cannot fit, and what their users are told.
#include <gmock/gmock.h>

#include "support/system/interruption.h"
#include "tests/placer/layout/test_netlist.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string refusal(const TestNetlist& design, int columns, Certainty certainty = Certainty::Proven) {
  const Device& device = Device::named("npu1");
  EXPECT_EQ(count_shortfall(design.netlist, device, columns).has_value(), certainty == Certainty::Proven);
  try {
    lay_out_or_advise(design.netlist, device, {.columns = columns});
  } catch (const MappingError& error) {
    EXPECT_EQ(error.certainty(), certainty);
    return error.what();
  }
  return "it fits";
}

TEST(Refusal, APinMustNameATileOfTheRightKind) {
  for (const Tile pin : {Tile{0, 1}, Tile{0, 6}, Tile{-1, 2}, Tile{9, 2}}) {
    TestNetlist design;
    design.kernel("blur", pin);
    EXPECT_THAT(refusal(design, 4),
                AllOf(HasSubstr("[pin-tile]: 'blur'"), HasSubstr("does not exist"), HasSubstr("app.py:10"),
                      HasSubstr("try: pin it between (0, 2) and (3, 5)")));
  }
}

TEST(Refusal, APinBeyondThePartitionAsksForColumns) {
  TestNetlist design;
  design.kernel("blur", Tile{2, 2});
  EXPECT_THAT(refusal(design, 1), HasSubstr("columns=3"));
  design.kernel("edge", Tile{6, 2});
  EXPECT_THAT(refusal(design, 4), HasSubstr("use the device \"npu2\""));
}

TEST(Refusal, TwoKernelsCannotBePinnedToOneTile) {
  TestNetlist design;
  design.kernel("a", Tile{0, 3});
  design.kernel("b", Tile{0, 3});
  EXPECT_THAT(refusal(design, 1), AllOf(HasSubstr("'a' was previously constrained"), HasSubstr("app.py:10"),
                                        HasSubstr("app.py:11")));
}

TEST(Refusal, TooManyKernelsAreCounted) {
  TestNetlist design;
  for (int i = 0; i < 5; ++i) design.kernel();
  EXPECT_THAT(refusal(design, 1),
              AllOf(HasSubstr("no more free CT tiles"), HasSubstr("needs 5 compute tiles, and there are 4"),
                    HasSubstr("app.py:14"), HasSubstr("columns=2")));
}

TEST(Refusal, SevenChannelsAreListedAgainstSix) {
  TestNetlist design;
  const NetEnd concat = design.fifo(3);
  const std::vector<NetEnd> splits = {design.fifo(3), design.fifo(3)};
  for (const NetEnd& split : splits) design.join(design.host(), {design.wide(split)});
  for (int i = 0; i < 3; ++i) {
    const NetEnd multiply = design.kernel();
    for (const NetEnd& split : splits) design.join(split, {multiply});
    design.join(multiply, {concat});
  }
  design.join(design.wide(concat), {design.host()});
  EXPECT_THAT(refusal(design, 1),
              AllOf(HasSubstr("needs 7 output DMA channels; the memory tiles in 1 column of npu1 have 6"),
                    HasSubstr("(app.py:111)"), HasSubstr("columns=2")));
  EXPECT_EQ(design.laid_out(2).columns, 2);
}

TEST(Refusal, ABufferLargerThanATileIsNotHelpedByColumns) {
  TestNetlist design;
  NetEnd input = design.kernel("blend");
  input.name = "blend.a";
  design.join(design.host(), {input}, 102400);
  EXPECT_THAT(
      refusal(design, 1),
      AllOf(HasSubstr("[tile-memory]: 'blend.a' needs 102,400 bytes of buffers; one compute tile has 65,536"),
            HasSubstr("app.py:100"), HasSubstr("smaller blocks"), Not(HasSubstr("columns"))));
}

TEST(Refusal, BuffersAreSummedOverWhatACoreReaches) {
  TestNetlist design;
  const NetEnd blend = design.kernel("blend");
  design.netlist.nodes[NetlistNodeId(0)].reservations.resize(5, {"taps", 50000});
  design.join(design.host(), {blend});
  EXPECT_THAT(refusal(design, 1),
              AllOf(HasSubstr("'blend' needs 201,344 bytes"), HasSubstr("can reach 196,608"),
                    HasSubstr("'stack' takes 1,024 bytes"), HasSubstr("columns=2")));
}

TEST(Refusal, AFullDescriptorPoolIsNamed) {
  TestNetlist design;
  const NetEnd split = design.fifo(3, 256, {8, 8});
  design.join(design.host(), {split});
  design.netlist.nets[NetId(0)].sinks[0].descriptors_per_slot = 4;
  EXPECT_THAT(refusal(design, 1), AllOf(HasSubstr("[descriptor-pool]"), HasSubstr("needs 32 descriptors"),
                                        HasSubstr("2 pools of 24")));
}

TEST(Refusal, NothingOverflowsARegisterField) {
  TestNetlist whole_tile;
  whole_tile.chain({whole_tile.host(), whole_tile.fifo(1, 512 << 10, {1, 1}), whole_tile.host()});
  EXPECT_THAT(refusal(whole_tile, 1), AllOf(HasSubstr("[descriptor-length]"), HasSubstr("at most 524,284")));

  TestNetlist long_slot;
  long_slot.join(long_slot.host(), {long_slot.kernel()}, 65536);
  EXPECT_THAT(refusal(long_slot, 1), AllOf(HasSubstr("[descriptor-length]"), HasSubstr("at most 65,532")));

  TestNetlist deep;
  NetEnd reader = deep.kernel();
  reader.depth = reader.shared_depth = {64, 64};
  deep.join(deep.kernel(), {reader}, 4);
  EXPECT_THAT(refusal(deep, 1, Certainty::NotFound), HasSubstr("a depth of 64; a lock counts to 63"));
}

TEST(Refusal, OneColumnCarriesFourStreamsDown) {
  TestNetlist design;
  const NetEnd concat = design.fifo(5);
  const std::vector<NetEnd> kernels = {design.kernel("a"), design.kernel("b"), design.kernel("c")};
  for (int i = 0; i < 5; ++i) design.join(kernels[i % 3], {concat});
  EXPECT_THAT(refusal(design, 1),
              AllOf(HasSubstr("5 streams must go from row 2 to row 1"), HasSubstr("carry 4"),
                    HasSubstr("'c' to 'fifo' (app.py:102)"), HasSubstr("columns=2")));
}

TEST(Refusal, AFailedSearchShowsTheClosestLayoutAndSaysThatItIsNoProof) {
  TestNetlist design;
  design.kernel();
  design.netlist.nodes[NetlistNodeId(0)].reservations.resize(5, {"table", 40000});
  EXPECT_THAT(
      refusal(design, 1, Certainty::NotFound),
      AllOf(HasSubstr("no layout was found"), HasSubstr("bytes of buffers; it has 65,536"),
            HasSubstr("'table' takes 40,000 bytes"), HasSubstr("not proven"), HasSubstr("columns=2")));
}

// Eight streams fill the links from the cores down, which leaves four ways between the memory tiles, by the
// interface row. Five are needed if the sender stays in column 0, where its traffic would put it.
TestNetlist with_hidden_congestion() {
  TestNetlist design;
  const NetEnd sender = design.fifo(5);
  const NetEnd west = design.fifo(4);
  const NetEnd east = design.fifo(5);
  design.netlist.nodes[west.node].pin = Tile{0, 1};
  design.netlist.nodes[east.node].pin = Tile{1, 1};
  for (int i = 0; i < 4; ++i) {
    design.join(design.kernel(), {west}, 4);
    design.join(design.kernel(), {design.host()}, 4);
  }
  design.join(design.host(), {design.wide(sender)}, 5000);
  for (int i = 0; i < 5; ++i) design.join(sender, {east}, 1000);
  return design;
}

TEST(Refusal, CongestionSendsTheSearchElsewhere) {
  TestNetlist design = with_hidden_congestion();
  EXPECT_EQ(design.laid_out(2).nodes[NetlistNodeId(0)].tile.column, 1);
  design.netlist.nets.erase(design.netlist.nets.begin(), design.netlist.nets.begin() + 2);
  EXPECT_EQ(design.laid_out(2).nodes[NetlistNodeId(0)].tile.column, 0);
}

TEST(Refusal, CongestionThatCannotBeAvoidedNamesTheLink) {
  TestNetlist design = with_hidden_congestion();
  design.netlist.nodes[NetlistNodeId(0)].pin = Tile{0, 1};
  EXPECT_THAT(refusal(design, 2, Certainty::NotFound),
              AllOf(HasSubstr("[switch-ports]"), HasSubstr("5 streams must go"), HasSubstr("from tile"),
                    HasSubstr("carry 4")));
}

TEST(Refusal, AFailedSearchOrRoutingGivesItsReason) {
  const auto reason = [](const TestNetlist& design, int columns) -> std::optional<LayoutFailure> {
    try {
      lay_out_or_advise(design.netlist, Device::named("npu1"), {.columns = columns});
      return std::nullopt;
    } catch (const LayoutError& error) {
      return error.reason();
    }
  };
  TestNetlist tables;
  tables.kernel();
  tables.netlist.nodes.front().reservations.resize(5, {"table", 40000});
  EXPECT_EQ(reason(tables, 1), LayoutFailure::Memory);

  TestNetlist congested = with_hidden_congestion();
  congested.netlist.nodes.front().pin = Tile{0, 1};
  EXPECT_EQ(reason(congested, 2), LayoutFailure::SwitchPorts);
}

TEST(Refusal, ALongSearchCanBeInterrupted) {
  TestNetlist design;
  for (int i = 0; i < 8; ++i) design.join(design.host(), {design.kernel()});
  const InterruptionScope scope([] { throw std::domain_error("stop"); });
  EXPECT_THROW(lay_out(design.netlist, Device::named("npu2"), {.columns = 8, .effort = 1024}),
               std::domain_error);
}

}  // namespace
}  // namespace tilewright
