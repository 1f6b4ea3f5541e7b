#include "graph/tracer.h"

#include <gmock/gmock.h>

#include "graph/graph_json.h"
#include "graph/replication.h"
#include "tests/graph/toy_kernel.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

class Tracing : public testing::Test {
 protected:
  Value copy(const Value& value) { return trace.call(kernel, {value, value.type()})[0]; }
  std::string completeness() {
    return error_of<GraphError>([&] { check_complete(std::move(trace).finish()); }).id;
  }

  Tracer trace{"app"};
  Value in = trace.argument(bytes_of_shape({720, 64}), "in");
  Value out = trace.argument(bytes_of_shape({720, 64}), "out");
  NodeId kernel = trace.add_kernel(toy_kernel("copy", 2));
};

TEST_F(Tracing, ViewsFollowNumPy) {
  EXPECT_EQ(in[-1].pattern(), (AccessPattern{719 * 64, {}, 64}));
  const std::vector<Index> corner = {Slice{5, {}, -2}, NewAxis{}, Ellipsis{}, Slice{8, 16}};
  EXPECT_THAT(in.index(corner).type().shape, ElementsAre(3, 1, 8));
  EXPECT_EQ(in.index(corner).pattern(), (AccessPattern{5 * 64 + 8, {{3, -128}}, 8}));
  EXPECT_EQ(error_of<GraphError>([&] { in[720]; }).id, "view-index");
  EXPECT_EQ(error_of<GraphError>([&] { in.reshape({7, -1}); }).id, "view-shape");
}

TEST_F(Tracing, TilesOfAReshapedCopyAreStillViews) {
  const Value tiles = in.reshape({90, 8, 4, 16}).transpose({0, 2, 1, 3}).reshape({-1, 8, 16});
  EXPECT_EQ(tiles[6].pattern(), (AccessPattern{8 * 64 + 2 * 16, {{8, 64}}, 16}));
  EXPECT_EQ(error_of<GraphError>([&] { tiles[Slice{3, 6}]; }).id, "view-of-copy");
  EXPECT_EQ(error_of<GraphError>([&] { trace.write(tiles[0], copy(tiles[0])); }).id, "write-target");
}

TEST_F(Tracing, ARowLoopFoldsAndKeepsItsLine) {
  for (int row = 0; row < 720; ++row) trace.write(out[row], copy(in[row]));
  const int line = __LINE__ - 1;
  const Graph graph = std::move(trace).finish();
  EXPECT_EQ(folded_size(graph.steps), 3);
  EXPECT_EQ(graph.nodes[GraphNodeId(0)].firings, 720);
  EXPECT_EQ(graph.lines[graph.forms[FormId(1)].line].line, line);
  EXPECT_EQ(graph.buffers[HostBufferId(1)].bytes_written, 720 * 64);
  EXPECT_NO_THROW(check_complete(graph));
}

TEST_F(Tracing, OnlyAScalarThatChangesVaries) {
  const NodeId scaled = trace.add_kernel(toy_kernel("scale", 2, 2));
  for (int64_t row = 0; row < 3; ++row) trace.call(scaled, {in[row], in[row].type(), int64_t{-7}, row});
  const Node& node = trace.graph().nodes[GraphNodeId(0)];
  EXPECT_FALSE(node.scalars[0].varies);
  EXPECT_TRUE(node.scalars[1].varies);
}

TEST_F(Tracing, CallsTakeInputsByFirstReadThenOutputs) {
  trace.result(copy(out[0]));
  trace.write(in[0], copy(out[1]));
  const Graph graph = std::move(trace).finish();
  EXPECT_THAT(graph.call_order, ElementsAre(HostBufferId(1), HostBufferId(0), HostBufferId(2)));
  EXPECT_EQ(graph.buffers[HostBufferId(2)].shown_name(), "result");
}

TEST_F(Tracing, KernelsOfOneNameStayApart) {
  KernelInstance twin = toy_kernel("copy", 2);
  twin.name = "copy_0";
  trace.call(trace.add_kernel(twin), {copy(in[0]), in[0].type()});
  EXPECT_EQ(trace.graph().nodes[GraphNodeId(1)].name, "copy_1");
}

TEST_F(Tracing, SplitAndConcatWorkOnTheFirstAxis) {
  const std::vector<Value> rows = trace.buffer(trace.add_split(4), {in[Slice{0, 4}]});
  EXPECT_THAT(rows[3].type().shape, ElementsAre(1, 64));
  EXPECT_THAT(trace.buffer(trace.add_concat(), rows)[0].type().shape, ElementsAre(4, 64));
  EXPECT_EQ(error_of<GraphError>([&] { trace.buffer(trace.add_split(7), {in}); }).id, "uneven-split");
}

TEST_F(Tracing, AWrongStepIsRefusedAtItsLineAndNotRecorded) {
  const Value row = copy(in[0]);
  const Diagnostic unequal = error_of<GraphError>([&] { trace.write(out, row); });
  EXPECT_EQ(unequal.id, "write-size");
  EXPECT_THAT(unequal.where.file, HasSubstr("tracer_test.cpp"));
  EXPECT_EQ(error_of<GraphError>([&] { trace.write(out, in); }).id, "host-to-host");

  EXPECT_EQ(error_of<GraphError>([&] { copy(in[Slice{5, 5}]); }).id, "empty-view");
  EXPECT_EQ(error_of<GraphError>([&] { Tracer("other").result(row); }).id, "stale-value");
  EXPECT_EQ(trace.graph().step_count, 1);
}

TEST_F(Tracing, ACopyCannotBeReadOnceItsArrayIsWritten) {
  const Value before = in[0].copy();
  trace.write(in[0], copy(before));
  EXPECT_EQ(error_of<GraphError>([&] { copy(before); }).id, "stale-copy");
}

TEST_F(Tracing, AWriteConvertsNothing) {
  const Value floats = trace.argument(ArrayType::of(ElementType::Float32, {4, 16}));
  const Value words = copy(in[0]).view("uint32", 4);
  EXPECT_EQ(error_of<GraphError>([&] { trace.write(floats[0], words); }).id, "write-dtype");
  EXPECT_NO_THROW(trace.write(floats[0].view("int32", 4), words));
  EXPECT_NO_THROW(trace.write(floats[1], copy(in[1])));
}

TEST_F(Tracing, EveryCallHasItsDtypesChecked) {
  const Value wide = trace.argument(ArrayType::of(ElementType::Int64, {8}));
  copy(in[0]);
  EXPECT_EQ(error_of<GraphError>([&] { trace.call(kernel, {wide, in[0].type()}); }).id, "input-dtype");
  EXPECT_EQ(error_of<GraphError>([&] { trace.call(kernel, {in[0], wide.type()}); }).id, "output-dtype");
  EXPECT_THAT(copy(wide.view("uint8", 1)).type().shape, ElementsAre(64));
}

TEST_F(Tracing, ADroppedResultBesideAnUntouchedArgumentIsRefused) {
  trace.result(copy(in[0]));
  copy(in[1]);
  EXPECT_EQ(completeness(), "unused-result");
}

TEST_F(Tracing, AGraphReadsBackWhole) {
  const std::string not_utf8 = "\xff\xfe\x80\x81";
  const NodeId add = trace.add_kernel(toy_kernel("add", 3));
  const Value constant = trace.constant(bytes_of_shape({4}), not_utf8);
  for (int row = 0; row < 9; ++row)
    trace.write(out[row], trace.call(add, {in[row], constant, in[row].type()})[0]);
  const Graph graph = std::move(trace).finish();
  const Graph back = deserialize_graph(serialize(graph));
  EXPECT_EQ(back.steps, graph.steps);
  EXPECT_EQ(*back.nodes[GraphNodeId(0)].kernel.type, *graph.nodes[GraphNodeId(0)].kernel.type);
  EXPECT_THAT(back.constants, ElementsAre(not_utf8));
  EXPECT_EQ(to_json(back), to_json(graph));
  EXPECT_EQ(error_of<BundleError>([] { deserialize_graph("junk"); }).id, "graph-format");
}

TEST_F(Tracing, ReplicationDealsOutOnlyStatelessFirings) {
  const NodeId stateless = trace.add_kernel(toy_kernel(kStatelessEntry, 2));
  for (int row = 0; row < 10; ++row)
    trace.write(out[row], copy(trace.call(stateless, {in[row], in[row].type()})[0]));
  std::vector<std::pair<std::string, int64_t>> firings;
  const Graph replicated = replicate(std::move(trace).finish(), 3);
  firings.reserve(replicated.nodes.size());
  for (const Node& node : replicated.nodes) firings.emplace_back(node.name, node.firings);
  using testing::Pair;
  EXPECT_THAT(firings,
              ElementsAre(Pair("pure_0", 4), Pair("copy_0", 10), Pair("pure_0__1", 3), Pair("pure_0__2", 3)));
}

TEST_F(Tracing, AnEmptyGraphIsIncomplete) { EXPECT_EQ(completeness(), "empty-graph"); }

TEST_F(Tracing, AResultMustGoSomewhere) {
  copy(in[0]);
  EXPECT_EQ(completeness(), "unused-result");
}

TEST_F(Tracing, AViewMayStartAtAnyByte) {
  trace.write(out[0][Slice{1, 9}], copy(in[0][Slice{0, 8}]));
  EXPECT_EQ(completeness(), "no error");
}

}  // namespace
}  // namespace tilewright
