// Random callgraphs give the result of plain function calls, or a MappingError: never a hang or a wrong
// answer.
// --gtest_random_seed=N tries other graphs.
#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <regex>

#include "codegen/watchdog.h"
#include "graph/tracer.h"
#include "support/random.h"
#include "tests/codegen/reference_run.h"
#include "tests/graph/toy_kernel.h"

namespace tilewright {
namespace {

// A loop over rows whose body is a random list of statements.
class RandomCallgraph {
 public:
  explicit RandomCallgraph(uint64_t seed) : random_(seed) {}

  Graph trace() && {
    rows_ = 1 + random_.below(12);
    irregular_ = random_.below(2) == 0;
    for (int buffers = 1 + random_.below(3); buffers > 0; --buffers) inputs_.push_back(add_buffer());
    output_ = add_buffer();
    const int statements = 1 + random_.below(random_.below(4) == 0 ? 40 : 8);
    for (int i = 0; i < statements; ++i) random_.below(5) == 0 ? add_memory_operation() : add_kernel();
    for (int name = 0; name < std::ssize(names_); ++name) {
      if (!names_[name].is_used || random_.below(10) == 0) add_write(name);
    }
    for (row_ = 0; row_ < rows_; ++row_) {
      for (const auto& statement : body_) statement();
    }
    return std::move(tracer_).finish();
  }

 private:
  static constexpr int64_t kRowBytes = 8192;

  // A variable of the loop's body, with its value in each iteration so far.
  struct Name {
    int64_t bytes;
    bool is_used = false;
    std::vector<Value> values;
  };

  struct Source {
    int64_t bytes;
    std::function<Value()> get;
  };

  Value add_buffer() { return tracer_.argument(bytes_of_shape({rows_, kRowBytes})); }
  bool rarely() { return irregular_ && random_.below(5) == 0; }
  int64_t pick_bytes() { return std::array{4, 64, 64, 64, 96, 1024}[random_.below(6)]; }

  int add_name(int64_t bytes) {
    names_.push_back({bytes});
    return static_cast<int>(names_.size()) - 1;
  }

  Source host_view(const Value& buffer, int64_t bytes) {
    const int64_t first = 4 * random_.below(rarely() ? 4 : static_cast<int>(kRowBytes - bytes) / 4);
    const int64_t step = rarely() ? std::array{0, -1, 3}[random_.below(3)] : 1;
    return {bytes, [=, this] { return buffer[row_ * step % rows_][Slice{first, first + bytes}]; }};
  }

  Source pick_source(bool for_kernel) {
    if (for_kernel && rarely()) {
      Value constant =
          tracer_.constant(bytes_of_shape({64}), std::string(64, static_cast<char>(random_.next())));
      return {64, [=] { return constant; }};
    }
    if (names_.empty() || random_.below(5) == 0)
      return host_view(inputs_[random_.below(std::ssize(inputs_))], pick_bytes());
    const int reach = std::min<int>(std::ssize(names_), random_.below(3) == 0 ? 100 : 2);
    const int name = static_cast<int>(names_.size()) - 1 - random_.below(reach);
    names_[name].is_used = true;
    const int delay = for_kernel && rarely() ? 1 + random_.below(8) : 0;
    const int hold = for_kernel && rarely() ? 3 : 1;
    return {names_[name].bytes,
            [=, this] { return names_[name].values[std::max<int64_t>(row_ / hold * hold - delay, 0)]; }};
  }

  void add_kernel() {
    std::vector<Source> sources;
    for (int count = std::array{0, 1, 1, 1, 1, 2, 2, 3}[random_.below(8)]; count > 0; --count)
      sources.push_back(pick_source(true));
    std::vector<int> results = {add_name(pick_bytes())};
    if (random_.below(5) == 0) results.push_back(add_name(pick_bytes()));
    if (rarely()) {  // an accumulator
      sources.push_back({names_[results[0]].bytes,
                         [this, name = results[0], start = host_view(inputs_[0], names_[results[0]].bytes)] {
                           return row_ % 4 == 0 ? start.get() : names_[name].values[row_ - 1];
                         }});
    }
    // Two kernels may take turns, and the scalar may be constant, linear or neither.
    const int buffers = static_cast<int>(sources.size() + results.size());
    std::vector<NodeId> kernels = {
        tracer_.add_kernel(toy_kernel(random_.below(3) == 0 ? "toy" : kStatelessEntry, buffers, 1))};
    if (rarely()) kernels.push_back(tracer_.add_kernel(toy_kernel("other", buffers, 1)));
    const int power = random_.below(3);
    body_.emplace_back([=, this] {
      std::vector<Argument> arguments;
      arguments.reserve(buffers + 1);
      for (const Source& source : sources) arguments.emplace_back(source.get());
      for (const int name : results) arguments.emplace_back(bytes_of_shape({names_[name].bytes}));
      arguments.emplace_back(Number(power == 0 ? -5 : power == 1 ? 7 - row_ : row_ * row_));
      assign(results, tracer_.call(kernels[row_ % kernels.size()], arguments));
    });
  }

  void add_memory_operation() {
    std::vector<Source> sources = {pick_source(false)};
    int64_t bytes = sources[0].bytes;
    int pieces = 1;
    NodeId node = tracer_.add_pass_through();
    if (const int choice = random_.below(3); choice == 0 && bytes % 32 == 0) {
      pieces = std::array{2, 4, 8}[random_.below(3)];
      node = tracer_.add_split(pieces);
    } else if (choice == 1) {
      for (int legs = random_.below(8); legs > 0 && bytes <= 2048; --legs)
        bytes += sources.emplace_back(pick_source(false)).bytes;
      node = tracer_.add_concat();
    }
    std::vector<int> results(pieces);
    for (int& name : results) name = add_name(bytes / pieces);
    body_.emplace_back([=, this] {
      std::vector<Value> inputs;
      inputs.reserve(sources.size());
      for (const Source& source : sources) inputs.push_back(source.get());
      assign(results, tracer_.buffer(node, inputs));
    });
  }

  void add_write(int name) {
    const Source view =
        host_view(rarely() ? inputs_[0] : *output_, std::min(names_[name].bytes, kRowBytes - 4));
    body_.emplace_back([=, this] { tracer_.write(view.get(), names_[name].values[row_]); });
  }

  void assign(const std::vector<int>& results, const std::vector<Value>& values) {
    for (size_t i = 0; i < values.size(); ++i) names_[results[i]].values.push_back(values[i]);
  }

  Random random_;
  Tracer tracer_{"random"};
  int64_t rows_ = 0;
  int64_t row_ = 0;
  bool irregular_ = false;
  std::vector<Value> inputs_;
  std::optional<Value> output_;
  std::vector<Name> names_;
  std::vector<std::function<void()>> body_;
};

TEST(RandomGraphs, GiveThePlainResultAtEveryWidthOfBothDevices) {
  constexpr int kGraphs = 120;
  std::map<std::string, int> outcomes;
  for (int trial = 0; trial < kGraphs && !HasFailure(); ++trial) {
    const uint64_t seed = kGraphs * GTEST_FLAG_GET(random_seed) + trial;
    const Device& device = Device::all()[trial % 2];
    const int width = trial / 2 % (device.columns + 1);
    SCOPED_TRACE(format("seed {} on {} columns of {}", seed, width, device.name));
    try {
      const Graph graph = RandomCallgraph(seed).trace();
      const Design design = expect_plain_result(
          graph, {std::string(device.name), width > 0 ? std::optional(width) : std::nullopt, seed},
          trial % 7 == 0 ? 2 + trial % 3 : 1);
      EXPECT_GE(serial_seconds(design),
                nlohmann::json::parse(report(design))["estimate"]["seconds"].get<double>());
      ++outcomes["ran"];
    } catch (const Error& error) {
      // A delayed use can leave a result unused in a short loop, and a write can be too long for a row.
      const std::string& id = error.diagnostic().id;
      EXPECT_TRUE(error.error_class() == ErrorClass::Mapping || id == "unused-result" || id == "write-size")
          << error.what();
      ++outcomes[id];
    }
  }
  EXPECT_GT(outcomes["ran"], kGraphs * 2 / 3) << testing::PrintToString(outcomes);
  RecordProperty("outcomes", testing::PrintToString(outcomes));
}

struct Build {
  Graph graph;
  MappingOptions options;
  int copies = 1;

  std::optional<Diagnostic> refusal() const {
    try {
      arrange(std::make_shared<const Graph>(graph), options, copies, {});
      return std::nullopt;
    } catch (const MappingError& error) {
      return error.diagnostic();
    }
  }

  // Does what the hint says, as a reader would, and counts the kinds of advice.
  void follow(const std::string& hint, std::map<std::string, int>& followed) {
    std::smatch found;
    const auto says = [&](const char* pattern) {
      return std::regex_search(hint, found, std::regex(pattern)) && ++followed[pattern] > 0;
    };
    if (says("device=\"(\\w+)\"")) options.device = found[1];
    if (says("columns=(\\d+)")) options.columns = std::stoi(found[1]);
    if (says("replicate=(\\d+)")) copies = std::stoi(found[1]);
    if (hint.find("leave out `columns`") != std::string::npos) options.columns.reset();
    const auto is_named = [&](const Node& node) {
      return found.str(1).find("'" + node.name + "'") != std::string::npos;
    };
    for (Node& node : graph.nodes) {
      if (says("`tloc` of ([^`]*)") && is_named(node)) node.kernel.tile.reset();
      if (says("`depth` of ([^`]*)") && is_named(node)) node.depth.reset();
    }
  }
};

// Narrow, often copied, and with pins and depths that nobody thought about.
Build careless_build(uint64_t seed) {
  Random random(seed);
  Build build{RandomCallgraph(seed).trace(),
              {"npu1", 1 + random.below(2), seed},
              std::array{1, 1, 3, 8}[random.below(4)]};
  check_complete(build.graph);
  if (random.below(2) == 0) return build;
  for (Node& node : build.graph.nodes) {
    if (node.kind == NodeKind::PassThrough) node.depth = std::array{1, 60}[random.below(2)];
    if (node.kind == NodeKind::Kernel && random.below(4) == 0)
      node.kernel.tile = {random.below(5), 2 + random.below(2)};
  }
  return build;
}

TEST(RandomGraphs, BuildOnceTheHintOfTheirRefusalIsFollowed) {
  constexpr int kGraphs = 60;
  std::map<std::string, int> followed;
  for (int trial = 0; trial < kGraphs; ++trial) {
    const uint64_t seed = kGraphs * GTEST_FLAG_GET(random_seed) + trial;
    SCOPED_TRACE(format("seed {}", seed));
    Build build;
    try {
      build = careless_build(seed);
    } catch (const GraphError&) {
      continue;
    }
    const std::optional<Diagnostic> refusal = build.refusal();
    if (!refusal) continue;
    if (refusal->hint.find("it then fits") != std::string::npos) {
      build.follow(refusal->hint, followed);
      EXPECT_NO_THROW(expect_plain_result(build.graph, build.options, build.copies)) << refusal->str();
    } else {
      // A rewrite is advised only where the roomiest options fail too.
      EXPECT_TRUE((Build{RandomCallgraph(seed).trace(), {"npu2", std::nullopt, seed}}.refusal()))
          << refusal->str();
    }
  }
  EXPECT_GE(followed.size(), 4) << testing::PrintToString(followed);
  RecordProperty("followed", testing::PrintToString(followed));
}

}  // namespace
}  // namespace tilewright
