#include "tensor/stages/overlay.h"

#include <algorithm>
#include <memory>
#include <string>

#include "kernels/kernel.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/patterns/pattern_algebra.h"
#include "tensor/code/pass_cycles.h"

namespace tilewright::tensor {
namespace {

// Fewer elements than this do not repay a core's share of the set-up.
constexpr int64_t kElementsPerCore = 2048;
// More than any array has, and so a product, which gains more from long queues than from a large workspace.
constexpr int64_t kLargeProduct = int64_t{1} << 27;
// Of a core's memory, for its stack and its statics.
constexpr int64_t kReservedBytes = 6144;
// Two in each of a core's three queues. A large product sends so seldom that one will do there.
constexpr int kBlocksPerCore = 6;
// In a memory tile, for each stream. Host memory then works on while the cores do.
constexpr int kQueuedBlocks = 4;
// What receive and send copy at least.
constexpr int64_t kLeastCopyBytes = 256;

std::shared_ptr<const KernelType> library_kernel(const char* name) {
  KernelSource source = read_kernel_file(resource_directory() / "library" / "tensor" / name);
  source.include_directories = {resource_directory() / "library"};
  return Kernel(std::move(source)).type();
}

struct OverlayKernels {
  std::shared_ptr<const KernelType> receive = library_kernel("receive.cpp");
  std::shared_ptr<const KernelType> compute = library_kernel("compute.cpp");
  std::shared_ptr<const KernelType> send = library_kernel("send.cpp");
};

Number copied_bytes(const HostBlock& block) { return round_up(block.pattern.bytes(), kLeastCopyBytes); }

}  // namespace

OverlayShape shape_overlay(const Device& device, int width, int other_nodes, int64_t elements) {
  const int spare = std::min(2 * other_nodes, width);
  const int streams = width * device.limits(TileKind::Interface).channels - spare;
  const auto height = static_cast<int>(device.tiles(TileKind::Compute, 1).size());
  OverlayShape shape{.rows = std::clamp(streams / 2, 1, height)};
  shape.columns = std::max(std::min(width - (spare > 0 ? 1 : 0), streams - shape.rows), 1);
  while (shape.cores() > std::max<int64_t>(elements / kElementsPerCore, 1))
    --(shape.rows > shape.columns ? shape.rows : shape.columns);
  shape.block_bytes = shape.cores() == 1 && elements < kElementsPerCore ? 512
                      : elements < kLargeProduct                        ? 2048
                                                                        : 4096;
  shape.workspace_bytes = device.limits(TileKind::Compute).memory_bytes - kReservedBytes -
                          (kBlocksPerCore - (elements < kLargeProduct ? 0 : 1)) * shape.block_bytes;
  if (other_nodes == 0) shape.queue_depth = kQueuedBlocks;
  shape.keeps_rows = other_nodes == 0 && shape.cores() > 1;
  return shape;
}

Overlay::Overlay(Tracer& tracer, const OverlayShape& shape) : tracer_(tracer), shape_(shape) {
  static const OverlayKernels kernels;
  const auto add = [&](const std::shared_ptr<const KernelType>& type, std::string name, int workspace) {
    return tracer.add_kernel({.type = type,
                              .name = std::move(name),
                              .size_parameters = {"at", "bytes", "entry", "edges"},
                              .in_place = {workspace},
                              .is_generated = true});
  };
  const Value zeros = tracer.constant({{shape.workspace_bytes}}, std::string(shape.workspace_bytes, '\0'));
  for (int core = 0; core < shape.cores(); ++core) {
    const std::string place = format("{}_{}", core / shape.columns, core % shape.columns);
    cores_.push_back(
        {{add(kernels.receive, "from_column_" + place, 1), add(kernels.receive, "from_row_" + place, 1)},
         add(kernels.compute, "operators_" + place, 0),
         add(kernels.send, "to_host_" + place, 0),
         zeros});
  }
  for (int stream = 0; stream < shape.columns + shape.rows; ++stream) {
    if (stream >= shape.columns && shape.keeps_rows) {
      row_stores_.emplace_back(tracer, shape.block_bytes);
    } else {
      streams_[stream >= shape.columns].push_back(tracer.add_pass_through(shape.queue_depth));
    }
  }
}

// Every row gets its first batch before any gets its second.
void Overlay::begin_rows(Line line) {
  for (RowStore& store : row_stores_) {
    store.plan();
    store.fill(line);
  }
  for (RowStore& store : row_stores_) store.fill(line);
}

std::vector<Value> Overlay::fire(Core& core, NodeId node, const std::vector<Argument>& arguments, Line line) {
  const bool is_first = !tracer_.index_of(node);
  std::vector<Value> results = tracer_.call(node, arguments, 0, line);
  // The first that a core hears of is a program, along its column.
  if (is_first && node.index != core.receivers[0].index) tracer_.share_core(node, core.receivers[0]);
  core.workspace = std::move(results[0]);
  return results;
}

void Overlay::deliver(bool by_rows, int stream, const HostBlock& block, std::span<const int> takers, int at,
                      Line line) {
  const auto broadcast = [&](const Value& arrived) {
    for (int index = 0; index < shape_.cores(); ++index) {
      if (shape_.stream_of(index, by_rows) != stream) continue;
      Core& core = cores_[index];
      const Number bytes = std::ranges::count(takers, index) > 0 ? copied_bytes(block) : int64_t{0};
      fire(core, core.receivers[by_rows], {arrived, core.workspace, int64_t{at}, bytes}, line);
    }
  };
  if (by_rows && shape_.keeps_rows) return row_stores_[stream].send_next(broadcast, line);
  const Value view = tracer_.block(*block.buffer, block.pattern, shape_.block_bytes, block.shift);
  broadcast(tracer_.buffer(streams_[by_rows][stream], {view}, line)[0]);
}

void Overlay::compute(int core, int entry, int32_t edges, Line line) {
  fire(cores_[core], cores_[core].compute, {cores_[core].workspace, int64_t{entry}, int64_t{edges}}, line);
}

void Overlay::require(uint64_t opcodes) {
  opcodes_ |= opcodes;
  const std::string prefix = format("#define TWLIB_OPCODES {}ULL\n", opcodes_);
  const int64_t code_bytes = code_bytes_of(opcodes_);
  for (const Core& core : cores_) tracer_.trim_for_chip(core.compute, prefix, code_bytes);
}

// All cores send, so that those that share a channel to the host can take it in a fixed order.
void Overlay::collect(std::span<const HostBlock> blocks, int at, Line line) {
  for (int index = 0; index < shape_.cores(); ++index) {
    Core& core = cores_[index];
    HostBlock block = blocks[index];
    const Number bytes = block.buffer != nullptr ? copied_bytes(block) : int64_t{0};
    if (block.buffer == nullptr) {
      if (!discarded_) discarded_ = tracer_.workspace({{shape_.cores() * shape_.block_bytes}});
      block = {&*discarded_, run_of(shape_.block_bytes, index * shape_.block_bytes)};
    }
    const Value sent =
        fire(core, core.send, {core.workspace, ArrayType{{shape_.block_bytes}}, int64_t{at}, bytes}, line)[1];
    tracer_.write(tracer_.block(*block.buffer, block.pattern, shape_.block_bytes, block.shift), sent, line);
  }
}

}  // namespace tilewright::tensor
