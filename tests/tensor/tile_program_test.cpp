#include <gtest/gtest.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "codegen/graph_kernels.h"
#include "runtime/counting/sampling.h"
#include "support/random.h"
#include "tensor/code/pass_cycles.h"
#include "tensor/code/tile_program.h"
#include "tensor/operators/elementwise.h"
#include "tensor/tensor_tracer.h"

namespace tilewright::tensor {
namespace {

using namespace twlib::tensor;

// Follows the passes that only move bytes, on a workspace in which each element holds its own position.
std::vector<int> moved(const std::string& program, std::vector<int> bytes) {
  for (size_t at = 0;; at += sizeof(Instruction)) {
    Instruction step;
    std::memcpy(&step, &program[at], sizeof step);
    if (step.opcode == Opcode::End) return bytes;
    const std::vector<int> before = bytes;
    const auto source = [&](int entry, int byte) {
      return before.at((step.a + static_cast<uint8_t>(program[step.value + entry])) * kVectorBytes + byte);
    };
    for (int i = 0; i < step.count; ++i) {
      for (int byte = 0; step.opcode == Opcode::Move && byte < kVectorBytes; ++byte)
        bytes.at((step.to + i) * kVectorBytes + byte) = source(i, byte);
      for (int byte = 0; step.opcode != Opcode::Move && byte < 2 * kVectorBytes; ++byte) {
        const int chunk = step.mode, half = byte / kVectorBytes, within = byte % kVectorBytes;
        const int from = step.opcode == Opcode::Zip
                             ? byte / chunk % 2 * kVectorBytes + byte / chunk / 2 * chunk + byte % chunk
                             : (within / chunk * 2 + half) * chunk + byte % chunk;
        bytes.at((step.to + i + (i & -step.b.at) + half * step.b.at) * kVectorBytes + within) =
            source(2 * i + from / kVectorBytes, from % kVectorBytes);
      }
    }
  }
}

TEST(TileProgram, RearrangesAnyLabelsIntoAnyOthers) {
  constexpr int kWorkspace = 56 << 10;
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const auto some_labels = [&] {
      Labels labels = labels_along(0, 1 << 10);
      random.shuffle(labels);
      labels.resize(random.below(11));
      return labels;
    };
    const int cell = 1 << random.below(3);
    const Labels from = some_labels(), to = some_labels();
    TileProgram program(kWorkspace);
    const TileArray source = program.allocate(from, cell);
    const TileArray result = program.rearranged(source, to);
    program.end_section();

    std::vector<int> bytes(kWorkspace, -1);
    std::iota(bytes.begin() + source.at() * kVectorBytes,
              bytes.begin() + source.at() * kVectorBytes + source.bytes(), 0);
    bytes = moved(program.finish(), std::move(bytes));
    for (int position = 0; position < 1 << to.size(); ++position) {
      int wanted = 0;
      for (size_t bit = 0; bit < to.size(); ++bit) {
        if (const auto found = std::ranges::find(from, to[bit]); found != from.end())
          wanted |= (position >> bit & 1) << (found - from.begin());
      }
      ASSERT_EQ(bytes[result.at() * kVectorBytes + position * cell], wanted * cell) << "round " << round;
    }
  }
}

TEST(TileProgram, GivesRoomBackAndSaysWhenItIsFull) {
  TileProgram program(kProgramBytes + kMaxArrayBytes);
  const Labels largest = labels_along(0, kMaxArrayBytes / 4);
  const TileArray sum = program.binary(Opcode::Add, program.splat(1, largest), literal(2));
  EXPECT_THROW(program.allocate({}), WorkspaceFull);
  EXPECT_EQ(sum.at(), kProgramBytes / kVectorBytes);
}

// Tiles are chosen by this table, and estimates come from the counts.
TEST(PassCycles, AgreeWithCountingTheKernel) {
  Tracer tracer("any");
  TensorTracer tensors(tracer, {&Device::named("npu1")});
  const Value x = tracer.argument(ArrayType::of(ElementType::Int32, {4}));
  tensors.store(tracer.result_buffer(x.type()), elementwise("add", tensors.read(x), tensors.read(x)));
  const Graph graph = std::move(tracer).finish();
  const GraphKernels kernels = build_graph_kernels(graph, Device::named("npu1"));
  const auto compute =
      std::ranges::find(kernels.sources, "compute", &KernelSource::entry) - kernels.sources.begin();

  std::vector<std::array<Instruction, 2>> programs;
  for (int opcode = 1; opcode <= static_cast<int>(Opcode::ProductOfBfloats); ++opcode) {
    Instruction step{static_cast<Opcode>(opcode), 1, 64, 64, 320, {1}, {}, 64 * kLanes};
    if (step.opcode == Opcode::Scalar) step.b = {kImmediate}, step.mode = kFloorDivide;
    if (step.opcode >= Opcode::ProductOfBytes) step = {step.opcode, 0, 4, 64, 320, {576}, {4}, 8};
    programs.push_back({step});
  }
  std::vector<FiringSample> samples;
  samples.reserve(programs.size());
  for (const auto& program : programs)
    samples.push_back({0,
                       {{.bytes = 56 << 10, .is_buffer = true}, {}, {}},
                       {reinterpret_cast<const char*>(program.data()), sizeof program}});
  const auto counts = count_samples({&kernels.built.at(compute).tree, 1}, 20, samples);
  for (size_t i = 0; i < programs.size(); ++i) {
    const double ratio =
        static_cast<double>(cycles_of(programs[i][0])) / static_cast<double>(counts[i].value().cycles);
    EXPECT_TRUE(ratio > 0.6 && ratio < 1.6) << "opcode " << i + 1 << " is at " << ratio << " of its count";
  }
}

}  // namespace

}  // namespace tilewright::tensor
