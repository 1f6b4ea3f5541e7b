#include "kernels/counting/opaque_operations.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "kernels/analysis/llvm_module.h"
#include "kernels/include/tilewright/operations.h"
#include "kernels/source/lexer.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

constexpr std::string_view kMark = "call void @tilewright_issues(i64 noundef ";
constexpr std::string_view kOpaque = "define weak hidden ";
// A compiler turns a copy of up to so many words, or bytes if it is not aligned, into loads and stores.
constexpr int64_t kMaxInlineAccesses = 32;
constexpr int kLeastVectorAlignment = 16;

// How a function receives one argument.
struct IrParameter {
  std::string_view declaration;
  std::string_view name;
  std::string_view type;
  int64_t pointee_bytes = 0;  // of a reference or a result; 0 for a value
  bool is_result = false;

  std::string value_type() const {
    if (pointee_bytes == 0) return std::string(type);
    return pointee_bytes <= 8 ? format("i{}", 8 * pointee_bytes) : format("<{} x i8>", pointee_bytes);
  }
};

class OperationWrapper {
 public:
  explicit OperationWrapper(std::string_view ir) : ir_(ir), module_(ir) {}

  std::string rewrite() && {
    std::map<const char*, std::pair<std::string_view, uint64_t>> marked;  // by header
    for (const auto& [name, function] : module_.functions) {
      for (const std::string_view line : function.lines) {
        if (line.starts_with(kMark))
          marked[function.header.data()] = {name, llvm_ir::leading_number(line.substr(kMark.size()))};
      }
    }
    text_.reserve(ir_.size() + ir_.size() / 4);
    for (const std::string_view line : lines_of(ir_)) {
      if (const auto found = marked.find(line.data()); found != marked.end()) {
        wrap(line, found->second.first, found->second.second);
      } else if (line.starts_with("  ")) {
        instruction(line);
      } else {
        emit(line);
      }
    }
    emit_helpers();
    return std::move(text_);
  }

 private:
  void emit(std::string_view line) { text_.append(line) += '\n'; }

  IrParameter parameter_of(std::string_view declaration) const {
    IrParameter parameter{declaration, declaration.substr(declaration.rfind(' ') + 1),
                          llvm_ir::term(declaration, " ")};
    for (const std::string_view attribute : {" sret(", " byval(", " dereferenceable("}) {
      const size_t at = declaration.find(attribute);
      if (at == kNowhere) continue;
      std::string_view inner = declaration.substr(at + attribute.size());
      parameter.is_result = attribute == " sret(";
      parameter.pointee_bytes =
          attribute == " dereferenceable(" ? llvm_ir::leading_number(inner) : module_.read_type(inner).bytes;
      break;
    }
    return parameter;
  }

  // The function keeps its name, but now loads its operands and calls the operation, which stores them again
  // for the host's code.
  void wrap(std::string_view header, std::string_view name, uint64_t code) {
    const size_t name_at = header.find('@');
    const size_t open = header.find('(', name_at + name.size());
    const std::string_view list = llvm_ir::term(header.substr(open + 1), ")");
    const std::string_view returned = llvm_ir::skip_to_type(header.substr(0, name_at - 1));
    const bool looks_up = std::bit_cast<VectorOperation>(code).kind == VectorOperation::Lookup;
    const std::string operation = format("@{}{}.{}", kOperationPrefix, code, count_);
    const std::string host = format("@tilewright.host.{}", count_++);

    std::string result_type(returned);
    std::string loads, spills, result;
    std::vector<std::string> values, declarations;
    for (const std::string_view declaration : llvm_ir::split_terms(list)) {
      const IrParameter parameter = parameter_of(declaration);
      declarations.emplace_back(declaration);
      const std::string type = parameter.value_type();
      if (parameter.pointee_bytes == 0) {
        values.push_back(format("{} {}", type, parameter.name));
        continue;
      }
      spills += format("  {} = alloca {}, align 1024\n", parameter.name, type);
      if (parameter.is_result) {
        result_type = type;
        result = parameter.name;
        continue;
      }
      const std::string value = format("%value.{}", values.size());
      values.push_back(format("{} {}", type, value));
      loads += format("  {} = load {}, ptr {}, align 1\n", value, type, parameter.name);
      spills += format("  store {} {}, ptr {}\n", type, value, parameter.name);
    }
    const std::string operands = join(values, ", ");
    const std::string arguments = join(declarations, ", ");

    emit(format("{} {{\nentry:\n{}  %result = call {} {}({})", header.substr(0, header.rfind(" {")), loads,
                result_type, operation, operands));
    emit(result.empty() ? format("  ret {} %result\n}}", result_type)
                        : format("  store {} %result, ptr {}, align 1\n  ret void\n}}", result_type, result));
    // As far as the optimiser knows, the modes are the only memory that an operation reads.
    emit(format("{}{} {}({}) noinline nounwind willreturn {} {{\nentry:\n{}", kOpaque, result_type, operation,
                operands, looks_up ? "memory(read)" : "speculatable memory(inaccessiblemem: read)", spills));
    emit(result.empty() ? format("  %result = call {} {}({})", returned, host, arguments)
                        : format("  call void {}({})\n  %result = load {}, ptr {}", host, arguments,
                                 result_type, result));
    emit(format("  ret {} %result\n}}", result_type));
    std::string attributes(header.substr(open + list.size() + 2));
    if (const size_t at = attributes.find(" comdat"); at != kNowhere)
      attributes.erase(at, std::strlen(" comdat"));
    emit(format("define internal {} {}({}){}", returned, host, list, attributes));
  }

  void instruction(std::string_view line) {
    if (const size_t at = line.find("call zeroext i1 @tilewright_is_counted()"); at != kNowhere)
      return emit(format("{}or i1 true, true", line.substr(0, at)));
    if (line.find("lanesL13core_roundingE") != kNowhere || line.find("lanesL15core_saturationE") != kNowhere)
      return mode_access(line);
    if (line.starts_with("  call void @llvm.mem") && line.find(", !dbg ") != kNowhere) return copy(line);
    emit(line);
  }

  //   %3 = load i32, ptr @mode, align 4          store i32 %3, ptr @mode, align 4
  void mode_access(std::string_view line) {
    const std::string_view mode = llvm_ir::term(line.substr(line.find('@')), ",");
    constexpr std::string_view kStore = "  store ";
    if (line.starts_with(kStore)) {
      emit(format("  call void @{}set(ptr {}, {})", kModePrefix, mode,
                  llvm_ir::term(line.substr(kStore.size()), ",")));
    } else if (const size_t at = line.find("load i32"); at != kNowhere) {
      emit(format("{}call i32 @{}get(ptr {})", line.substr(0, at), kModePrefix, mode));
    } else {
      emit(line);
    }
  }

  //   call void @llvm.memcpy.p0.p0.i64(ptr align 1 %to, ptr align 1 %from, i64 1280, i1 false), !dbg !9
  void copy(std::string_view line) {
    const size_t open = line.find('(');
    const std::string_view list = llvm_ir::term(line.substr(open + 1), ")");
    const std::vector<std::string_view> arguments = llvm_ir::split_terms(list);
    constexpr std::string_view kAlign = "align ";
    const size_t align = arguments[0].find(kAlign);
    const int64_t alignment =
        align == kNowhere ? 1 : llvm_ir::leading_number(arguments[0].substr(align + kAlign.size()));
    const std::string_view size = arguments[2].substr(arguments[2].find(' ') + 1);
    if (alignment >= kLeastVectorAlignment ||
        (!size.starts_with('%') &&
         llvm_ir::leading_number(size) <= kMaxInlineAccesses * std::min<int64_t>(alignment, kWordBytes)))
      return emit(line);
    emit(format("  call void @{}{}({}, {}, {}){}", kBytewisePrefix,
                arguments[1].starts_with("i8") ? "set" : "copy", arguments[0], arguments[1], arguments[2],
                line.substr(line.find(", !dbg "))));
  }

  void emit_helpers() {
    emit(format(
        R"({0}i32 @{1}get(ptr %mode) noinline nounwind willreturn speculatable memory(inaccessiblemem: read) {{
  %value = load i32, ptr %mode
  ret i32 %value
}}
{0}void @{1}set(ptr %mode, i32 %value) noinline nounwind willreturn memory(inaccessiblemem: write) {{
  store i32 %value, ptr %mode
  ret void
}}
{0}void @{2}copy(ptr %to, ptr %from, i64 %bytes) noinline nounwind willreturn memory(argmem: readwrite) {{
  call ptr @memmove(ptr %to, ptr %from, i64 %bytes)
  ret void
}}
{0}void @{2}set(ptr %to, i8 %byte, i64 %bytes) noinline nounwind willreturn memory(argmem: write) {{
  %value = zext i8 %byte to i32
  call ptr @memset(ptr %to, i32 %value, i64 %bytes)
  ret void
}})",
        kOpaque, kModePrefix, kBytewisePrefix));
    if (ir_.find("ptr @memmove(") == kNowhere) emit("declare ptr @memmove(ptr, ptr, i64)");
    if (ir_.find("ptr @memset(") == kNowhere) emit("declare ptr @memset(ptr, i32, i64)");
  }

  std::string_view ir_;
  llvm_ir::Module module_;
  std::string text_;
  int count_ = 0;
};

}  // namespace

std::string with_opaque_operations(std::string_view ir) { return OperationWrapper(ir).rewrite(); }

std::string transparent_header(std::string_view header) {
  const size_t name = header.find('@');
  if (!header.starts_with(kOpaque) || !is_opaque(header.substr(name + 1))) return std::string(header);
  const size_t open = header.find('(', name);
  const size_t close = open + 1 + llvm_ir::term(header.substr(open + 1), ")").size();
  return format("define internal {} alwaysinline nounwind {{",
                header.substr(kOpaque.size(), close + 1 - kOpaque.size()));
}

}  // namespace tilewright
