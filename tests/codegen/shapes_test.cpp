// Callgraph shapes that other compilers for this array get wrong or refuse. Each must give the plain result.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "codegen/compile.h"
#include "graph/tracer.h"
#include "tests/codegen/reference_run.h"
#include "tests/graph/toy_kernel.h"

namespace tilewright {
namespace {
using testing::HasSubstr;

class Shapes : public testing::Test {
 protected:
  Value array(std::vector<int64_t> shape) { return trace.argument(bytes_of_shape(std::move(shape))); }

  std::vector<NodeId> kernels(int count, int inputs = 1) {
    std::vector<NodeId> nodes(count);
    for (NodeId& node : nodes) node = trace.add_kernel(toy_kernel("k", inputs + 1));
    return nodes;
  }

  NodeId pinned(int column, int row) {
    KernelInstance kernel = toy_kernel("pinned", 2);
    kernel.tile = {column, row};
    return trace.add_kernel(kernel);
  }

  // The result is like the first input, unless its size is given.
  Value call(NodeId kernel, const std::vector<Value>& inputs, int64_t bytes = 0, int64_t cycles = 0) {
    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    arguments.emplace_back(bytes_of_shape({bytes > 0 ? bytes : inputs[0].type().bytes()}));
    return trace.call(kernel, arguments, cycles)[0];
  }

  Value chain(const std::vector<NodeId>& stages, Value value) {
    for (const NodeId stage : stages) value = call(stage, {value});
    return value;
  }

  Value through(NodeId node, const std::vector<Value>& inputs) { return trace.buffer(node, inputs)[0]; }

  // `ways` kernels between a split and a concat.
  void fan_out(int ways, bool ends_at_kernels = false) {
    const Value in = array({4, ways, 64});
    const Value out = array({4, ways, 64});
    const NodeId split = trace.add_split(ways);
    const NodeId concat = trace.add_concat();
    const std::vector<NodeId> workers = kernels(ways);
    const std::vector<NodeId> ends = kernels(2);
    for (int row = 0; row < 4; ++row) {
      std::vector<Value> legs = trace.buffer(split, {ends_at_kernels ? call(ends[0], {in[row]}) : in[row]});
      for (int i = 0; i < ways; ++i) legs[i] = call(workers[i], {legs[i]});
      const Value whole = through(concat, legs);
      trace.write(out[row], ends_at_kernels ? call(ends[1], {whole}) : whole);
    }
  }

  // A sum over `group` rows, and then those rows again, each scaled by the sum.
  void skip_connection(int group, int64_t bytes, std::optional<NodeId> on_the_skip = {}) {
    const Value in = array({2 * group, bytes});
    const Value out = array({2 * group, bytes});
    const NodeId prepare = kernels(1)[0];
    const std::vector<NodeId> binary = kernels(2, 2);
    const Value zero = trace.constant(bytes_of_shape({4}), std::string(4, '\0'));
    for (int first = 0; first < 2 * group; first += group) {
      std::vector<Value> rows;
      Value sum = zero;
      for (int i = 0; i < group; ++i) {
        const Value row = call(prepare, {in[first + i]});
        sum = call(binary[0], {sum, row});
        rows.push_back(on_the_skip ? through(*on_the_skip, {row}) : row);
      }
      for (int i = 0; i < group; ++i) trace.write(out[first + i], call(binary[1], {rows[i], sum}));
    }
  }

  // k(y[r], y[r - lag], ...) for each lag.
  void delay_line(const std::vector<int>& lags, int64_t bytes) {
    const int count = 2 * lags.back();
    const Value in = array({count, bytes});
    const Value out = array({count, bytes});
    const NodeId prepare = kernels(1)[0];
    const NodeId combine = kernels(1, static_cast<int>(lags.size()))[0];
    std::vector<Value> rows;
    for (int row = 0; row < count; ++row) {
      rows.push_back(call(prepare, {in[row]}));
      std::vector<Value> taps;
      taps.reserve(lags.size());
      for (const int lag : lags) taps.push_back(rows[std::max(row - lag, 0)]);
      trace.write(out[row], call(combine, taps));
    }
  }

  MappingError refusal(const MappingOptions& options = {}) {
    try {
      run(options);
    } catch (const MappingError& error) {
      return error;
    }
    throw std::logic_error("the design fits");
  }

  const Mapping& run(const MappingOptions& options = {}, std::optional<int> copies = 1) {
    if (!graph) graph = std::move(trace).finish();
    design = expect_plain_result(*graph, options, copies);
    return design.mapping();
  }

  int64_t tasks() const {
    return std::ranges::count_if(design.bundle.instructions, [](const Instruction& operation) {
      return std::holds_alternative<AddressPatch>(operation);
    });
  }

  Tracer trace{"shape"};
  std::optional<Graph> graph;
  GeneratedDesign design;
};

TEST_F(Shapes, AChainSharesMemoryOnOneColumnAndStaysALoop) {
  const Value in = array({100, 512});
  const Value out = array({100, 512});
  const std::vector<NodeId> stages = kernels(4);
  for (int row = 0; row < 100; ++row) trace.write(out[row], chain(stages, in[row]));
  EXPECT_EQ(run().layout.columns, 1);
  EXPECT_EQ(design.mapping().layout.stream_hops, 7);
  EXPECT_EQ(tasks(), 2);
  for (const CoreProgram& program : design.bundle.programs) {
    ASSERT_EQ(program.body.size(), 1);
    EXPECT_EQ(std::get<LoopOp>(program.body[0].op).count, 100);
  }
}

TEST_F(Shapes, RoutesCrossAnEmptyColumn) {
  trace.result(chain({pinned(0, 2), pinned(2, 5)}, array({64})));
  EXPECT_EQ(run().layout.columns, 3);
  EXPECT_EQ(design.mapping().tiles[GraphNodeId(1)], (Tile{2, 5}));
}

TEST_F(Shapes, TwelveMemoryTileInputsSplitSixAndSix) {
  std::vector<std::vector<Value>> legs(2);
  for (int i = 0; i < 4; ++i) {
    const Value staged = through(trace.add_pass_through(), {array({64})});
    for (std::vector<Value>& half : legs) half.push_back(call(kernels(1)[0], {staged}));
  }
  for (const std::vector<Value>& half : legs) trace.result(through(trace.add_concat(), half));
  EXPECT_EQ(run({.columns = 2}).cores.size(), 8);
}

TEST_F(Shapes, TwoSplitsAndAConcatOfThree) {
  const std::vector<Value> a = trace.buffer(trace.add_split(3), {array({3, 64})});
  const std::vector<Value> b = trace.buffer(trace.add_split(3), {array({3, 64})});
  std::vector<Value> products;
  for (int i = 0; const NodeId multiply : kernels(3, 2)) {
    products.push_back(call(multiply, {a[i], b[i]}));
    ++i;
  }
  trace.result(through(trace.add_concat(), products));
  EXPECT_EQ(run().layout.columns, 2);
  EXPECT_EQ(run({.columns = 1}).layout.columns, 1);
}

TEST_F(Shapes, ThreeHostInputsReachOneKernel) {
  const std::vector<Value> x = {array({6, 64}), array({6, 64}), array({6, 36}), array({6, 64})};
  const NodeId fma = kernels(1, 3)[0];
  for (int row = 0; row < 6; ++row) trace.write(x[3][row], call(fma, {x[0][row], x[1][row], x[2][row]}));
  run();
  EXPECT_EQ(tasks(), 4);
  run({.columns = 1});
}

TEST_F(Shapes, FifteenInputsAndOneOutput) {
  std::vector<Value> inputs;
  while (inputs.size() < 15) inputs.push_back(array({64}));
  trace.result(call(kernels(1, 15)[0], inputs));
  run();
  EXPECT_EQ(run({.device = "npu2"}).layout.columns, 1);
}

TEST_F(Shapes, IndependentChainsTakeAColumnEach) {
  for (int i = 0; i < 4; ++i) trace.result(through(trace.add_pass_through(), {array({4096})}));
  const std::vector<Tile>& tiles = run({.columns = 4}).tiles;
  EXPECT_EQ(std::set(tiles.begin(), tiles.end()).size(), 4);
}

TEST_F(Shapes, DeepPassThroughsUseBothDescriptorPools) {
  for (int i = 0; i < 2; ++i) trace.result(through(trace.add_pass_through(8), {array({64})}));
  EXPECT_EQ(run({.columns = 1}).layout.rings.front().slots.size(), 8);
}

TEST_F(Shapes, LargeBlocksBorrowMemoryOrLoseDepth) {
  const Value in = array({3, 32768});
  const Value out = array({3, 512});
  const NodeId reduce = kernels(1)[0];
  for (int row = 0; row < 3; ++row) trace.write(out[row], call(reduce, {in[row]}, 512));
  run();
}

TEST_F(Shapes, AWholeMemoryIsOneWordTooLongForADescriptor) {
  trace.result(through(trace.add_pass_through(1), {array({512 << 10})}));
  trace.result(call(kernels(1)[0], {array({64 << 10})}, 64));
  run();
}

TEST_F(Shapes, ABlockThatNoTileHoldsIsRefusedWithAWayRound) {
  trace.result(call(kernels(1)[0], {array({20, 5120})}));
  const Diagnostic error = refusal().diagnostic();
  EXPECT_EQ(error.id, "buffer-too-large");
  EXPECT_THAT(error.str(), HasSubstr("102,400 bytes"));
  EXPECT_THAT(error.hint, HasSubstr("4 rows"));
}

TEST_F(Shapes, QueuesThatCanShareNoChannelStillFitOneColumn) {
  const Value x = array({8, 64});
  for (int rate = 1; rate <= 7; ++rate) {
    const NodeId stage = trace.add_pass_through();
    for (int row = 0; row < rate; ++row) trace.write(x[row], through(stage, {x[row]}));
  }
  run({.columns = 1});
}

TEST_F(Shapes, BuffersBeyondACoresReachAreProvenNotToFit) {
  const Value x = array({4, 60'000});
  trace.result(call(kernels(1, 4)[0], {x[0], x[1], x[2], x[3]}));
  const MappingError error = refusal({.columns = 1});
  EXPECT_EQ(error.certainty(), Certainty::Proven);
  EXPECT_THAT(error.what(), HasSubstr("kernel 'k_0' needs 300,000 bytes"));
}

TEST_F(Shapes, OneValueOnFourPortsIsOneBuffer) {
  trace.result(call(kernels(1, 4)[0], std::vector(4, array({60'000}))));
  run();
}

TEST_F(Shapes, ThreeHundredLegsMayFeedOneKernel) {
  std::vector<Value> rows = trace.buffer(trace.add_split(300), {array({300, 256})});
  const NodeId kernel = kernels(1)[0];
  for (Value& row : rows) row = call(kernel, {row}, 4);
  trace.result(through(trace.add_concat(), rows));
  run();
}

TEST_F(Shapes, TooManyInputsAreToldAsChannelsAndNotAsTheDepthOfASharedOne) {
  const Value x = array({30, 64});
  std::vector<Value> rows;
  while (rows.size() < 30) rows.push_back(x[std::ssize(rows)]);
  trace.result(call(kernels(1, 30)[0], rows));
  EXPECT_THAT(refusal().diagnostic().message, HasSubstr("'k_0' needs 30 input DMA channels"));
}

TEST_F(Shapes, AWrongPinNamesItsKernelOnASharedTileToo) {
  std::vector<NodeId> stages = kernels(12);
  stages[1] = pinned(2, 2);
  trace.result(chain(stages, array({64})));
  const MappingError error = refusal({.columns = 1});
  EXPECT_EQ(error.certainty(), Certainty::Proven);
  EXPECT_THAT(error.diagnostic().message, HasSubstr("'pinned_0' is pinned"));
}

TEST_F(Shapes, RowsAreUpscaledOnOneChannel) {
  const Value in = array({6, 64});
  const Value out = array({6, 9, 64});
  const NodeId kernel = kernels(1)[0];
  for (int row = 0; row < 6; ++row) {
    const Value value = call(kernel, {in[row]});
    for (int copy = 0; copy < 9; ++copy) trace.write(out[row][copy], value);
  }
  EXPECT_EQ(run().layout.columns, 1);
  EXPECT_EQ(tasks(), 2);
}

TEST_F(Shapes, OneRowFillsAFrame) {
  const Value row = call(kernels(1)[0], {array({256})});
  const Value out = array({719, 256});
  for (int i = 0; i < 719; ++i) trace.write(out[i], row);
  run();
}

TEST_F(Shapes, OverlappingWritesOfSixteenKernelsKeepTheirOrder) {
  const Value in = array({64, 96});
  const Value out = array({65 * 64});
  const std::vector<NodeId> workers = kernels(16);
  for (int row = 0; row < 64; ++row)
    trace.write(out[Slice{row * 64, row * 64 + 96}], call(workers[row % 16], {in[row]}));
  EXPECT_EQ(run().cores.size(), 16);
  run({.columns = 2});
}

TEST_F(Shapes, ALateTapComesBackThroughMemoryTiles) {
  delay_line({0, 1, 30}, 4096);
  EXPECT_EQ(run().cores.size(), 2);
  EXPECT_EQ(design.mapping().plan.fifos.size(), 2);
}

TEST_F(Shapes, ABacklogWithinOneCoreLeavesItIfItMust) {
  const Value in = array({60, 4096});
  const Value out = array({60, 4096});
  const NodeId echo = kernels(1, 2)[0];
  std::vector<Value> rows(18, trace.constant(bytes_of_shape({4096}), std::string(4096, '\0')));
  for (int row = 0; row < 60; ++row)
    trace.write(out[row], rows.emplace_back(call(echo, {in[row], rows[row]})));
  EXPECT_EQ(run().plan.fifos.size(), 1);
}

TEST_F(Shapes, AWindowLargerThanATileTakesTwoRings) {
  delay_line({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}, 5120);
  EXPECT_EQ(run().layout.columns, 1);
}

TEST_F(Shapes, ABacklogOfMoreBlocksThanDescriptorsFits) {
  skip_connection(100, 1280);
  run();
  run({.device = "npu2"});
}

TEST_F(Shapes, AShortSkipStaysInTheCores) {
  skip_connection(4, 64);
  EXPECT_TRUE(run().plan.fifos.empty());
}

TEST_F(Shapes, ADeepSkipGoesThroughAMemoryTile) {
  skip_connection(16, 8192);
  EXPECT_EQ(run().plan.fifos.size(), 1);
}

TEST_F(Shapes, ADeeperSkipGoesThroughSeveral) {
  skip_connection(50, 8192);
  EXPECT_EQ(run().plan.fifos.size(), 3);
}

TEST_F(Shapes, APinnedDepthThatWouldDeadlockIsRefused) {
  skip_connection(8, 64, trace.add_pass_through(2));
  const Diagnostic error = refusal().diagnostic();
  EXPECT_THAT(error.message, HasSubstr("needs depth 8"));
  EXPECT_EQ(error.notes.size(), 3);
}

TEST_F(Shapes, SixteenWaysOnNpu1) {
  fan_out(16);
  EXPECT_EQ(run().cores.size(), 16);
}

TEST_F(Shapes, ThirtyTwoWaysOnNpu2) {
  fan_out(32);
  EXPECT_EQ(run({.device = "npu2"}).cores.size(), 32);
}

TEST_F(Shapes, WideFansShareChannelsWhenTheyShareTiles) {
  fan_out(64);
  EXPECT_EQ(run().cores.size(), 16);
  EXPECT_EQ(run({.columns = 1}).cores.size(), 4);
}

TEST_F(Shapes, ThreeFansInARowFitOneMemoryTile) {
  Value value = array({2, 64});
  for (int fan = 0; fan < 3; ++fan) {
    std::vector<Value> legs = trace.buffer(trace.add_split(2), {value.reshape({2, 64})});
    for (Value& leg : legs) leg = call(kernels(1)[0], {leg});
    value = through(trace.add_concat(), legs);
  }
  trace.result(value);
  EXPECT_EQ(run({.columns = 1}).plan.fifos.size(), 6);
}

TEST_F(Shapes, OneShotOperationsInALoopShareTheirStages) {
  const Value in = array({50, 2, 64});
  const Value out = array({50, 2, 64});
  const std::vector<NodeId> workers = kernels(2);
  for (int row = 0; row < 50; ++row) {
    std::vector<Value> legs =
        trace.buffer(trace.add_split(2), {through(trace.add_pass_through(), {in[row]})});
    for (int i = 0; i < 2; ++i) legs[i] = call(workers[i], {legs[i]});
    trace.write(out[row], through(trace.add_concat(), legs));
  }
  EXPECT_EQ(run().plan.fifos.size(), 3);
  EXPECT_EQ(design.mapping().tiles.back(), (Tile{0, 1}));
}

TEST_F(Shapes, WideFansBetweenKernelsBecomeTrees) {
  fan_out(12, true);
  EXPECT_EQ(run({.device = "npu2"}).cores.size(), 14);
}

TEST_F(Shapes, MoreHostStreamsThanChannelsMeetInMemoryTiles) {
  const Value in = array({64, 64});
  const Value out = array({64, 64});
  const std::vector<NodeId> workers = kernels(16);
  for (int row = 0; row < 64; ++row) trace.write(out[row], call(workers[row % 16], {in[row]}));
  EXPECT_EQ(run().cores.size(), 16);
}

TEST_F(Shapes, SharedTilesAreBalancedByDeclaredCycles) {
  Value value = array({64});
  for (const int64_t cycles : {100, 100, 100, 300, 300, 100, 200})
    value = call(kernels(1)[0], {value}, 0, cycles);
  trace.result(value);
  std::vector<size_t> sizes;
  for (const std::vector<GraphNodeId>& core : run({.columns = 1}).plan.cores) sizes.push_back(core.size());
  EXPECT_THAT(sizes, testing::ElementsAre(3, 1, 1, 2));
}

TEST_F(Shapes, KernelsOfOneTilePoolTheirBuffers) {
  const Value in = array({2, 8192});
  const std::vector<NodeId> stages = kernels(160);
  for (int row = 0; row < 2; ++row) trace.result(chain(stages, in[row]));
  EXPECT_EQ(run({.columns = 1}).cores.size(), 4);
}

TEST_F(Shapes, TwoKernelsMayBePinnedToOneTile) {
  trace.result(chain({pinned(0, 3), pinned(0, 3)}, array({64})));
  EXPECT_EQ(run().cores.size(), 1);
}

TEST_F(Shapes, OneKernelAppliedTwice) {
  const Value x = array({5, 64});
  const NodeId twice = kernels(1)[0];
  for (int row = 0; row < 5; ++row) trace.write(x[row], chain({twice, twice}, x[row]));
  run();
  EXPECT_EQ(tasks(), 2);
}

TEST_F(Shapes, ARecurrenceWaitsForEachRow) {
  const Value x = array({9, 64});
  const NodeId step = kernels(1)[0];
  for (int row = 0; row < 8; ++row) trace.write(x[row + 1], call(step, {x[row]}));
  run();
  EXPECT_EQ(tasks(), 16);
}

TEST_F(Shapes, TwoPassesThroughAHostArrayWaitOnce) {
  const std::vector<Value> x = {array({50, 64}), array({50, 64}), array({50, 64})};
  for (int pass = 0; const NodeId kernel : kernels(2)) {
    for (int row = 0; row < 50; ++row) trace.write(x[pass + 1][row], call(kernel, {x[pass][row]}));
    ++pass;
  }
  run();
  EXPECT_EQ(tasks(), 4);
}

TEST_F(Shapes, StageByStageListsNeedNoFrameBuffer) {
  const Value in = array({300, 4096});
  const Value out = array({300, 4096});
  std::vector<Value> rows;
  while (rows.size() < 300) rows.push_back(in[std::ssize(rows)]);
  for (const NodeId stage : kernels(3)) {
    for (Value& row : rows) row = call(stage, {row});
  }
  for (int row = 0; row < 300; ++row) trace.write(out[row], rows[row]);
  EXPECT_EQ(run().layout.columns, 1);
}

TEST_F(Shapes, ResultsAreUsedAndWrittenInAnyOrder) {
  const Value x = array({4, 64});
  const std::vector<NodeId> stages = kernels(2);
  std::vector<Value> rows;
  while (rows.size() < 4) rows.push_back(call(stages[0], {x[std::ssize(rows)]}));
  for (const int row : {2, 0, 3, 1})
    trace.result(through(trace.add_concat(), {call(stages[1], {rows[3 - row]}), rows[row]}));
  run();
}

TEST_F(Shapes, ATiledProductOnSixteenTilesStraightFromTheHost) {
  const Value a = array({8, 6, 256});
  const Value b = array({6, 8, 256});
  const Value c = array({8, 8, 1024});
  const Value zero = trace.constant(bytes_of_shape({1024}), std::string(1024, '\0'));
  const std::vector<NodeId> macs = kernels(16, 3);
  for (int i = 0; i < 8; ++i) {
    for (int j = 0; j < 8; ++j) {
      Value sum = zero;
      for (int k = 0; k < 6; ++k) sum = call(macs[i % 4 * 4 + j % 4], {sum, a[i][k], b[k][j]});
      trace.write(c[i][j], sum);
    }
  }
  EXPECT_EQ(run().cores.size(), 16);
  EXPECT_EQ(run({.device = "npu2"}).cores.size(), 16);
}

TEST_F(Shapes, BroadcastsAlongRowsAndColumnsAreLaidOutAsAGrid) {
  const Value a = array({4, 64});
  const Value b = array({8, 64});
  const Value c = array({4, 8, 64});
  const std::vector<NodeId> grid = kernels(32, 2);
  for (int core = 0; core < 32; ++core)
    trace.write(c[core / 8][core % 8], call(grid[core], {a[core / 8], b[core % 8]}));
  const Mapping& mapping = run({.device = "npu2"});
  for (int core = 0; core < 32; ++core)
    EXPECT_EQ(mapping.tiles[GraphNodeId(core)], (Tile{core % 8, 2 + core / 8}));
}

TEST_F(Shapes, AResultThatLingersAlsoGoesThroughAMemoryTile) {
  const Value in = array({8, 64});
  const Value out = array({2, 8, 64});
  const std::vector<NodeId> stages = kernels(2);
  const NodeId stage = trace.add_pass_through();
  std::vector<Value> rows;
  for (int row = 0; row < 8; ++row) {
    rows.push_back(call(stages[0], {in[row]}));
    trace.write(out[0][row], call(stages[1], {rows[0]}));
    trace.write(out[1][row], through(stage, {rows[row]}));
  }
  run();
}

TEST_F(Shapes, TheSameSeedGivesTheSameBytes) {
  fan_out(5);
  run({.seed = 7});
  const std::string first = write_xclbin(design.bundle);
  run({.seed = 7});
  EXPECT_EQ(write_xclbin(design.bundle), first);
}

TEST_F(Shapes, CopiesOfAComputeBoundPipelineFillTheArray) {
  const Value in = array({192, 64});
  const Value out = array({192, 64});
  std::vector<NodeId> stages(4);
  for (NodeId& stage : stages) stage = trace.add_kernel(toy_kernel(kStatelessEntry, 2));
  for (int row = 0; row < 192; ++row) {
    Value value = in[row];
    for (const NodeId stage : stages) value = call(stage, {value}, 0, 100'000);
    trace.write(out[row], value);
  }
  const auto seconds = [&](const char* device, std::optional<int> copies) {
    run({.device = device}, copies);
    return nlohmann::json::parse(report(design))["estimate"]["seconds"].get<double>();
  };
  EXPECT_GT(seconds("npu1", 1) / seconds("npu1", kBestCopies), 3);
  EXPECT_GT(seconds("npu2", 1) / seconds("npu2", kBestCopies), 6);
}

TEST_F(Shapes, ACopyDoesNotTakeAnotherKernelsName) {
  const Value x = array({4, 64});
  std::vector<NodeId> stages;
  for (const char* name : {"a", "a__1"}) {
    KernelInstance kernel = toy_kernel(kStatelessEntry, 2);
    kernel.name = name;
    stages.push_back(trace.add_kernel(kernel));
  }
  for (int row = 0; row < 4; ++row) trace.write(x[row], chain(stages, x[row]));
  run({}, 2);
  EXPECT_EQ(nlohmann::json::parse(report(design))["tiles"].size(), 4);
}

TEST_F(Shapes, AStatefulKernelStaysSingleBetweenCopies) {
  const Value x = array({32, 64});
  const std::vector<NodeId> stages = {trace.add_kernel(toy_kernel(kStatelessEntry, 2)), kernels(1)[0],
                                      trace.add_kernel(toy_kernel(kStatelessEntry, 2))};
  for (int row = 0; row < 32; ++row) trace.write(x[row], chain(stages, x[row]));
  EXPECT_EQ(run({}, 7).cores.size(), 15);
  EXPECT_THAT(report(design), HasSubstr(R"("limited_by_stateful":["k_0"])"));
}

}  // namespace
}  // namespace tilewright
