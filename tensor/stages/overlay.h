// The cores and streams that all of a callgraph's operators share. In: blocks to move, and programs to run.
// Out: the steps that do so, through the tracer.
//
// The cores form a grid. Each row and each column has a stream from the host, which all of its cores see;
// each keeps the blocks that are meant for it. All blocks have one size.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "device/device.h"
#include "graph/tracer.h"
#include "tensor/stages/row_store.h"

namespace tilewright::tensor {

struct OverlayShape {
  int rows = 1;
  int columns = 1;
  int64_t block_bytes = 0;
  int64_t workspace_bytes = 0;
  std::optional<int> queue_depth;  // in a memory tile; the mapper cannot merge queues whose depths are pinned
  bool keeps_rows = false;         // their streams come from a RowStore, and not straight from the host

  int cores() const { return rows * columns; }
  int stream_of(int core, bool by_rows) const { return by_rows ? core / columns : core % columns; }
};

// As large as `elements` of work can use, within `width` columns, beside `other_nodes` of the user's own.
OverlayShape shape_overlay(const Device& device, int width, int other_nodes, int64_t elements);

class Overlay {
 public:
  Overlay(Tracer& tracer, const OverlayShape& shape);

  const OverlayShape& shape() const { return shape_; }

  // Where it keeps rows, a stage first names each block that it will deliver along them, and then begins.
  void expect(int row, const HostBlock& block) { row_stores_[row].expect(block); }
  void begin_rows(Line line);
  // Sends a block along one stream. Those of its cores that are in `takers` keep it, `at` in their
  // workspaces.
  void deliver(bool by_rows, int stream, const HostBlock& block, std::span<const int> takers, int at,
               Line line);
  void compute(int core, int entry, int32_t edges, Line line);
  // From `at` in each workspace. `blocks` has one for each core, without a buffer for those that have
  // nothing.
  void collect(std::span<const HostBlock> blocks, int at, Line line);

  // After a stage: the kernel must have these opcodes, a bit for each.
  void require(uint64_t opcodes);

 private:
  struct Core {
    NodeId receivers[2];  // by columns, and by rows
    NodeId compute;
    NodeId send;
    Value workspace;
  };

  std::vector<Value> fire(Core& core, NodeId node, const std::vector<Argument>& arguments, Line line);

  Tracer& tracer_;
  OverlayShape shape_;
  std::vector<NodeId> streams_[2];
  std::vector<RowStore> row_stores_;
  std::vector<Core> cores_;
  uint64_t opcodes_ = 0;
  std::optional<Value> discarded_;  // a block for each core
};

}  // namespace tilewright::tensor
