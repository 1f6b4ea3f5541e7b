// In: a callgraph's operations, as it runs. Out: a Graph.
//
//   Tracer trace("invert");
//   Value in = trace.argument(image, "in"), out = trace.argument(image, "out");
//   auto invert = trace.add_kernel({.type = kernel.type()});
//   for (int r = 0; r < 720; ++r) trace.write(out[r], trace.call(invert, {in[r], row, 5120})[0]);
//   Graph graph = std::move(trace).finish();
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/rules/padding.h"
#include "graph/run_time_builder.h"

namespace tilewright {

// A node that has been declared. It joins the graph at its first call.
struct NodeId {
  int index = 0;
};

// Where an operation was written. A C++ caller's own line is the default; a front end passes what it got
// from Tracer::intern, which is quicker in a loop.
struct Line {
  Line(std::source_location place = std::source_location::current()) : place(place) {}
  explicit Line(LineId id) : id(id) {}

  std::source_location place;
  LineId id;
};

// Each operation throws GraphError, at its line, if it is wrong, and then records nothing.
class Tracer {
 public:
  explicit Tracer(std::string application);
  Tracer(Tracer&&) noexcept;
  ~Tracer();

  Line intern(const SourceLocation& where);

  // A host buffer, C-contiguous.
  Value argument(ArrayType type, std::string label = "");
  // An array that is stored in the bundle.
  Value constant(ArrayType type, SharedBytes bytes);

  // An array of zeros that the application owns, anew in each call.
  Value scratch(ArrayType type, Line line = {});

  NodeId add_kernel(KernelInstance kernel);
  NodeId add_pass_through(std::optional<int> depth = {});
  NodeId add_split(int pieces, std::optional<int> depth = {});
  NodeId add_concat(std::optional<int> depth = {});
  // Replaces the KernelInstance::tile of a kernel that has been called.
  void pin(NodeId kernel, std::optional<std::pair<int, int>> tile);

  // The second takes what the first puts on the cascade. Both have been called.
  void cascade(NodeId from, NodeId to);

  // Fires a kernel with one argument for each parameter, and returns its outputs.
  std::vector<Value> call(NodeId kernel, const std::vector<Argument>& arguments, int64_t cycles = 0,
                          Line line = {});
  // Fires a memory-tile node, and returns its outputs.
  std::vector<Value> buffer(NodeId node, const std::vector<Value>& inputs, Line line = {});

  // As NumPy's pad. `fill`, of one element, is for PadMode::Constant, which otherwise pads with zeros.
  Value pad(const Value& value, std::span<const PadWidth> widths, PadMode mode,
            const std::optional<Value>& fill = {}, Line line = {});
  // destination[...] = value. The two need the same number of bytes, and dtypes that agree on them.
  void write(const Value& destination, const Value& value, Line line = {});
  // Sends `value` to a new host buffer of its own type, and returns that.
  Value result(const Value& value, Line line = {});

  // For a compiler of operators (tensor/).

  // Scratch that holds anything until it is written.
  Value workspace(ArrayType type);
  // The same in a memory tile. See HostBuffer::is_resident.
  Value resident_workspace(ArrayType type);
  // Undoes one call of constant(), whose value no step has taken. The bytes go, unless another call gave the
  // same.
  void withdraw(const Value& constant);
  // A new host buffer, for a value that the callgraph returns.
  Value result_buffer(ArrayType type);
  // An array that is nowhere yet. No step takes its views until they have been rebased on a whole buffer, as
  // the copy() that was taken of that once it had been filled.
  Value placeholder(ArrayType type) const;
  Value rebased(Value view, const Value& buffer) const;
  // `bytes` that start with `pattern` of the buffer or constant that `value` is a view of. The rest is
  // filler. It may take the whole of the buffer's last word.
  Value block(const Value& value, AccessPattern pattern, int64_t bytes, const Formula& shift) const;
  // Both kernels have been called.
  void share_core(NodeId kernel, NodeId owner);
  // Sets those members of a kernel, if it has been called.
  void trim_for_chip(NodeId kernel, std::string chip_prefix, int64_t chip_code_bytes);
  // A new line, at the same place in the callgraph. `program` is a constant.
  Line operator_line(Line line, std::string name, const Value& program);
  // They throw as a step that read the value, or wrote to it, would.
  void check_readable(const Value& value) const;
  void check_writable(const Value& value) const;

  // Variables, and loops whose counts depend on them.
  RunTimeBuilder& run_time();
  // What one element of an argument will hold when a call begins.
  Formula element(const Value& value);
  // value[first : first + count] along an axis. Without `count`, value[first], but the axis stays.
  Value at(const Value& value, size_t axis, const Formula& first, std::optional<int64_t> count = {});

  // The graph so far, but for `steps` and `call_order`.
  const Graph& graph() const;
  // The node's index in the graph, once it has been called.
  std::optional<GraphNodeId> index_of(NodeId node) const;
  Graph finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilewright
