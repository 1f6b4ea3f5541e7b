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
#include "python/bindings/proxy.h"

namespace tilewright::python {

// A graph, and the indices behind each operand of each step, which only the hand-off shows.
struct Recording {
  std::shared_ptr<const Graph> graph;
  std::vector<Term> trails;  // a record for each step: for each operand, a trail's length and then the trail
};

class Recorder : public std::enable_shared_from_this<Recorder> {
 public:
  // `planner(kernel, args, kwargs)` returns a Plan's fields, in order, as a tuple.
  Recorder(std::string application, py::object planner);

  Proxy argument(const py::array& array, std::string label);
  int add_kernel(KernelInstance instance);
  void pin(int node, std::optional<std::pair<int, int>> tile) { tracer().pin({node}, tile); }
  int add_buffer(NodeKind kind, int pieces, std::optional<int> depth);

  py::object call(const py::object& kernel, const py::tuple& args, const py::dict& kwargs);
  py::list buffer(int node, const py::sequence& inputs);
  void write(const Proxy& destination, py::handle value);
  // Sends `value` to a new host buffer.
  Proxy output(py::handle value);
  // The view of a host buffer in which the caller finds a value that the callgraph has returned.
  Proxy returned(const Proxy& value);

  int64_t writes_to(int host_buffer) const { return writes_.at(host_buffer); }
  int64_t firings(int node) { return tracer().graph().nodes.at(index_of(node).value()).firings; }
  std::optional<int> index_of(int node) { return tracer().index_of({node}); }
  Recording finish();
  // Lets go of every Python object, as the collector cannot see through a proxy that someone has kept.
  void close();

 private:
  // How to trace all the calls of one kernel whose arguments have the same kinds, shapes and dtypes.
  struct Plan {
    int node = 0;
    std::vector<int> slots;          // as bind_call gives them
    std::vector<py::array> outputs;  // stand-ins, in the order of the parameters
    int64_t cycles = 0;
    bool depends_on_scalars = false;
    std::vector<ArrayType> output_types;
    // Where a model reads an output's bytes as a type of its own: the kernel gives `output_types`, which the
    // callgraph sees as these.
    std::vector<std::optional<ArrayType>> output_views;
  };

  struct Declared {
    std::shared_ptr<const KernelType> type;  // of a kernel
    std::string name;
    std::optional<py::array> data;  // of a memory-tile node, from its first call
  };

  // All that lasts only as long as the trace.
  struct Live {
    Tracer tracer;
    py::object planner;
    std::vector<Declared> nodes;
    std::vector<py::array> arguments;
    LoopFolder trails;
    std::optional<Line> latest_line;
    std::unordered_map<std::string, std::shared_ptr<const Plan>> plans;
    // Caches by address. `kept` stops an address from being used again.
    std::unordered_map<const void*, bool> machinery;
    std::unordered_map<const void*, std::unordered_map<int, int>> lines;
    std::unordered_map<const void*, py::object> kept;
  };

  Live& live();
  Tracer& tracer() { return live().tracer; }
  void keep(py::handle object);
  Line line();
  std::shared_ptr<const Plan> make_plan(const py::object& kernel, const py::tuple& args,
                                        const py::dict& kwargs);
  std::string key_of(py::handle kernel, std::span<const Given> arguments);
  std::shared_ptr<const Plan> plan_for(const py::object& kernel, const py::tuple& args,
                                       const py::dict& kwargs, std::span<const Given> arguments);
  Value constant(const Parameter& parameter, const Given& argument, std::string_view owner);
  Proxy output_at(const Proxy& value, Line where);
  void log_trails(std::span<const Proxy* const> operands);

  std::optional<Live> live_;
  std::vector<int64_t> writes_;  // for each host buffer
};

}  // namespace tilewright::python
