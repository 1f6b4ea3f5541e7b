// What an application computes: its nodes, its host buffers, and every step of its callgraph in order.
// A Tracer makes one; nothing in it depends on a device.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/kernel_type.h"
#include "graph/value.h"
#include "support/id.h"
#include "support/patterns/formula.h"
#include "support/patterns/loop_folder.h"
#include "support/patterns/strided_copy.h"
#include "support/shared_bytes.h"

namespace tilewright {

// Graphs past these limits are refused.
inline constexpr int64_t kMaxSteps = 20'000'000;
inline constexpr int kMaxNodes = 10'000;
inline constexpr int kMaxHostBuffers = 10'000;

using GraphNodeId = Id<struct Node>;
using HostBufferId = Id<struct HostBuffer>;
using FormId = Id<struct StepForm>;
using ConstantId = Id<struct ConstantTag>;
using LineId = Id<SourceLocation>;

enum class BufferRole {
  Argument,
  Result,   // that the callgraph returns
  Scratch,  // zeros at the start of each call, and of no use after it
  Carried,  // from one configuration to the next, in memory that the runner keeps
  Filled,   // by the runner, with constants or with views of other buffers
};

// An array whose views are moved by address. Where a scratch array lives is the mapper's choice.
struct HostBuffer {
  std::string name;   // "itbuffer_0"
  std::string label;  // the callgraph's own name for it; empty for a returned value
  ArrayType type;
  BufferRole role = BufferRole::Argument;
  int64_t bytes_read = 0;  // one past the last byte read; 0 if none is
  int64_t bytes_written = 0;
  int position = 0;  // among the arguments, or among the returned values; -1 for the only returned value

  bool is_index = false;      // elements of it give offsets at run time
  int64_t carried_at = 0;     // where a carried buffer lies in the memory that they all share
  bool is_workspace = false;  // scratch that need not start as zeros
  bool is_resident =
      false;  // a workspace that has a store of its own, and is filled in batches of adjacent steps

  bool is_callers() const { return role == BufferRole::Argument || role == BufferRole::Result; }
  // For messages: the label, or else "argument 2", "result" or "result_1".
  std::string shown_name() const;
};

// One kernel object of the user's. However often it is called, it is one node on one tile.
struct KernelInstance {
  std::shared_ptr<const KernelType> type;
  std::string name;                         // "<entry>_<n>" if empty; renamed on a clash
  std::optional<std::pair<int, int>> tile;  // a pin: column and row
  std::optional<int64_t> stack_bytes;
  bool stateless = false;
  bool overwrites = false;  // a promise that every firing writes every output byte, so none is cleared
  // The scalar parameters that describe the buffers, and so must keep their traced values at run time.
  std::vector<std::string> size_parameters;
  std::vector<int> in_place;  // the parameters that are both an input and an output
  bool is_generated = false;  // by the compiler of operators, and so trusted
  // Of such a kernel: text that goes before its source for the chip, and about how much code it then has.
  std::string chip_prefix;
  int64_t chip_code_bytes = 0;
};

struct NodePort {
  std::string name;
  ArrayType type;      // at the first call
  int parameter = -1;  // of a kernel
};

struct ScalarPort {
  int parameter = 0;
  uint64_t first_bits = 0;  // as encode_scalar gives them
  bool varies = false;      // from call to call; if not, it is a run-time parameter
};

enum class NodeKind {
  Kernel,
  PassThrough,
  Split,
  Concat,
  Pad,   // lays its inputs into zeros
  Copy,  // does the same on a core, or into its first input. Only the mapper makes these.
};

struct Node {
  NodeKind kind = NodeKind::Kernel;
  std::string name;
  LineId line;  // of its first call
  std::vector<NodePort> inputs;
  std::vector<NodePort> outputs;
  int64_t firings = 0;

  KernelInstance kernel;
  std::vector<ScalarPort> scalars;
  std::optional<int> depth;  // that the user pinned on a memory-tile node
  GraphNodeId copy_of;       // the node whose firings it shares, in a replicated graph
  GraphNodeId cascade_to;    // the kernel that takes what it puts on the cascade
  GraphNodeId beside;        // of a Copy: the node whose core it runs on, if not one of its own
};

// What a step reads or writes, but for its position: a host view's offset, the firing that gave a result,
// or an index into Graph::constants.
struct Operand {
  Origin origin = Origin::Host;
  int source = 0;  // the host buffer, or the result's node
  int port = 0;
  ArrayType type;
  AccessPattern pattern;  // of a host view, from offset 0; of anything else, within it
  FormulaId shift;        // bytes that are added to its offset at run time

  GraphNodeId node() const { return GraphNodeId(source); }      // of a result
  HostBufferId buffer() const { return HostBufferId(source); }  // of a host view
  auto operator<=>(const Operand&) const = default;
};

// What steps have in common when only their numbers differ.
struct StepForm {
  GraphNodeId node;  // none for a write to the host
  LineId line;
  std::vector<Operand> operands;  // one for each input; of a host write, the value and then its destination
  int64_t cycles = 0;             // as declared; 0 if not

  std::vector<ArrayType> results;  // one for each output
  // Of a Pad: where each operand goes in the result. Of another memory-tile node: the view in which each
  // result leaves; if there are none, each leaves as it is.
  std::vector<AccessPattern> layouts;
  std::vector<StridedCopy> copies;    // of a Copy: from each operand to the result; nothing, if its run is 0
  std::vector<int> run_time_scalars;  // those whose values name formulas
  bool is_guarded = false;            // it lies in a loop whose count is known only at run time

  bool is_host_write() const { return !node; }
  auto operator<=>(const StepForm&) const = default;
};

struct Step {
  int64_t time;  // steps before this one
  FormId form_id;
  const StepForm& form;
  std::span<const int64_t> positions;  // one for each operand
  std::span<const int64_t> scalars;    // bits, one for each of the node's scalars
  GuardId guard;
};

// A line that stands for a part of the work of some operators. The steps at it run `program`.
struct OperatorLine {
  LineId line;
  std::string name;  // "matmul+add"
  ConstantId program;
};

using CoreKey = std::pair<GraphNodeId, std::optional<std::pair<int, int>>>;

struct Graph {
  std::string name;
  IdVector<HostBufferId, HostBuffer> buffers;  // arguments in order, used or not, then the others
  // The buffers that a call takes: those read, by first read; then those written; returned values last.
  std::vector<HostBufferId> call_order;
  IdVector<GraphNodeId, Node> nodes;  // in the order of their first calls, and then any copies
  IdVector<ConstantId, SharedBytes> constants;
  RunTimeTable run_time;
  IdVector<LineId, SourceLocation> lines;
  std::vector<OperatorLine> operators;  // by line
  IdVector<FormId, StepForm> forms;
  std::vector<Term> steps;  // a symbol is a form; the values are the positions, the scalars and any guard
  int64_t step_count = 0;
  std::vector<Diagnostic> warnings;

  // False for no node too.
  bool is_kernel(GraphNodeId node) const { return node && nodes[node].kind == NodeKind::Kernel; }
  bool runs_on_core(GraphNodeId node) const {
    return is_kernel(node) || (node && nodes[node].kind == NodeKind::Copy);
  }
  std::optional<std::pair<int, int>> pin_of(GraphNodeId node) const {
    return nodes[nodes[node].beside ? nodes[node].beside : node].kernel.tile;
  }
  // Equal for nodes that are bound to share a core: pinned to one tile, or one beside the other.
  CoreKey core_key(GraphNodeId node) const {
    return {pin_of(node) ? GraphNodeId() : nodes[node].beside ? nodes[node].beside : node, pin_of(node)};
  }
  // Null for a line of any other kind.
  const OperatorLine* operator_at(LineId line) const;
  // The output that a node makes in the buffer of an input, if any.
  std::optional<int> output_in_place(GraphNodeId node, int input) const;
  GraphNodeId original_of(GraphNodeId node) const { return nodes[node].copy_of ? nodes[node].copy_of : node; }
  void for_each_step(const std::function<void(const Step&)>& visit) const;
};

// Throws GraphError unless the array can run the graph: it does something, and every result goes somewhere.
// A graph that fails can still be mapped, to be described.
void check_complete(const Graph& graph);

}  // namespace tilewright
