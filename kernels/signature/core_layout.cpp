#include "kernels/signature/core_layout.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "device/architecture.h"
#include "kernels/analysis/llvm_module.h"
#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/installation.h"

namespace tilewright {
namespace {

using llvm_ir::Metadata;

// A variable whose debug information describes every parameter. Asking for sizes instantiates templates.
constexpr std::string_view kProbe = R"({}
template <class... tilewright_P>
auto tilewright_complete(void (*)(tilewright_P...)) {{
  ((void)requires {{ sizeof(std::remove_pointer_t<std::remove_reference_t<tilewright_P>>); }}, ...);
  return static_cast<void (*)(tilewright_P...)>(nullptr);
}}
auto tilewright_layout = tilewright_complete({});
)";

// Debug information counts in bits, and so does this file.
constexpr int64_t kWord = 32;
constexpr int64_t kVectorAlignment = int64_t{8} * kBaseVectorAlignment;

struct TypeLayout {
  int64_t size = 0;
  int64_t host_alignment = 8;
  int64_t core_alignment = 8;

  void align_to(int64_t host, int64_t core) {
    host_alignment = std::max(host_alignment, host);
    core_alignment = std::max(core_alignment, core);
  }
};

class LayoutCheck {
 public:
  explicit LayoutCheck(const llvm_ir::Module& module) : module_(module) {}

  std::optional<LayoutDifference> run() && {
    const Metadata variable =
        module_.child(module_.debug_info(module_.globals.at("tilewright_layout").definition), "var");
    const Metadata function = base_of(without_sugar(module_.child(variable, "type")));
    const std::vector<std::string_view> types = module_.child(function, "types").items();
    for (size_t i = 1; i < types.size(); ++i) {  // after the result's
      const Metadata type = without_sugar(module_.node(types[i]));
      if (!is_address(type)) continue;
      const Metadata target = without_sugar(base_of(type));
      // A `const long &` is a scalar.
      if (type.field("tag") != "DW_TAG_pointer_type" && target.field("tag").empty()) continue;
      layout_of(target, "each element");
      if (!difference_) continue;
      difference_->parameter = i - 1;
      break;
    }
    return std::move(difference_);
  }

 private:
  static bool is_address(Metadata type) {
    const std::string_view tag = type.field("tag");
    return tag.ends_with("pointer_type") || tag.ends_with("reference_type") ||
           tag == "DW_TAG_ptr_to_member_type";
  }

  Metadata base_of(Metadata type) const { return module_.child(type, "baseType"); }

  Metadata without_sugar(Metadata type) const {
    while (!type.field("tag").empty() && !is_address(type) && type.number("size") == 0 &&
           type.field("elements").empty() && base_of(type))
      type = base_of(type);
    return type;
  }

  void differ(std::string fault, std::string hint) {
    if (!difference_) difference_ = {.fault = std::move(fault), .hint = std::move(hint)};
  }

  // `what` names the thing that has this type.
  TypeLayout layout_of(Metadata type, const std::string& what) {
    if (!type) return {};
    const std::string_view tag = type.field("tag");
    TypeLayout layout{.size = type.number("size")};
    if (is_address(type)) {
      differ(format("{} is a pointer, which has 8 bytes on the simulator and 4 on the NPU", what),
             "an address means nothing outside its own core: store an index, as an int32_t");
    } else if (tag.empty()) {
      check_number(type.field("name"), what);
      layout.align_to(layout.size, std::min(layout.size, kWord));
    } else if (tag == "DW_TAG_structure_type" || tag == "DW_TAG_class_type" || tag == "DW_TAG_union_type") {
      layout = layout_of_record(type);
    } else {  // an array, a vector, an enum, a typedef or a qualifier
      const TypeLayout base = layout_of(base_of(type), what);
      layout.align_to(base.host_alignment, base.core_alignment);
      if (layout.size == 0 && tag != "DW_TAG_array_type") layout.size = base.size;
      if (type.has_flag("DIFlagVector"))
        layout.align_to(layout.size, std::min(layout.size, kVectorAlignment));
    }
    layout.align_to(type.number("align"), type.number("align"));
    return layout;
  }

  // The declarations are read with int64_t as long long, so a long here is one on the core.
  void check_number(std::string_view name, const std::string& what) {
    if (name == "long double") {
      differ(format("{} is a long double, which has 16 bytes on the simulator and 8 on the NPU", what),
             "declare it double");
    } else if (name == "long" || name == "unsigned long") {
      const bool is_signed = name == "long";
      differ(format("{} is {}, which has 8 bytes on the simulator and 4 on the NPU", what,
                    is_signed ? "a long" : "an unsigned long or size_t"),
             format("declare it {0}int32_t, or {0}int64_t if it needs 64 bits", is_signed ? "" : "u"));
    }
  }

  TypeLayout layout_of_record(Metadata record) {
    TypeLayout layout{.size = record.number("size")};
    if (module_.file_of(record).starts_with(api_folder_)) {  // It has the core's layout.
      const auto natural = static_cast<int64_t>(std::bit_floor<uint64_t>(layout.size));
      layout.align_to(std::min(natural, kVectorAlignment), std::min(natural, kVectorAlignment));
      return layout;
    }
    const std::string name(record.field("name"));
    int64_t end = 0;
    for (const std::string_view id : module_.child(record, "elements").items()) {
      const Metadata member = module_.node(id);
      const std::string_view tag = member.field("tag");
      if ((tag != "DW_TAG_member" && tag != "DW_TAG_inheritance") || member.has_flag("DIFlagStaticMember"))
        continue;
      const std::string what = tag == "DW_TAG_member"
                                   ? format("'{}{}{}'", name, name.empty() ? "" : "::", member.field("name"))
                                   : format("the base '{}' of '{}'", base_of(member).field("name"), name);
      TypeLayout part = layout_of(base_of(member), what);
      part.align_to(member.number("align"), member.number("align"));
      const int64_t offset = member.number("offset");
      const bool is_bit_field = member.has_flag("DIFlagBitField");
      const int64_t size = is_bit_field ? member.number("size") : part.size;
      const bool joins_last = is_bit_field && end % part.core_alignment + size <= part.size;
      const int64_t on_core = joins_last ? end : round_up(end, part.core_alignment);
      // An offset below `on_core` means a packed member, which is at the same place on both.
      if (part.host_alignment > part.core_alignment && offset > on_core) {
        differ(format("{} is at byte {} on the simulator and {} on the NPU", what, offset / 8, on_core / 8),
               is_bit_field ? "use bit-fields of types with 32 bits at most"
                            : format("declare it alignas({}), which gives both the simulator's layout",
                                     part.host_alignment / 8));
      }
      end = std::max(end, offset + size);
      layout.align_to(part.host_alignment, part.core_alignment);
    }
    layout.align_to(record.number("align"), record.number("align"));
    const int64_t on_core = round_up(end, layout.core_alignment);
    if (layout.host_alignment > layout.core_alignment && layout.size > on_core) {
      differ(
          format("{} has {} bytes on the simulator and {} on the NPU",
                 name.empty() ? "the struct" : "'" + name + "'", layout.size / 8, on_core / 8),
          format(
              "write alignas({}) after the word 'struct' or 'union', which gives both the simulator's layout",
              layout.host_alignment / 8));
    }
    return layout;
  }

  const llvm_ir::Module& module_;
  const std::string api_folder_ = resource_directory() / "include";
  std::optional<LayoutDifference> difference_;
};

constexpr std::string_view kUnreadable = "unreadable";

// Empty if the layouts agree.
std::string ask_for_layouts(const SourceTree& tree) {
  const HostCodeOptions options{.architecture = kSignatureArchitecture};
  return remembered(Toolchain::current()->key("layouts", options).add(tree), [&]() -> std::string {
    const ProcessResult result = Workspace(tree, options)
                                     .compile({"-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                                               "-fstandalone-debug", "-o", "-"});
    if (result.status < 0) throw compile_error(result, tree, Builtin::Runtime);
    if (!result.succeeded()) return std::string(kUnreadable);
    const llvm_ir::Module module(result.output);
    const std::optional<LayoutDifference> found = LayoutCheck(module).run();
    return found ? format("{} {}\n{}", found->parameter, found->fault, found->hint) : "";
  });
}

}  // namespace

std::optional<LayoutDifference> find_layout_difference(const DeclarationReader& reader,
                                                       const EntryName& entry) {
  const std::string probe = format(kProbe, entry.declarations, entry.address);
  std::string answer = ask_for_layouts(reader.outlined(probe));
  if (answer == kUnreadable) answer = ask_for_layouts(reader.whole(probe));
  LayoutDifference difference;
  std::istringstream text(answer);
  if (!(text >> difference.parameter >> std::ws)) return std::nullopt;
  std::getline(text, difference.fault);
  std::getline(text, difference.hint);
  return difference;
}

}  // namespace tilewright
