#include "kernels/counting/counted_code.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "kernels/analysis/reached_code.h"
#include "kernels/counting/opaque_operations.h"
#include "kernels/counting/scheduling.h"
#include "kernels/source/lexer.h"
#include "kernels/source/loop_promises.h"
#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

using llvm_ir::FlowGraph;

class CounterWriter {
 public:
  CounterWriter(std::string_view ir, const SourceTree& tree, const CoreModel& core)
      : ir_(ir), module_(ir), tree_(tree), core_(core) {}

  CountedCode instrument() && {
    for (const std::string_view name : own_functions()) add_function(module_.functions.at(name));
    std::string& text = code_.ir;
    text.reserve(ir_.size() + ir_.size() / 4);
    for (const std::string_view line : lines_of(ir_)) {
      const char* const start = line.data() + std::min(line.find_first_not_of(' '), line.size());
      if (const auto found = counters_.find(start); found != counters_.end()) text += found->second;
      text.append(line.starts_with("define ") ? transparent_header(line) : line) += '\n';
    }
    std::string reads;
    for (size_t block = 0; block < code_.blocks.size(); ++block) {
      // Variables of their own, whose addresses nobody has, so that a loop can keep them in registers.
      text += format("@tilewright.count.{} = internal global i64 0\n", block);
      reads += format(R"(  %count.{0} = load i64, ptr @tilewright.count.{0}
  %out.{0} = getelementptr i64, ptr %out, i64 {0}
  store i64 %count.{0}, ptr %out.{0}
)",
                      block);
    }
    text += format(R"(@tilewright.ticks = internal global i64 0
define i64 @tilewright_ticks() {{
  %ticks = load i64, ptr @tilewright.ticks
  ret i64 %ticks
}}
define void @tilewright_read_counts(ptr %out) {{
{}  ret void
}}
)",
                   reads);
    return std::move(code_);
  }

 private:
  // Those that the entry reaches, but for the host's code within operations, and the entry's own wrapper.
  std::set<std::string_view> own_functions() const {
    std::set<std::string_view> seen;
    std::vector<std::string_view> open = {"tilewright_entry"};
    const auto follow = [&](std::string_view text) {
      for (const llvm_ir::NameUse& use : llvm_ir::uses_in(text)) {
        if (use.is_global && !is_opaque(use.name) && seen.insert(use.name).second) open.push_back(use.name);
      }
    };
    while (!open.empty()) {
      const std::string_view name = open.back();
      open.pop_back();
      if (const auto global = module_.globals.find(name); global != module_.globals.end())
        follow(global->second.definition);
      if (const auto function = module_.functions.find(name); function != module_.functions.end())
        std::ranges::for_each(function->second.lines, follow);
    }
    std::erase_if(seen, [&](std::string_view name) { return !module_.functions.contains(name); });
    return seen;
  }

  // The innermost place in the kernel's own files.
  SourceLocation place_of(const llvm_ir::IrInstruction& instruction) const {
    for (llvm_ir::Metadata node = module_.debug_info(instruction.text); node;
         node = module_.child(node, "inlinedAt")) {
      if (SourceLocation place = tilewright::place_of(node, module_, tree_); place.line > 0) return place;
    }
    return {};
  }

  void add_function(const llvm_ir::Function& function) {
    const FlowGraph graph(module_, function);
    const Selection selection(module_, graph, core_);
    std::vector<BlockSchedule> schedules;
    schedules.reserve(graph.blocks.size());
    for (int block = 0; block < std::ssize(graph.blocks); ++block) {
      const SourceLocation place = place_of(graph[graph.blocks[block].end - 1]);
      schedules.push_back(
          schedule_block(graph, selection, block, core_, promising_.contains({place.file, place.line})));
    }

    for (int block = 0; block < std::ssize(graph.blocks); ++block) {
      const llvm_ir::BasicBlock& code = graph.blocks[block];
      const char* const end = graph[code.end - 1].text.data();
      add_counter(cost_of(graph, selection, block, schedules[block]), end, "1");
      for (const int next : std::set(code.successors.begin(), code.successors.end())) {
        if (next == block || schedules[next].entry_cycles == 0) continue;
        add_counter(
            {.cycles = schedules[next].entry_cycles, .lines = cost_of(graph, selection, next, {}).lines}, end,
            "1");
      }
      for (int index = code.first; index < code.end; ++index) {
        if (graph[index].callee.starts_with(kBytewisePrefix)) add_bytewise(graph[index]);
      }
    }
  }

  // A line's share is that of the instructions that it issues.
  BlockCost cost_of(const FlowGraph& graph, const Selection& selection, int block,
                    const BlockSchedule& schedule) const {
    BlockCost cost{schedule.cycles, 0, schedule.paired_loads, schedule.constraint};
    std::map<std::pair<std::string, int>, double> weights;
    double total = 0;
    for (int index = graph.blocks[block].first; index < graph.blocks[block].end; ++index) {
      const Issue& issue = selection[index].issue;
      cost.macs += issue.macs;
      const int weight = issue.instructions() + issue.routine_cycles +
                         (index + 1 == graph.blocks[block].end && total == 0 ? 1 : 0);
      if (weight == 0) continue;
      if (const SourceLocation place = place_of(graph[index]); place.line > 0) {
        weights[{place.file, place.line}] += weight;
        total += weight;
      }
    }
    for (const auto& [place, weight] : weights)
      cost.lines.push_back({place.first, place.second, weight / total});
    return cost;
  }

  void add_bytewise(const llvm_ir::IrInstruction& call) {
    BlockCost cost{.cycles = static_cast<double>(core_.copy_cycles_per_byte),
                   .constraint = Constraint::Library};
    if (const SourceLocation place = place_of(call); place.line > 0)
      cost.lines = {{place.file, place.line, 1}};
    const std::string_view bytes = call.arguments().back();
    add_counter(std::move(cost), &call.text.front(), bytes.substr(bytes.rfind(' ') + 1));
  }

  void add_counter(BlockCost cost, const char* before, std::string_view times) {
    if (cost.cycles == 0) return;
    const int64_t ticks = std::llround(cost.cycles * kTicksPerCycle);
    cost.cycles = static_cast<double>(ticks) / kTicksPerCycle;
    counters_[before] += format(R"(  %tilewright.count.{0} = load i64, ptr @tilewright.count.{0}
  %tilewright.counted.{0} = add i64 %tilewright.count.{0}, {1}
  store i64 %tilewright.counted.{0}, ptr @tilewright.count.{0}
  %tilewright.ticks.{0} = load i64, ptr @tilewright.ticks
  %tilewright.more.{0} = mul i64 {1}, {2}
  %tilewright.ticked.{0} = add i64 %tilewright.ticks.{0}, %tilewright.more.{0}
  store i64 %tilewright.ticked.{0}, ptr @tilewright.ticks
)",
                                code_.blocks.size(), times, ticks);
    code_.blocks.push_back(std::move(cost));
  }

  std::string_view ir_;
  llvm_ir::Module module_;
  const SourceTree& tree_;
  CoreModel core_;
  std::set<std::pair<std::string, int>> promising_ = promising_loops(tree_);
  CountedCode code_;
  std::unordered_map<const char*, std::string> counters_;  // by the instruction that they go before
};

// The first pass has inferred which memory each function touches, and now they all touch the counters.
std::string without_memory_attributes(std::string_view ir) {
  std::string text;
  text.reserve(ir.size());
  for (const std::string_view line : lines_of(ir)) {
    const size_t at = line.starts_with("attributes #") ? line.find(" memory(") : std::string_view::npos;
    text += at == std::string_view::npos
                ? std::string(line)
                : format("{} nocallback{}", line.substr(0, at), line.substr(line.find(')', at) + 1));
    text += '\n';
  }
  return text;
}

}  // namespace

CountedCode with_counters(std::string_view ir, const SourceTree& tree, const CoreModel& core) {
  CountedCode code = CounterWriter(ir, tree, core).instrument();
  code.ir = without_memory_attributes(code.ir);
  return code;
}

}  // namespace tilewright
