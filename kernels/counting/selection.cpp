#include "kernels/counting/selection.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "kernels/counting/opaque_operations.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace tilewright {
namespace {

using enum IssueSlot;
using llvm_ir::Address;
using llvm_ir::IrInstruction;

// For moving the arguments into their registers.
constexpr int kArgumentCycles = 2;

bool is_float(std::string_view type) {
  return type == "float" || type == "double" || type == "bfloat" || type == "half" || type == "x86_fp80";
}

bool is_mask(std::string_view type) { return type.ends_with(" x i1>"); }

std::optional<VectorOperation> operation_of(const IrInstruction& instruction) {
  if (!instruction.callee.starts_with(kOperationPrefix)) return std::nullopt;
  return std::bit_cast<VectorOperation>(
      llvm_ir::leading_number(instruction.callee.substr(kOperationPrefix.size())));
}

bool is_kind(const IrInstruction& instruction, VectorOperation::Kind kind) {
  const std::optional<VectorOperation> operation = operation_of(instruction);
  return operation && operation->kind == kind;
}

// The last operand of a binary instruction.
bool has_power_of_two(const IrInstruction& instruction) {
  const std::string_view divisor = llvm_ir::split_terms(instruction.text).at(1);
  return std::has_single_bit(static_cast<uint64_t>(llvm_ir::leading_number(divisor)));
}

std::string_view attachment(std::string_view text, std::string_view kind) {
  const size_t at = text.find(kind);
  return at == std::string_view::npos ? "" : llvm_ir::term(text.substr(at + kind.size()), ",");
}

}  // namespace

Selection::Selection(const llvm_ir::Module& module, const llvm_ir::FlowGraph& graph, const CoreModel& core)
    : module_(module),
      graph_(graph),
      core_(core),
      is_data_(graph.instructions.size()),
      is_stepped_(graph.instructions.size()) {
  find_data();
  for (int block = 0; block < std::ssize(graph.blocks); ++block) {
    if (graph.is_loop(block)) find_steps(block);
  }
  for (int index = 0; const IrInstruction& instruction : graph.instructions) {
    if (instruction.is_any({"load", "store"})) {
      selected_.push_back(memory_access(index));
    } else if (is_stepped_[index]) {
      selected_.emplace_back();
    } else if (instruction.is_any({"call", "invoke"})) {
      selected_.push_back({call_issue(index)});
    } else {
      selected_.push_back({instruction.is_vector() ? vector_issue(instruction) : scalar_issue(index)});
    }
    ++index;
  }
  fuse_conversions();
}

void Selection::find_data() {
  const auto spread = [&](std::vector<int> open, auto neighbours, bool value) {
    std::vector<bool> seen(is_data_.size());
    while (!open.empty()) {
      const int index = open.back();
      open.pop_back();
      if (seen[index]) continue;
      seen[index] = true;
      is_data_[index] = value;
      if (value || !graph_[index].is_any({"load", "call"}))
        open.insert(open.end(), (graph_[index].*neighbours).begin(), (graph_[index].*neighbours).end());
    }
  };
  std::vector<int> sources, addresses;
  for (int index = 0; index < std::ssize(is_data_); ++index) {
    if (graph_[index].is_any({"load", "call"})) sources.push_back(index);
    if (graph_[index].opcode == "getelementptr") addresses.push_back(index);
  }
  spread(sources, &IrInstruction::users, true);
  spread(addresses, &IrInstruction::operands, false);
}

// A core's compiler turns even steps into pointers that move on by themselves, and the count into a hardware
// loop.
void Selection::find_steps(int block) {
  const llvm_ir::BasicBlock& loop = graph_.blocks[block];
  const auto is_inside = [&](int index) { return graph_[index].block == block; };
  for (int index = loop.first; index < loop.end; ++index) {
    const IrInstruction& instruction = graph_[index];
    is_stepped_[index] =
        instruction.callee.starts_with("llvm.ptrmask") ||
        (!instruction.is_vector() && instruction.is_any({"phi", "add", "sub", "mul", "shl", "or", "sext",
                                                         "zext", "trunc", "getelementptr", "icmp", "br"}));
  }
  const auto settle = [&](const auto& stays) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (int index = loop.first; index < loop.end; ++index) {
        if (is_stepped_[index] && !stays(index)) is_stepped_[index] = !(changed = true);
      }
    }
  };
  settle([&](int index) {
    return std::ranges::all_of(graph_[index].operands,
                               [&](int from) { return !is_inside(from) || is_stepped_[from]; });
  });
  // What serves as data too must be computed, though the addresses need not wait for it.
  for (int index = loop.first; index < loop.end; ++index) {
    const bool is_computed = !graph_[index].is_any({"phi", "getelementptr", "call"}) &&
                             std::ranges::any_of(graph_[index].users, [&](int user) {
                               return is_inside(user) && !is_stepped_[user];
                             });
    if (is_computed) is_stepped_[index] = false;
  }
}

bool Selection::has_constant_trips(int block) const {
  std::set<int> seen;
  for (std::vector open = {graph_.blocks[block].end - 1}; !open.empty();) {
    const IrInstruction& instruction = graph_[open.back()];
    open.pop_back();
    // A branch names two blocks, and so does a phi.
    const size_t labels = instruction.is_any({"br", "phi"}) ? 2 : 0;
    if (instruction.block != block || instruction.names.size() > instruction.operands.size() + labels)
      return false;
    for (const int operand : instruction.operands) {
      if (seen.insert(operand).second) open.push_back(operand);
    }
  }
  return true;
}

Issue Selection::scalar_issue(int index) const {
  const IrInstruction& instruction = graph_[index];
  if (instruction.is_any({"fadd", "fsub", "fmul", "fdiv", "frem", "fcmp", "fptosi", "fptoui", "sitofp",
                          "uitofp", "fpext", "fptrunc"}))
    return float_issue(instruction);
  if (instruction.opcode == "getelementptr")
    return instruction.names.size() > 1 ? Issue::of(Move, 1, 2) : Issue();
  if (instruction.is_any({"sext", "zext"})) {
    const bool is_loaded = !instruction.operands.empty() && graph_[instruction.operands[0]].opcode == "load";
    return is_loaded || (instruction.type != "i8" && instruction.type != "i16") ? Issue()
                                                                                : Issue::of(Scalar, 1, 1);
  }
  if (!instruction.is_any({"add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "shl", "lshr", "ashr", "and",
                           "or", "xor", "icmp", "select", "fneg"}))
    return {};
  const int64_t bytes = bytes_of(instruction.type);
  // The optimiser moves parts of vectors about as long integers.
  if (bytes > 8) return {};
  // Sizes and indices have 32 bits on a core.
  const bool is_wide = instruction.type == "i64" && is_data_[index];
  if (instruction.is_any({"sdiv", "udiv", "srem", "urem"})) {
    if (has_power_of_two(instruction)) return Issue::of(Scalar, 4, 1);
    return Issue::routine((is_wide ? core_.wide_divide_cycles : core_.divide_cycles) + kArgumentCycles,
                          Constraint::Division);
  }
  if (instruction.opcode == "mul") {
    Issue issue = is_wide ? Issue::routine(core_.wide_multiply_cycles + kArgumentCycles, Constraint::Scalars)
                          : Issue::of(Scalar, 1, core_.scalar_multiply_latency);
    issue.macs = is_data_[index] ? 1 : 0;
    return issue;
  }
  return Issue::of(Scalar, !is_wide ? 1 : instruction.is_any({"shl", "lshr", "ashr"}) ? 3 : 2, 1);
}

Issue Selection::float_issue(const IrInstruction& instruction) const {
  if (instruction.opcode == "fpext" && instruction.type == "bfloat") return Issue::of(Scalar, 1, 1);
  const int cycles = instruction.is_any({"fadd", "fsub"})   ? core_.float_add_cycles
                     : instruction.opcode == "fmul"         ? core_.float_multiply_cycles
                     : instruction.is_any({"fdiv", "frem"}) ? core_.float_divide_cycles
                     : instruction.opcode == "fcmp"         ? core_.float_compare_cycles
                                                            : core_.float_convert_cycles;
  const bool is_wide = contains(instruction.type, "double");
  Issue issue = Issue::routine(cycles * (is_wide ? core_.wide_routine_factor : 1) + kArgumentCycles,
                               Constraint::ScalarFloats);
  issue.macs = instruction.opcode == "fmul" ? 1 : 0;
  return issue;
}

// What no mark covers: lane-wise arithmetic on integers, and a kernel's own compiler vectors.
Issue Selection::vector_issue(const IrInstruction& instruction) const {
  // Real shuffles are marked, so these only choose among whole registers.
  if (instruction.is_any(
          {"phi", "bitcast", "shufflevector", "freeze", "ret", "extractvalue", "insertvalue"}) ||
      (instruction.opcode == "select" && contains(instruction.text, "x i1> <")))
    return {};
  if (instruction.is_any({"insertelement", "extractelement"})) return Issue::of(Move, 1, core_.move_latency);
  const bool is_cast = instruction.is_any({"sext", "zext", "trunc", "sitofp", "uitofp", "fptosi", "fptoui"});
  if (is_cast && (is_mask(instruction.type) || is_mask(instruction.target_type()))) return {};
  if (is_mask(instruction.type) && instruction.opcode != "select") return Issue::of(Scalar, 1, 1);

  const std::string_view type = instruction.opcode == "select"
                                    ? llvm_ir::term(llvm_ir::split_terms(instruction.text)[1], " ")
                                    : instruction.type;
  const auto lanes = static_cast<uint16_t>(llvm_ir::leading_number(type.substr(1)));
  const int64_t bytes = std::max(bytes_of(type), is_cast ? bytes_of(instruction.target_type()) : 0);
  const auto bits = static_cast<uint8_t>(std::clamp<int64_t>(8 * bytes / std::max<int>(lanes, 1), 8, 32));
  if (instruction.opcode == "mul") return issue_of({VectorOperation::Product, bits, lanes, bits}, core_);
  if (instruction.is_any({"fadd", "fsub", "fmul", "sitofp", "uitofp"}))
    return issue_of({VectorOperation::FloatSum, bits, lanes}, core_);
  if (instruction.is_any({"sdiv", "udiv", "srem", "urem", "fdiv", "frem"})) {
    const bool divides_floats = instruction.opcode.starts_with('f');
    return Issue::routine(lanes * (divides_floats ? core_.float_divide_cycles : core_.divide_cycles),
                          divides_floats ? Constraint::ScalarFloats : Constraint::Division);
  }
  Issue issue = Issue::of(Move, divide_up(bytes, core_.vector_bytes), core_.move_latency);
  // Lanes are shifted on the way to an accumulator and back.
  if (instruction.is_any({"shl", "lshr", "ashr"})) {
    issue[Store] = static_cast<int>(divide_up(bytes, core_.access_bytes));
    issue.latency = core_.widen_latency + core_.narrow_latency;
  }
  return issue;
}

Issue Selection::call_issue(int index) const {
  const IrInstruction& call = graph_[index];
  const std::string_view callee = call.callee;
  if (const std::optional<VectorOperation> operation = operation_of(call)) return issue_of(*operation, core_);
  if (callee.starts_with(kModePrefix)) return callee.ends_with("set") ? Issue::of(Scalar, 1, 1) : Issue();
  if (callee.starts_with("tilewright_cascade_")) {
    const int64_t words =
        llvm_ir::leading_number(call.arguments()[1].substr(call.arguments()[1].rfind(' ') + 1));
    return Issue::of(callee.ends_with("put") ? Store : Load, divide_up(words, core_.vector_bytes),
                     core_.load_latency);
  }
  if (callee.starts_with("llvm.mem")) {
    const std::string_view size = call.arguments()[2];
    const int64_t bytes = llvm_ir::leading_number(size.substr(size.rfind(' ') + 1));
    const int64_t count = divide_up(bytes, bytes % core_.access_bytes == 0 ? core_.access_bytes : kWordBytes);
    Issue issue = Issue::of(Store, count, 1);
    if (!callee.starts_with("llvm.memset")) issue[Load] = issue[Store];
    return issue;
  }
  if (starts_with_any(callee, {"llvm.smax", "llvm.smin", "llvm.umax", "llvm.umin", "llvm.abs", "llvm.ct",
                               "llvm.fsh", "llvm.bswap", "llvm.bitreverse", "llvm.fabs", "llvm.copysign",
                               "llvm.sadd", "llvm.uadd", "llvm.ssub", "llvm.usub", "llvm.is.fpclass"})) {
    return call.is_vector()
               ? Issue::of(Move, divide_up(bytes_of(call.type), core_.vector_bytes), core_.move_latency)
               : Issue::of(Scalar, 2, 1);
  }
  if (callee.starts_with("llvm.vector.reduce")) {
    // Each step shifts half of the lanes down, and combines them with the rest.
    const std::string_view type = llvm_ir::skip_to_type(call.arguments().back());
    const int steps = is_mask(llvm_ir::term(type, " "))
                          ? 0
                          : std::bit_width<uint64_t>(llvm_ir::leading_number(type.substr(1)));
    return Issue::of(Move, 2 * steps + 1, core_.move_latency);
  }
  if (starts_with_any(callee, {"llvm.maxnum", "llvm.minnum", "llvm.floor", "llvm.ceil", "llvm.trunc",
                               "llvm.round", "llvm.rint", "llvm.nearbyint", "llvm.lrint", "llvm.lround"}))
    return Issue::routine(2 * core_.float_compare_cycles, Constraint::ScalarFloats);
  if (starts_with_any(callee, {"llvm.sqrt", "llvm.fma"}))
    return Issue::routine(core_.float_divide_cycles, Constraint::ScalarFloats);
  const bool is_own = callee.empty() || module_.functions.contains(callee);
  if (is_own) return {.routine_cycles = core_.jump_cycles + kArgumentCycles};
  if (is_float(call.type)) return Issue::routine(core_.library_function_cycles, Constraint::ScalarFloats);
  return callee.starts_with("llvm.") ? Issue() : Issue::routine(core_.divide_cycles, Constraint::Library);
}

Selected Selection::memory_access(int index) const {
  const IrInstruction& instruction = graph_[index];
  const bool writes = instruction.opcode == "store";
  const std::string_view pointer = llvm_ir::split_terms(instruction.text).at(1);
  const int64_t bytes = bytes_of(instruction.type);
  const bool is_scalar = bytes <= 8;
  const int64_t count =
      instruction.type == "ptr" ? 1 : divide_up(bytes, is_scalar ? kWordBytes : core_.access_bytes);
  Selected selected{Issue::of(writes ? Store : Load, count, writes ? 1 : core_.load_latency),
                    Selected::MemoryAccess{graph_.address_of(pointer), bytes, writes}};
  const std::vector<llvm_ir::NameUse> base = llvm_ir::uses_in(selected.access->address.base);
  const int made = base.empty() ? -1 : graph_.definition(base[0].name);
  selected.access->is_stepped = made >= 0 && is_stepped_[made] && graph_[made].block == instruction.block;
  if (is_scalar && !writes) selected.issue[ScalarLoad] = static_cast<int>(count);
  if (writes && bytes < kWordBytes)
    selected.issue[ScalarLoad] = selected.issue[Store] = core_.narrow_store_cycles;
  return selected;
}

// A load can widen or unpack on its way, and a store can narrow.
void Selection::fuse_conversions() {
  const auto through_casts = [&](int index) {
    while (graph_[index].opcode == "bitcast" && graph_[index].users.size() == 1 &&
           !graph_[index].operands.empty())
      index = graph_[index].operands[0];
    return index;
  };
  for (int index = 0; index < std::ssize(selected_); ++index) {
    const IrInstruction& user = graph_[index];
    if (user.operands.empty()) continue;
    const int source = through_casts(user.operands[0]);
    if (graph_[source].users.size() != 1 || graph_[source].block != user.block) continue;
    if (graph_[source].opcode == "load" &&
        (is_kind(user, VectorOperation::Widen) || is_kind(user, VectorOperation::Unpack)))
      selected_[index].issue = {.latency =
                                    is_kind(user, VectorOperation::Widen) ? core_.widen_latency - 1 : 0};
    if (user.opcode == "store" && is_kind(graph_[source], VectorOperation::Narrow)) {
      selected_[source].issue = {};
      selected_[index].access->delay = core_.narrow_latency - 1;
    }
  }
}

// Inlining leaves what `restrict` promised as lists of scopes.
bool Selection::is_scoped_apart(int one, int other) const {
  const std::string_view scopes = attachment(graph_[one].text, "!alias.scope ");
  const std::string_view excluded = attachment(graph_[other].text, "!noalias ");
  if (scopes.empty() || excluded.empty()) return false;
  const std::vector<std::string_view> own = module_.node(scopes).items();
  const std::vector<std::string_view> avoided = module_.node(excluded).items();
  return std::ranges::find_first_of(own, avoided) != own.end();
}

bool Selection::may_meet(int one, int other, bool in_one_iteration) const {
  using enum Address::Object;
  const Selected::MemoryAccess& a = *selected_[one].access;
  const Selected::MemoryAccess& b = *selected_[other].access;
  if (a.address.object == Constant || b.address.object == Constant) return false;
  if (a.address.base == b.address.base) {
    if (!in_one_iteration && a.is_stepped) return false;
    return a.address.offset < b.address.offset + b.bytes && b.address.offset < a.address.offset + a.bytes;
  }
  if (a.address.root == b.address.root && !a.address.root.empty()) return !(a.is_stepped && b.is_stepped);
  const auto stands_alone = [](const Address& at) {
    return at.object == RestrictArgument || at.object == Local;
  };
  if (stands_alone(a.address) || stands_alone(b.address) ||
      (a.address.object == Global && b.address.object == Global))
    return false;
  // By the language's rules, only bytes and vectors may be the same memory as another type.
  const auto is_typed = [](int64_t bytes) { return bytes > 1 && bytes <= 8; };
  if (is_typed(a.bytes) && is_typed(b.bytes) && graph_[one].type != graph_[other].type) return false;
  return !is_scoped_apart(one, other) && !is_scoped_apart(other, one);
}

}  // namespace tilewright
