#include "tests/codegen/reference_run.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>

#include "runtime/own_memories.h"
#include "simulator/simulator.h"
#include "support/digest.h"
#include "support/random.h"
#include "tests/graph/toy_kernel.h"
#include "tests/placer/expect_sound.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

using Buffers = IdVector<HostBufferId, std::string>;

// `state` already ends with the inputs and scalars.
std::string next_output(std::string& state, int64_t bytes) {
  state = digest(state).hex();
  Random random(std::stoull(state.substr(0, 16), nullptr, 16));
  std::string output;
  while (std::ssize(output) < bytes) output += std::to_string(random.next());
  return output.substr(0, bytes);
}

void interpret(const Graph& graph, Buffers& buffers, std::map<std::string, std::string>& states) {
  std::map<std::pair<GraphNodeId, int>, std::vector<std::string>> results;
  graph.for_each_step([&](const Step& step) {
    const auto read = [&](size_t index) {
      const Operand& operand = step.form.operands[index];
      const int64_t position = step.positions[index];
      const bool is_host = operand.origin == Origin::Host;
      const std::string_view whole = is_host ? buffers[operand.buffer()]
                                     : operand.origin == Origin::Constant
                                         ? graph.constants[ConstantId(position)].view()
                                         : results[{operand.node(), operand.port}][position];
      std::string bytes;
      operand.pattern.for_each_run(
          [&](int64_t run) { bytes.append(whole, run + (is_host ? position : 0), operand.pattern.run); });
      return bytes;
    };
    if (step.form.is_host_write()) {
      const Operand& view = step.form.operands[1];
      const std::string value = read(0);
      int64_t done = 0;
      view.pattern.for_each_run([&](int64_t run) {
        buffers[view.buffer()].replace(step.positions[1] + run, view.pattern.run, value, done,
                                       view.pattern.run);
        done += view.pattern.run;
      });
      return;
    }

    const Node& node = graph.nodes[step.form.node];
    std::string inputs;
    for (size_t index = 0; index < node.inputs.size(); ++index) inputs += read(index);
    for (const int64_t scalar : step.scalars)
      inputs.append(reinterpret_cast<const char*>(&scalar), sizeof(int32_t));
    if (node.kernel.stateless) states[node.name].clear();
    if (node.kind == NodeKind::Kernel) states[node.name] += inputs;
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      const int64_t bytes = node.outputs[port].type.bytes();
      results[{step.form.node, port}].push_back(node.kind == NodeKind::Kernel
                                                    ? next_output(states[node.name], bytes)
                                                    : inputs.substr(port * bytes, bytes));
    }
  });
}

using KernelStates = std::map<std::string, std::string>;

class ToyKernels : public FiringObserver {
 public:
  ToyKernels(const Manifest& manifest, KernelStates& states) : manifest_(manifest), states_(states) {}

  void before(const Firing& firing) override {
    const ManifestInstance& instance = manifest_.instances[firing.instance];
    std::string& state = states_[instance.name];
    if (instance.entry == kStatelessEntry) state.clear();
    for (const bool outputs : {false, true}) {
      for (size_t index = 0; index < instance.parameters.size(); ++index) {
        const ParameterRole role = instance.parameters[index].role;
        auto* bytes = static_cast<char*>(firing.arguments[index]);
        const int64_t size = role == ParameterRole::Scalar ? 4 : firing.sizes[index];
        if (outputs && role == ParameterRole::Output) next_output(state, size).copy(bytes, size);
        if (!outputs && role != ParameterRole::Output) state.append(bytes, size);
      }
    }
  }
  void after(const Firing& /*firing*/) override {}

 private:
  const Manifest& manifest_;
  KernelStates& states_;
};

class HeapMemory : public DeviceMemory {
 public:
  explicit HeapMemory(int64_t bytes) : bytes_(bytes) {}
  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  mutable std::vector<std::byte> bytes_;
};

// A bundle on the simulator, in this process.
class ToyRunner {
 public:
  ToyRunner(const Bundle& bundle, std::optional<uint64_t> seed) : carried_(bundle.carried_bytes()) {
    for (const Bundle* each : bundle.configurations()) loaded_.emplace_back(*each, states_, carried_, seed);
  }

  bool replays() const { return loaded_.front().simulator.replays(); }

  void call(std::span<const HostMemory> arrays) {
    std::vector<const HostMemory*> arguments;
    for (const HostMemory& array : arrays) arguments.push_back(&array);
    for (Loaded& each : loaded_) {
      CallValues values(each.bundle.host.run_time);
      each.memories.fill(arguments, each.memories.shifts_of_copies(values));
      std::vector<std::span<std::byte>> buffers;
      for (const NpuBuffer& buffer : each.bundle.npu_buffers())
        buffers.push_back(buffer.memory < 0 ? each.memories.memory(buffer.memory).bytes()
                                            : arrays[buffer.memory].bytes);
      each.simulator.call(each.bundle.instructions, buffers);
      each.memories.empty(arguments);
    }
  }

 private:
  struct Loaded {
    Loaded(const Bundle& bundle, KernelStates& states, DeviceMemory& carried, std::optional<uint64_t> seed)
        : bundle(bundle),
          kernels(bundle.manifest, states),
          simulator(
              bundle,
              {.entries = {bundle.manifest.instances.size(), [](void* const*) {}}, .observer = &kernels},
              seed),
          memories(bundle, [](int64_t bytes) { return std::make_unique<HeapMemory>(bytes); }, &carried) {}

    const Bundle& bundle;
    ToyKernels kernels;
    Simulator simulator;
    OwnMemories memories;
  };

  KernelStates states_;
  HeapMemory carried_;
  std::deque<Loaded> loaded_;
};

}  // namespace

GeneratedDesign expect_plain_result(const Graph& graph, const MappingOptions& options,
                                    std::optional<int> copies) {
  check_complete(graph);
  GeneratedDesign design =
      map_and_generate(std::make_shared<const Graph>(graph), options, copies, {}, expect_sound);
  Bundle bundle = design.bundle;
  bundle.sources.assign(graph.nodes.size(), {"toy.cpp", {{"toy.cpp", ""}}});
  bundle = read_xclbin(write_xclbin(bundle));
  for (const Diagnostic& fault : validate(bundle)) ADD_FAILURE() << fault.str();

  for (const std::optional<uint64_t> schedule_seed :
       {std::optional<uint64_t>(), std::optional(options.seed)}) {
    ToyRunner runner(bundle, schedule_seed);
    KernelStates states;
    // The second call starts with the rings wherever the first left them, and the third replays it.
    for (std::string noise : {"first", "second", "third"}) {
      if (noise == "third" && !runner.replays()) break;
      Buffers expected;
      for (const HostBuffer& buffer : graph.buffers)
        expected.push_back(next_output(noise, buffer.type.bytes()));
      Buffers actual = expected;
      std::vector<HostMemory> arguments;
      arguments.reserve(graph.call_order.size());
      for (const HostBufferId buffer : graph.call_order)
        arguments.push_back({std::as_writable_bytes(std::span(actual[buffer]))});
      interpret(graph, expected, states);
      runner.call(arguments);
      EXPECT_TRUE(actual == expected) << "the simulated result differs from the plain one";
    }
  }
  return design;
}

}  // namespace tilewright
