// Statics have room of their own, and the linker is told where.
#include <gtest/gtest.h>

#include "codegen/compile.h"
#include "codegen/graph_kernels.h"
#include "codegen/native/linker_script.h"
#include "graph/tracer.h"
#include "tests/graph/toy_kernel.h"

namespace tilewright {
namespace {

GeneratedDesign chain(const std::vector<KernelMemory>& needs, int64_t block) {
  Tracer trace("chain");
  Value value = trace.argument(bytes_of_shape({block}));
  for (size_t i = 0; i < needs.size(); ++i) {
    const std::vector<Argument> arguments = {value, bytes_of_shape({block})};
    value = trace.call(trace.add_kernel(toy_kernel("k", 2)), arguments)[0];
  }
  trace.result(value);
  return map_and_generate(std::make_shared<const Graph>(std::move(trace).finish()), {.columns = 1}, 1, needs);
}

// Each core's range for the linker holds its kernels' statics, and touches no other core's and no buffer.
void expect_room(const GeneratedDesign& design, const std::vector<KernelMemory>& needs) {
  const Device& device = *design.mapping().device;
  const Manifest& manifest = design.bundle.manifest;
  std::vector<Region> taken = manifest.regions;
  std::erase_if(taken, [](const Region& region) { return region.kind == RegionKind::Statics; });
  for (const std::vector<GraphNodeId>& kernels : design.mapping().plan.cores) {
    const Tile core = design.mapping().tiles[kernels[0]];
    const native::CoreMemory memory = native::core_memory(manifest, core);
    int64_t bytes = 0;
    for (const GraphNodeId kernel : kernels)
      bytes += needs[kernel.index].static_bytes + needs[kernel.index].constant_bytes;
    EXPECT_GE(memory.data_bytes, bytes);
    const auto [tile, address] =
        device.resolve_memory(device.core_windows(core), memory.data, memory.data_bytes).value();
    for (const Region& other : taken) {
      EXPECT_TRUE(other.tile != tile || other.address + other.bytes <= address ||
                  address + memory.data_bytes <= other.address)
          << other.name;
    }
    taken.push_back({"linked", RegionKind::Statics, tile, address, memory.data_bytes});
  }
}

TEST(KernelMemory, OutputsOfUnalignedStoresEndInPaddingWhereItFits) {
  const std::vector<KernelMemory> needs = {{.pads_outputs = true}};
  const GeneratedDesign padded = chain(needs, 1024);
  const CoreProgram& program = padded.bundle.programs[0];
  EXPECT_EQ(program.rings[0].slot_bytes, 1024);
  EXPECT_EQ(program.rings[1].slot_bytes, 1024 + 32);
  EXPECT_TRUE(overhang_warnings(padded.mapping(), needs).empty());
  EXPECT_EQ(overhang_warnings(chain(needs, 65536).mapping(), needs).at(0).id, "store-overhang");
}

TEST(KernelMemory, BuffersMakeWayForStatics) {
  const std::vector<KernelMemory> needs = {{.static_bytes = 40'000}};
  expect_room(chain(needs, 16384), needs);
}

TEST(KernelMemory, ATableThatTheStackLeavesNoRoomForGoesToANeighbour) {
  const std::vector<KernelMemory> needs = {{.stack_bytes = 30'720, .constant_bytes = 60'000},
                                           {.static_bytes = 100}};
  expect_room(chain(needs, 64), needs);
}

TEST(KernelMemory, KernelsShareTilesSoThatTheirStaticsFit) {
  // By their work alone, they would share in pairs.
  std::vector<KernelMemory> needs(8);
  for (int kernel = 0; kernel < 3; ++kernel) needs[kernel].static_bytes = 40'000;
  expect_room(chain(needs, 64), needs);
}

TEST(KernelMemory, InstancesOnOneCoreShareATable) {
  EXPECT_NO_THROW(chain(std::vector<KernelMemory>(12, {.constant_bytes = 40'000, .source = 0}), 64));
  EXPECT_THROW(
      chain(std::vector<KernelMemory>(12, {.static_bytes = 40'000, .source = 0, .keeps_state = true}), 64),
      MappingError);
}

}  // namespace
}  // namespace tilewright
