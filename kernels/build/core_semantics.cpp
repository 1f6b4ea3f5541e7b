#include "kernels/build/core_semantics.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "device/architecture.h"
#include "kernels/analysis/llvm_module.h"
#include "kernels/source/lexer.h"
#include "support/format.h"
#include "support/system/files.h"
#include "support/text.h"

namespace tilewright {
namespace {

using llvm_ir::term;

constexpr int64_t kMaxIrBytes = 1 << 30;
constexpr std::string_view kAlign = " align ";
constexpr std::string_view kVariableList = "@tilewright_loose_variables";

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool is_aggregate(std::string_view type) {
  return type.starts_with('[') || type.starts_with('%') || type.starts_with('{') || type.starts_with("<{");
}

// One " align N" in a line.
struct Alignment {
  Alignment(std::string_view line, size_t at) : before(line.substr(0, at)) {
    const char* end = line.data() + line.size();
    after = {std::from_chars(line.data() + at + kAlign.size(), end, bytes).ptr, end};
  }

  std::string with(int other) const { return format("{} align {}{}", before, other, after); }

  std::string_view before;
  std::string_view after;
  int bytes = 0;
};

std::optional<Alignment> last_alignment(std::string_view line) {
  const size_t at = line.rfind(kAlign);
  return at == kNowhere ? std::nullopt : std::optional(Alignment(line, at));
}

// ", !dbg !12", or nothing.
std::string_view location_of(std::string_view line) {
  const size_t at = line.rfind(", !dbg ");
  return at == kNowhere ? "" : line.substr(at, line.find(',', at + 1) - at);
}

class Rewriter {
 public:
  std::string rewrite(std::string_view ir) && {
    const std::vector<std::string_view> lines = lines_of(ir);
    text_.reserve(ir.size() + ir.size() / 8);
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string_view line = lines[i];
      if (line.starts_with('@')) {
        global(line);
      } else if (line.starts_with("define ")) {
        function(line);
      } else if (line.starts_with("  ")) {
        // An invoke has its location on its second line.
        const bool goes_on = i + 1 < lines.size() && contains(lines[i + 1], "  to label ");
        location_ = location_of(lines[goes_on ? i + 1 : i]);
        instruction(line);
      } else if (const size_t value = line.find(", value: %");
                 value != kNowhere && contains(line, "= !DITemplateValueParameter(")) {
        // Clang prints no definition of a struct that only debug information names, and could not read this
        // back.
        emit(format("{}, value: i32 0)", line.substr(0, value)));
      } else {
        emit(line);
      }
    }
    if (wants_variable_list_) emit_variable_list();
    return std::move(text_);
  }

 private:
  void emit(std::string_view line) { text_.append(line) += '\n'; }

  std::string emit_value(std::string_view operation) {
    std::string name = format("%tilewright.{}", values_++);
    emit(format("  {} = {}{}", name, operation, location_));
    return name;
  }

  //   @taps = internal constant [64 x i16] [...], align 16, !dbg !6
  void global(std::string_view line) {
    const std::string_view name = term(line, " ");
    if (name == kVariableList) {
      wants_variable_list_ = true;
      return;
    }
    std::string_view rest = line.substr(name.size());
    std::set<std::string_view> words;
    while (consume(rest, " ") && !words.contains("global") && !words.contains("constant")) {
      rest.remove_prefix(words.insert(term(rest, " ")).first->size());
    }
    const std::string_view type = term(rest, " ,");
    const std::optional<Alignment> declared = last_alignment(line);
    if (!is_aggregate(type) || !declared || declared->bytes >= kMaxVectorAlignment ||
        words.contains("external") || words.contains("appending") || name.starts_with("@.str")) {
      return emit(line);
    }
    emit(declared->with(kMaxVectorAlignment));
    if (!words.contains("private") && !words.contains("thread_local")) {
      loose_variables_.push_back(
          format("{{ptr, ptr, i32}} {{ptr {0}, ptr getelementptr ({1}, ptr {0}, i32 1), i32 {2}}}", name,
                 type, declared->bytes));
    }
  }

  void emit_variable_list() {
    loose_variables_.emplace_back("{ptr, ptr, i32} zeroinitializer");
    emit(format("{} = hidden constant [{} x {{ptr, ptr, i32}}] [{}]", kVariableList, loose_variables_.size(),
                join(loose_variables_, ", ")));
  }

  void function(std::string_view line) {
    // The AIE API has no debug information, and is handed only pointers that were rounded on the way in.
    in_users_code_ = contains(line, " !dbg ");
    variables_.clear();
    location_ = {};
    emit(line);
  }

  void instruction(std::string_view line) {
    std::string_view result;
    std::string_view operation = line.substr(2);
    if (operation.starts_with('%')) {
      result = term(operation, " ");
      operation.remove_prefix(result.size());
      consume(operation, " = ");
    }
    if (consume(operation, "alloca ")) return local(line, result, operation);
    if (contains(operation, "bfloat") && round_to_bfloat(result, operation)) return;
    if (!in_users_code_) return emit(line);
    if (operation.starts_with("load <") || operation.starts_with("store <")) return vector_access(line);
    if (operation.starts_with("call ") || operation.starts_with("invoke ")) return call(line);
    emit(line);
  }

  //   %5 = alloca [128 x i16], align 16          %6 = alloca i16, i64 %count, align 16
  void local(std::string_view line, std::string_view name, std::string_view operands) {
    variables_.insert(name);
    const std::string_view type = term(operands, ",");
    const bool is_array = !operands.substr(type.size()).starts_with(", align ");
    const std::optional<Alignment> declared = last_alignment(line);
    if (!declared || !(is_array || is_aggregate(type))) return emit(line);
    emit(declared->with(std::max(declared->bytes, kMaxVectorAlignment)));
  }

  // The address that a core uses for `pointer`, whose type says that it is a multiple of `alignment`.
  std::string rounded(std::string_view pointer, int alignment) {
    if (alignment < kMinVectorAlignment || pointer.starts_with('@') || variables_.contains(pointer)) {
      return std::string(pointer);
    }
    return emit_value(format("call ptr @tilewright_aligned_address(ptr {}, i32 {})", pointer, alignment));
  }

  //   %7 = load <8 x i64>, ptr %6, align 32
  void vector_access(std::string_view line) {
    constexpr std::string_view kPointer = ", ptr ";
    const size_t lead = line.find(kPointer);
    const std::optional<Alignment> alignment = last_alignment(line);
    if (lead == kNowhere || !alignment) return emit(line);
    const size_t at = lead + kPointer.size();
    const std::string_view pointer = term(line.substr(at), ",");
    emit(format("{}{}{}", line.substr(0, at), rounded(pointer, alignment->bytes),
                line.substr(at + pointer.size())));
  }

  // A vector is copied by memcpy, or passed by reference:
  //   call void @llvm.memcpy(ptr align 32 %5, ptr align 32 %6, i64 64, i1 false)
  //   call void @f(ptr noundef nonnull align 32 dereferenceable(64) %6)
  void call(std::string_view line) {
    // What comes before the callee describes the result, and inline assembly has no callee.
    const size_t callee = line.find('@');
    std::string text;
    size_t copied = 0;
    for (size_t at = line.find(kAlign, callee); at != kNowhere; at = line.find(kAlign, copied)) {
      const Alignment alignment(line, at);
      std::string_view pointer = alignment.after;
      consume(pointer, " ");
      if (pointer.starts_with("dereferenceable")) pointer.remove_prefix(term(pointer, " ").size() + 1);
      pointer = term(pointer, ",)");
      const auto begin = static_cast<size_t>(pointer.data() - line.data());
      text += line.substr(copied, begin - copied);
      const bool is_address = pointer.starts_with('%') || pointer.starts_with("getelementptr ");
      text += rounded(pointer, is_address ? alignment.bytes : 0);
      copied = begin + pointer.size();
    }
    emit(text.append(line.substr(copied)));
  }

  //   %8 = fptrunc float %7 to bfloat       %8 = sitofp i32 %7 to bfloat       %8 = fmul bfloat %6, %7
  bool round_to_bfloat(std::string_view result, std::string_view operation) {
    const std::string_view code = term(operation, " ");
    std::string_view operands = operation.substr(code.size());
    std::string wide;
    if (code == "fptrunc" || code == "sitofp" || code == "uitofp") {
      const size_t target = operands.find(" to bfloat");
      if (target == kNowhere) return false;
      operands = operands.substr(0, target);
      wide = consume(operands, " float ") ? std::string(operands)
                                          : emit_value(format("{}{} to float", code, operands));
    } else if ((code == "fadd" || code == "fsub" || code == "fmul" || code == "fdiv") &&
               consume(operands, " bfloat ")) {
      const std::string_view left = term(operands, ",");
      const std::string_view right = term(operands.substr(left.size() + 2), ",");
      const std::string a = emit_value(format("fpext bfloat {} to float", left));
      const std::string b = emit_value(format("fpext bfloat {} to float", right));
      wide = emit_value(format("{} float {}, {}", code, a, b));
    } else {
      return false;
    }
    emit(format("  {} = call bfloat @tilewright_to_bfloat(float {}){}", result, wide, location_));
    return true;
  }

  std::string text_;
  int values_ = 0;
  std::vector<std::string> loose_variables_;
  bool wants_variable_list_ = false;

  bool in_users_code_ = false;
  std::set<std::string_view> variables_;  // this function's, which are where they should be
  std::string_view location_;             // this instruction's
};

}  // namespace

std::string with_core_semantics(std::string_view ir) { return Rewriter().rewrite(ir); }

ProcessResult compile_as_core(Workspace& workspace, const HostCodeOptions& options,
                              const std::vector<std::string>& flags) {
  const std::string ir = workspace.output("kernel.ll");
  ProcessResult front = workspace.compile_to_ir(flags, ir);
  if (!front.succeeded()) return front;
  const std::string rewritten = workspace.output("core.ll");
  write_file(rewritten, with_core_semantics(read_file(ir, kMaxIrBytes)));

  std::vector<std::string> command = workspace.toolchain().command(options);
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-x", "ir", rewritten});
  ProcessResult back = workspace.run(command);
  back.errors.insert(0, front.errors);
  return back;
}

}  // namespace tilewright
