#include "kernels/analysis/stack_need.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "device/architecture.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Values beyond this are taken to be spilled.
constexpr int64_t kRegisterBytes = kVectorRegisterBytes;
// A struct that is larger is an object in memory even if it holds no array.
constexpr int64_t kLargestValue = 128;

struct Need {
  int64_t objects = 0;  // arrays and large structs
  int64_t values = 0;   // numbers, vectors and accumulators that are in scope at once
};

class StackMeter {
 public:
  StackMeter(const llvm_ir::Module& module, const ReachedCode& reached, const SourceTree& tree)
      : module_(module), functions_(reached.functions), tree_(tree), needs_(functions_.size()) {}

  StackNeed run() && {
    const Need need = with_callees(0);
    result_.bytes = need.objects + std::max<int64_t>(need.values - kRegisterBytes, 0);
    return std::move(result_);
  }

 private:
  // Names the innermost of the user's functions, which may have called the library's.
  void give_up(std::string_view reason, const SourceLocation& where = {}) {
    const auto users =
        std::find_if(path_.rbegin(), path_.rend(), [&](size_t i) { return functions_[i].where.line > 0; });
    if (!result_.unbounded.empty()) return;
    const ReachedFunction& function = functions_[path_.back()];
    result_.unbounded = format("'{}' {}", function.name, reason);
    result_.where = where.line > 0 || users == path_.rend() ? where : functions_[*users].where;
  }

  Need own_need(const llvm_ir::Function& code) {
    constexpr std::string_view kAlloca = " = alloca ";
    Need need;
    std::map<std::string_view, int64_t> values;
    std::set<std::string_view> in_scope;
    int64_t bytes_in_scope = 0;
    bool is_first_block = true;
    for (const std::string_view line : code.lines) {
      is_first_block &=
          !line.starts_with("br ") && !line.starts_with("switch ") && !line.starts_with("to label ");
      if (const size_t at = line.find(kAlloca); at != std::string_view::npos) {
        std::string_view rest = line.substr(at + kAlloca.size());
        const llvm_ir::Type type = module_.read_type(rest);
        if (rest.starts_with(", i")) {  // ", i64 100", from alloca() or an array of variable length
          const int64_t count = llvm_ir::leading_number(rest.substr(rest.find(' ', 2) + 1));
          need.objects += std::clamp<int64_t>(count, 0, INT32_MAX) * std::min<int64_t>(type.bytes, INT32_MAX);
          if (count <= 0 || !is_first_block) {
            give_up(count <= 0 ? "has a local whose size is not a constant"
                               : "may call alloca any number of times",
                    place_of(module_.debug_info(line), module_, tree_));
          }
        } else if (type.holds_array || (type.bytes > kLargestValue && !type.is_from_api)) {
          need.objects += bytes_with_padding(type.bytes, rest);
        } else {
          values[line.substr(1, at - 1)] = type.bytes;
        }
      } else if (line.starts_with("call void @llvm.lifetime.")) {
        // The copies that the host's calling convention makes have no such marks, and so do not count.
        const auto value = values.find(llvm_ir::uses_in(line).back().name);
        if (value == values.end()) continue;
        if (line.starts_with("call void @llvm.lifetime.start")) {
          if (in_scope.insert(value->first).second) bytes_in_scope += value->second;
        } else if (in_scope.erase(value->first) > 0) {
          bytes_in_scope -= value->second;
        }
        need.values = std::max(need.values, bytes_in_scope);
      }
    }
    return need;
  }

  void note_cycle(std::span<const size_t> cycle) {
    const auto any = [&](bool ReachedFunction::* property) {
      return std::ranges::any_of(cycle, [&](size_t i) { return functions_[i].*property; });
    };
    if (!any(&ReachedFunction::is_own)) return;
    if (any(&ReachedFunction::calls_through_pointer)) {
      give_up("may call itself through a pointer");
    } else {
      give_up(cycle.size() == 1 ? "calls itself"
                                : format("calls itself through '{}'", functions_[cycle[0]].name));
    }
  }

  Need with_callees(size_t index) {
    if (needs_[index]) return *needs_[index];
    if (const auto again = std::ranges::find(path_, index); again != path_.end()) {
      note_cycle({again, path_.end()});
      return {};
    }
    path_.push_back(index);
    const ReachedFunction& function = functions_[index];
    Need need = function.is_own ? own_need(*function.code) : Need();
    all_objects_ += need.objects;
    // An inlined callee's locals stay in the caller's frame while another callee runs.
    Need largest;
    int64_t second = 0;
    for (const size_t callee : function.callees) {
      const Need below = with_callees(callee);
      second = std::max(second, std::min(largest.objects, below.objects));
      largest = {std::max(largest.objects, below.objects), std::max(largest.values, below.values)};
    }
    need = {std::min(need.objects + largest.objects + second, all_objects_), need.values + largest.values};
    path_.pop_back();
    return *(needs_[index] = need);
  }

  const llvm_ir::Module& module_;
  const std::vector<ReachedFunction>& functions_;
  const SourceTree& tree_;
  std::vector<std::optional<Need>> needs_;
  std::vector<size_t> path_;
  int64_t all_objects_ = 0;  // of the functions seen so far
  StackNeed result_;
};

}  // namespace

StackNeed stack_need(const llvm_ir::Module& module, const ReachedCode& reached, const SourceTree& tree) {
  return StackMeter(module, reached, tree).run();
}

int64_t bytes_with_padding(int64_t bytes, std::string_view definition) {
  constexpr std::string_view kAlign = ", align ";
  constexpr int64_t kHostsOwn = 16;  // x86-64 gives any array this much, unasked.
  const size_t at = definition.rfind(kAlign);
  const int64_t alignment =
      at == std::string_view::npos ? 1 : llvm_ir::leading_number(definition.substr(at + kAlign.size()));
  return alignment > kHostsOwn ? round_up(bytes, alignment) : bytes;
}

}  // namespace tilewright
