// In: the calls and assignments of a Python callgraph. Out: a Graph, through a Tracer.
//
// This is the path that every traced call takes, so it enters Python only to plan a call unlike any before.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/tracer.h"
#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy.h"
#include "python/bindings/tracing/symbol.h"
#include "tensor/tensor_tracer.h"

namespace tilewright::python {

struct TracedGraph {
  std::shared_ptr<const Graph> graph;
  // The indices that the callgraph applied to each operand, if the trace logged them. Each step has a record:
  // for each operand, a trail's length and then the trail.
  std::optional<std::vector<Term>> trails;
};

class ProxyTracer : public std::enable_shared_from_this<ProxyTracer> {
 public:
  // `planner(kernel, args, kwargs)` returns a CallPlan's fields, in order, as a tuple. Only the hand-off
  // shows the index trails, so a trace that will have none need not log them.
  // With `expects_operators`, what either they or the DMAs could do is left to them from the start.
  ProxyTracer(std::string application, py::object planner, bool logs_trails, tensor::TensorTarget target,
              bool expects_operators);

  Proxy argument(const py::array& array, std::string label);
  Proxy scratch(const py::array& zeros);
  Symbol variable(std::string name, int64_t value, int64_t maximum);
  // Refuses a symbol of another trace.
  const Formula& own(const Symbol& symbol);
  // Refuses once the trace has ended.
  Tracer& tracer() { return live().tracer; }

  int add_kernel(KernelInstance instance);
  void pin(int node, std::optional<std::pair<int, int>> tile) { tracer().pin({node}, tile); }
  int add_buffer(NodeKind kind, int pieces, std::optional<int> depth);

  py::object call(const py::object& kernel, const py::tuple& args, const py::dict& kwargs);
  py::list buffer(int node, const py::sequence& inputs);
  Value pad(const Proxy& value, std::span<const PadWidth> widths, PadMode mode, const py::array& fill);
  void write(const Proxy& destination, py::handle value);
  // Sends `value` to a new host buffer.
  Proxy output(py::handle value);
  // The view of a host buffer in which the caller finds a value that the callgraph has returned.
  Proxy returned(const Proxy& value);

  // Operators. These are in proxy_operators.cpp.

  // Of a proxy or an array.
  tensor::Tensor tensor(py::handle operand) { return tensor_at(operand, line()); }
  // Ends an operator.
  Proxy computed(const tensor::Tensor& result, std::string name);
  tensor::Tensor taken(const tensor::Tensor& table, int axis, py::handle indices);
  // Whether a copy or a padding of it is left to them.
  bool copies_by_operator(const Proxy& value);
  // A copy of the value as it is now, which the caller finds after the call.
  Proxy stored_output(py::handle value);
  int64_t begin_loop(const Symbol& count);

  int64_t writes_to(int host_buffer) const {
    return writes_.contains(host_buffer) ? writes_.at(host_buffer) : 0;
  }
  int64_t firings(int node) { return tracer().graph().nodes.at(tracer().index_of({node}).value()).firings; }
  std::optional<int> index_of(int node) {
    const std::optional<GraphNodeId> id = tracer().index_of({node});
    return id ? std::optional(id->index) : std::nullopt;
  }
  TracedGraph finish();
  // Releases every Python object. A proxy that outlives the trace would otherwise keep them in a cycle that
  // Python's collector cannot see.
  void close();

 private:
  // How to trace all the calls of one kernel whose arguments have the same kinds, shapes and dtypes.
  struct CallPlan {
    int node = 0;
    std::vector<int> slots;          // as bind_call gives them
    std::vector<py::array> outputs;  // stand-ins, in the order of the parameters; updated ones too
    int64_t cycles = 0;
    bool depends_on_scalars = false;
    std::vector<ArrayType> output_types;  // of those that take no argument
    // Where a model reads an output's bytes as a type of its own: the kernel gives `output_types`, which the
    // callgraph sees as these.
    std::vector<std::optional<ArrayType>> output_views;
  };

  struct ProxyNode {
    std::shared_ptr<const KernelType> type;  // of a kernel
    std::string name;
    std::vector<int> in_place;
    std::optional<py::array> data;  // of a memory-tile node, from its first call of the latest size
  };

  // All that lasts only as long as the trace.
  struct OpenTrace {
    Tracer tracer;
    py::object planner;
    std::vector<ProxyNode> nodes;
    std::vector<py::array> arguments;
    std::optional<LoopFolder> trails;
    std::optional<Line> latest_line;
    std::unique_ptr<tensor::TensorTracer> tensors;
    bool expects_operators = false;
    int64_t logged_steps = 0;
    std::unordered_map<std::string, std::shared_ptr<const CallPlan>> plans;
    // Keyed by the addresses of Python objects, which `kept` holds so that no address is reused.
    std::unordered_map<const void*, bool> is_internal_code;
    std::unordered_map<const void*, std::unordered_map<int, int>> lines;
    std::unordered_map<const void*, py::object> kept;
  };

  OpenTrace& live();
  void keep(py::handle object);
  Line line();
  std::shared_ptr<const CallPlan> make_plan(const py::object& kernel, const py::tuple& args,
                                            const py::dict& kwargs);
  std::string key_of(py::handle kernel, std::span<const PythonArgument> arguments);
  std::shared_ptr<const CallPlan> plan_for(const py::object& kernel, const py::tuple& args,
                                           const py::dict& kwargs, std::span<const PythonArgument> arguments);
  void require_untraced(py::handle object, const std::string& use);
  Value constant(const py::array& array);
  Value constant(const Parameter& parameter, const PythonArgument& argument, std::string_view owner);
  Proxy held_value(py::handle object);
  bool is_scratch(const Value& value);
  // As a step can take it.
  Value value_of(const Proxy& proxy);
  tensor::Tensor tensor_at(py::handle operand, Line where);
  bool uses_operators();
  // False if it is a write for the DMAs alone.
  bool store(const Proxy& destination, py::handle value);
  Proxy output_by_operators(py::handle value, Line where);
  // Gives the steps of operators their empty trails.
  void log_trails_until(int64_t step);
  Proxy output_at(const Proxy& value, Line where);
  void log_trails(std::span<const Proxy* const> operands);

  std::optional<OpenTrace> live_;
  std::map<int, int64_t> writes_;  // by host buffer
};

}  // namespace tilewright::python
