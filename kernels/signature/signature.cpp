#include "kernels/signature/signature.h"

#include <algorithm>
#include <array>
#include <functional>

#include "kernels/build/messages.h"
#include "kernels/signature/core_layout.h"
#include "kernels/source/lexer.h"
#include "kernels/source/main_file.h"
#include "support/format.h"

namespace tilewright {
namespace {

using Shapes = std::vector<TypeShape>;

constexpr size_t kMaxOverloadsShown = 8;

// As Clang spells them, with the sizes that they have on a core.
constexpr auto kNumbers = std::to_array<std::pair<std::string_view, ElementType>>({
    {"bool", ElementType::Bool},
    {"char", ElementType::Int8},
    {"signed char", ElementType::Int8},
    {"unsigned char", ElementType::UInt8},
    {"char8_t", ElementType::UInt8},
    {"short", ElementType::Int16},
    {"unsigned short", ElementType::UInt16},
    {"char16_t", ElementType::UInt16},
    {"int", ElementType::Int32},
    {"wchar_t", ElementType::Int32},
    {"unsigned int", ElementType::UInt32},
    {"char32_t", ElementType::UInt32},
    {"long", ElementType::Int32},
    {"long long", ElementType::Int64},
    {"unsigned long", ElementType::UInt32},
    {"unsigned long long", ElementType::UInt64},
    {"__bf16", ElementType::BFloat16},
    {"float", ElementType::Float32},
    {"double", ElementType::Float64},
});

std::optional<ElementType> element_of(const TypeShape& shape) {
  for (const auto& [name, element] : kNumbers) {
    if (name == shape.builtin) return element;
  }
  return std::nullopt;
}

bool plainly_returns_void(const FunctionDeclaration& function) {
  return (function.type.starts_with("void (") && !function.type.starts_with("void (*")) ||
         function.type.ends_with("-> void");
}

SourceLocation location_of(const FunctionDeclaration& function, const SourceTree& tree) {
  const std::string_view before = std::string_view(tree.files.at(function.file)).substr(0, function.begin);
  return location_in(tree, function.file, 1 + static_cast<int>(std::ranges::count(before, '\n')));
}

// The functions that the text defines, or else those that it declares. Helpers count only if there is
// nothing else.
std::vector<const FunctionDeclaration*> candidates(const Declarations& declarations,
                                                   const PackedSource& packed) {
  std::vector<const FunctionDeclaration*> found;
  for (const FunctionDeclaration& function : declarations.functions) {
    if (function.file == packed.text_file) found.push_back(&function);
  }
  const auto prefer = [&](auto is_wanted) {
    if (std::ranges::any_of(found, is_wanted)) std::erase_if(found, std::not_fn(is_wanted));
  };
  prefer([](const FunctionDeclaration* function) { return function->is_defined; });
  prefer([](const FunctionDeclaration* function) { return !function->is_internal; });
  if (std::ranges::any_of(found, &FunctionDeclaration::has_c_linkage)) {
    prefer(
        [](const FunctionDeclaration* function) { return function->has_c_linkage || function->is_template; });
  }
  return found;
}

std::vector<std::string> entry_names(const Declarations& declarations, const PackedSource& packed) {
  std::vector<std::string> names;
  for (const FunctionDeclaration* function : candidates(declarations, packed)) {
    std::string name = function->qualified_name();
    if (plainly_returns_void(*function) && std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  }
  return names;
}

class SignatureReader {
 public:
  SignatureReader(const KernelSource& source, const PackedSource& packed)
      : source_(source), packed_(packed), reader_(packed) {}

  Signature read() && {
    // If the guess is right, and it is no template, one run of Clang answers everything.
    const std::string& guess = source_.entry.empty() ? reader_.likely_entry() : source_.entry;
    probe_ = is_identifier(guess) ? type_probe(name_of(guess)) : "";
    declarations_ = reader_.read(probe_);
    signature_.entry = choose_entry();
    signature_.where = location_of(entry(), packed_.tree);
    if (entry().is_variadic) fail_parameter("...", "takes any number of arguments");
    check_template_arguments();

    std::string probe =
        signature_.missing.empty() ? type_probe(name_of(entry(), source_.template_arguments)) : "";
    if (entry().is_template || probe != probe_ || find(kPlainProbe) == nullptr) {
      probe_ = pattern_probe(entry()) + probe;
      declarations_ = reader_.read(probe_);
    }
    find_system_overloads();
    check_result();
    check_specialisation();
    check_syntax();
    for (size_t i = 0; i < entry().parameters.size(); ++i) add_parameter(i);
    check_layouts();
    return std::move(signature_);
  }

 private:
  const FunctionDeclaration& entry() const { return signature_.entry; }

  const Shapes* find(std::string_view probe) const {
    const auto found = declarations_.probes.find(probe);
    if (found == declarations_.probes.end() || found->second.size() != entry().parameters.size() + 1)
      return nullptr;
    return &found->second;
  }

  Diagnostic clang_errors(std::string_view probe) const {
    return compile_errors(reader_.read_in_full(probe).errors, packed_.tree);
  }

  // A function that is declared ahead and defined last is usually a helper of the one before it.
  const FunctionDeclaration* last_function() const {
    const std::vector<const FunctionDeclaration*> found = candidates(declarations_, packed_);
    for (auto function = found.rbegin(); function != found.rend(); ++function) {
      if ((*function)->has_c_linkage || !(*function)->is_declared_ahead) return *function;
    }
    return found.empty() ? nullptr : found.back();
  }

  std::vector<const FunctionDeclaration*> functions_named(const std::string& name) const {
    std::vector<const FunctionDeclaration*> qualified;
    std::vector<const FunctionDeclaration*> unqualified;
    for (const FunctionDeclaration& function : declarations_.functions) {
      if (function.qualified_name() == name || "::" + function.qualified_name() == name)
        qualified.push_back(&function);
      if (function.name == name) unqualified.push_back(&function);
    }
    return qualified.empty() ? unqualified : qualified;
  }

  FunctionDeclaration choose_entry() const {
    const FunctionDeclaration* last = source_.entry.empty() ? last_function() : nullptr;
    const std::string name = last != nullptr ? last->qualified_name() : source_.entry;
    const std::vector<const FunctionDeclaration*> found = functions_named(name);
    if (found.empty()) fail_no_entry();
    if (found.size() == 1) return *found[0];
    if (std::ranges::count_if(found, &FunctionDeclaration::has_c_linkage) == 1) {
      return **std::ranges::find_if(found, &FunctionDeclaration::has_c_linkage);
    }
    Diagnostic overloads{.id = "kernel-overloaded",
                         .message = format("{} functions are called '{}'", found.size(), name),
                         .hint = found[0]->is_overloaded ? "give the entry a name of its own"
                                                         : "name the entry with its namespace"};
    for (const FunctionDeclaration* function :
         std::span(found).first(std::min(found.size(), kMaxOverloadsShown)))
      overloads.notes.push_back(location_of(*function, packed_.tree).str());
    throw KernelError(overloads);
  }

  [[noreturn]] void fail_no_entry() const {
    const std::vector<std::string> names = entry_names(declarations_, packed_);
    Diagnostic problem{
        .id = "kernel-entry",
        .message = source_.entry.empty() ? "the kernel's source defines no function"
                                         : format("the kernel's source has no function '{}'", source_.entry),
        .hint = names.empty() ? "define one, such as: void copy(uint8_t* in, uint8_t* out) { ... }"
                              : "set top_function to one of " + quoted_list(names)};
    if (!reader_.read_in_full("").errors.empty()) {
      const Diagnostic errors = clang_errors("");
      problem.where = errors.where;
      problem.notes = errors.notes;
    }
    throw KernelError(problem);
  }

  [[noreturn]] void fail_template(std::string message, std::string hint,
                                  std::vector<std::string> notes = {}) const {
    throw KernelError({.id = "template-argument",
                       .message = std::move(message),
                       .where = signature_.where,
                       .notes = std::move(notes),
                       .hint = std::move(hint)},
                      Builtin::Value);
  }

  void check_template_arguments() {
    std::vector<std::string> names;
    for (const DeclaredTemplateParameter& parameter : entry().template_parameters) {
      if (parameter.kind.empty()) {
        fail_template(format("the template parameter '{}' of '{}' is a pack or a template", parameter.name,
                             entry().name),
                      "call it from an entry whose template parameters are single types and values");
      }
      names.push_back(parameter.name);
      if (!parameter.has_default && !source_.template_arguments.contains(parameter.name)) {
        signature_.missing.push_back(parameter.name);
      }
    }
    for (const auto& [name, value] : source_.template_arguments) {
      if (std::ranges::count(names, name) == 0) {
        fail_template(
            format("'{}' has no template parameter '{}'", entry().name, name),
            names.empty() ? "call it as it is: it is not a template" : "give " + quoted_list(names));
      }
      if (value.empty() || value.find_first_of("\r\n;#") != std::string::npos) {
        fail_template(format("'{}' is not a type or a value, as '{}' needs", value, name),
                      "give a type such as int16_t, or a constant such as 32");
      }
    }
  }

  // The syntax tree leaves out the C library and the intrinsics, so only a failed probe shows that the entry
  // shares its name with one of theirs.
  void find_system_overloads() {
    if (entry().is_template || entry().is_overloaded || !has_errors_in_main(declarations_)) return;
    if (reader_.read("").has_own_errors) return;
    signature_.entry.is_overloaded = true;
    probe_ = pattern_probe(entry()) + type_probe(name_of(entry(), {}));
    declarations_ = reader_.read(probe_);
  }

  void check_result() const {
    if (plainly_returns_void(entry())) return;
    for (const std::string_view probe : {kWrittenProbe, kPatternProbe}) {
      const Shapes* shapes = find(probe);
      if (shapes == nullptr) continue;
      const TypeShape& result = shapes->front();
      if (!result.is_buffer && (result.builtin == "void" || (result.is_open && entry().is_template))) return;
      break;
    }
    throw KernelError(
        {.id = "kernel-result",
         .message = format("the return type of the entry '{}' should be void", entry().name),
         .where = signature_.where,
         .hint = "write results through a pointer; if this is a helper, name the entry with top_function"});
  }

  // Errors that the user's own text has anyway wait for the build.
  void check_specialisation() const {
    if (!entry().is_template || !signature_.missing.empty()) return;
    if (!has_errors_in_main(declarations_)) return;
    if (reader_.read("").has_own_errors) return;
    const std::string probe = type_probe(name_of(entry(), source_.template_arguments));
    if (!has_errors_in_main(reader_.read(probe))) return;
    std::vector<std::string> arguments;
    arguments.reserve(source_.template_arguments.size());
    for (const auto& [name, value] : source_.template_arguments)
      arguments.push_back(format("{} = {}", name, value));
    fail_template(format("'{}' cannot be specialised with {}", entry().name, join(arguments, ", ")),
                  "give each type parameter a type, and each value parameter a constant that fits it",
                  clang_errors(probe).notes);
  }

  // Clang recovers from a forgotten comma by dropping parameters, which would mislead every later message.
  void check_syntax() {
    if (!declarations_.has_own_errors) return;
    const Diagnostic errors = compile_errors(declarations_.errors, packed_.tree);
    const std::string_view declaration =
        std::string_view(packed_.tree.files.at(entry().file)).substr(entry().begin);
    const auto lines = std::ranges::count(declaration.substr(0, declaration.find('{')), '\n');
    const int line = errors.where.line - signature_.where.line;
    if (errors.where.file == entry().file && line >= 0 && line <= lines &&
        errors.str().find("error: expected") != std::string::npos) {
      signature_.unreadable = errors;
    }
  }

  bool has_errors_in_main(const Declarations& declarations) const {
    return std::ranges::any_of(lines_of(declarations.errors), [&](std::string_view line) {
      return line.starts_with("./" + packed_.tree.main) && line.find("error: ") != std::string_view::npos;
    });
  }

  [[noreturn]] void fail_parameter(
      std::string_view name, std::string_view fault,
      std::string hint = "take numbers, bools and enums by value, and all other data by pointer") const {
    throw KernelError({.id = "kernel-parameter",
                       .message = format("the parameter '{}' of '{}' {}", name, entry().name, fault),
                       .where = signature_.where,
                       .hint = std::move(hint)},
                      Builtin::Type);
  }

  // Only a buffer of something other than plain numbers costs a run of Clang.
  void check_layouts() const {
    const Shapes* shapes = find(kPlainProbe);
    const auto may_differ = [](const TypeShape& shape) {
      return shape.is_buffer && shape.builtin != "void" && !element_of(shape);
    };
    if (!signature_.missing.empty() || shapes == nullptr || std::ranges::none_of(*shapes, may_differ)) return;
    if (const auto difference =
            find_layout_difference(reader_, name_of(entry(), source_.template_arguments))) {
      fail_parameter(entry().parameters.at(difference->parameter).name,
                     "would hold other data on the NPU: " + difference->fault, difference->hint);
    }
  }

  // A `long` scalar is passed as 32 bits and widened. A buffer of them cannot be, as host code indexes it.
  void add_long(size_t index, const Parameter& parameter, bool is_enum) {
    const bool is_signed = parameter.element == ElementType::Int32;
    if (!parameter.is_buffer && !is_enum) return signature_.widened.push_back({index, is_signed});
    fail_parameter(
        parameter.name,
        format("is a '{}', whose {} 8 bytes on the simulator and 4 on the NPU", parameter.c_type,
               parameter.is_buffer ? "elements have" : "value has"),
        format("{1} {0}int32_t, or {0}int64_t if it needs 64 bits", is_signed ? "" : "u",
               parameter.is_buffer ? "declare the elements as" : "give the enum the underlying type"));
  }

  void add_parameter(size_t index) {
    const DeclaredParameter& declared = entry().parameters[index];
    const auto shape_in = [&](std::string_view probe) {
      const Shapes* shapes = find(probe);
      return shapes != nullptr && declared.is_valid ? &(*shapes)[index + 1] : nullptr;
    };
    const TypeShape* pattern = shape_in(kPatternProbe);
    const TypeShape* written = shape_in(kWrittenProbe);
    const TypeShape* shape = find(kPlainProbe) != nullptr ? shape_in(kPlainProbe) : pattern;

    Parameter parameter{.name = declared.name, .c_type = declared.type};
    parameter.is_buffer = shape != nullptr ? shape->is_buffer : declared.type.find('*') != std::string::npos;
    if (shape != nullptr) parameter.element = element_of(*shape);
    if (written != nullptr) parameter.extent = written->extent;
    if (shape != nullptr && (shape->builtin == "long" || shape->builtin == "unsigned long"))
      add_long(index, parameter, written != nullptr && written->is_enum);
    if (!parameter.is_buffer && !parameter.element) {
      if (shape != nullptr && !shape->is_open) {
        fail_parameter(declared.name,
                       format("is a '{}', which is neither a buffer nor a number", declared.type));
      }
      if (signature_.missing.empty()) signature_.unreadable = clang_errors("");
    }
    signature_.parameters.push_back(std::move(parameter));
    signature_.template_indices.push_back(pattern != nullptr ? pattern->template_index : -1);
  }

  const KernelSource& source_;
  const PackedSource& packed_;
  DeclarationReader reader_;
  std::string probe_;
  Declarations declarations_;
  Signature signature_;
};

}  // namespace

void Signature::check_callable() const {
  if (unreadable) throw KernelError(naming_kernel(*unreadable, entry.name), Builtin::CalledProcess);
  if (missing.empty()) return;
  std::vector<std::string> keywords;
  keywords.reserve(missing.size());
  for (const std::string& name : missing) keywords.push_back(name + "=...");
  throw KernelError(
      {.id = "template-unspecialised",
       .message = format("'{}' is a template, and lacks {} for {}", entry.name,
                         missing.size() == 1 ? "an argument" : "arguments", quoted_list(missing)),
       .where = where,
       .hint = format("call specialize({}) first", join(keywords, ", "))},
      Builtin::Type);
}

Signature read_signature(const KernelSource& source, const PackedSource& packed) {
  return SignatureReader(source, packed).read();
}

std::vector<std::string> read_entry_points(const PackedSource& packed) {
  return entry_names(DeclarationReader(packed).read(""), packed);
}

}  // namespace tilewright
