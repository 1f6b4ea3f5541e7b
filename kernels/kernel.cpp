#include "kernels/kernel.h"

#include <algorithm>
#include <mutex>

#include "kernels/signature/signature.h"
#include "kernels/source/lexer.h"
#include "kernels/source/main_file.h"
#include "kernels/source/packing.h"
#include "kernels/source/relocation.h"
#include "kernels/source/source_text.h"
#include "support/format.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

// A path without a file name stands for the folder in which a text was given.
KernelSource anchored(KernelSource source) {
  std::error_code deleted;  // A text needs no working directory.
  source.path = source.path.empty() ? "/" / fs::current_path(deleted) / "" : fs::absolute(source.path);
  for (fs::path& folder : source.include_directories) folder = fs::absolute(folder.empty() ? "." : folder);
  for (fs::path& file : source.other_sources) file = fs::absolute(file.empty() ? "." : file);
  return source;
}

// Riallto's test: anywhere in the text, with any spaces and tabs.
bool says_extern_c(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  return text.find("extern\"C\"") != std::string::npos;
}

[[noreturn]] void fail_linkage(const KernelSource& source, std::vector<std::string> notes = {}) {
  const bool is_one_word = !source.text.empty() && source.text.find_first_of("\n{(") == std::string::npos;
  if (is_one_word && !source.path.has_filename())
    notes.emplace_back("this was taken as C++, not as a file's name");
  throw KernelError({.id = "kernel-linkage",
                     .message = "extern \"C\" not found. A kernel's entry needs it, unless it is a template",
                     .notes = std::move(notes),
                     .hint = "write extern \"C\" in front of the entry"},
                    Builtin::Syntax);
}

// Refuses, without asking Clang, a text whose entry cannot be a template.
void check_may_be_template(const KernelSource& source, std::string_view text) {
  bool has_template = false;
  bool has_conditions = false;
  int open_braces = 0;
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    has_template |= token == "template" || token == "auto";
    has_conditions |= token.kind == TokenKind::Directive && token.text.find("else") != std::string_view::npos;
    open_braces += static_cast<int>(token == "{") - static_cast<int>(token == "}");
  }
  if (!has_template && source.entry.empty()) fail_linkage(source);
  if (open_braces != 0 && !has_conditions)
    fail_linkage(source, {"the braces in the text do not balance, either"});
}

Signature read_checked_signature(const KernelSource& source, const PackedSource& packed) {
  if (source.boilerplate || says_extern_c(source.text)) return read_signature(source, packed);
  check_may_be_template(source, packed.tree.files.at(packed.text_file));
  try {
    Signature signature = read_signature(source, packed);
    if (signature.entry.is_template || signature.entry.has_c_linkage) return signature;
  } catch (const KernelError&) {
    // The missing linkage comes before any other fault of a plain function.
    const Declarations declarations = DeclarationReader(packed).read("");
    if (std::ranges::any_of(declarations.functions, &FunctionDeclaration::is_template)) throw;
  }
  fail_linkage(source);
}

// The same place in `text`, which differs from `packed` only inside directives.
size_t same_offset(std::string_view text, std::string_view packed, size_t offset) {
  const std::string_view before = packed.substr(0, offset);
  const size_t column = offset - (before.rfind('\n') + 1);
  const std::string_view line = lines_of(text).at(std::ranges::count(before, '\n'));
  return line.data() - text.data() + std::min(column, line.size());
}

// If the file has gone, as a temporary one does, the text that was last read stands.
PackedSource read_files(KernelSource& source, FileStamps& stamps) {
  if (source.path.has_filename() && stamps.note(source.path)) source.text = read_source(source.path);
  return pack(source, kSignatureArchitecture, stamps);
}

}  // namespace

struct Kernel::State {
  State(KernelSource source, PackedSource files)
      : given_entry(source.entry),
        packed(std::move(files)),
        signature(read_checked_signature(source, packed)) {
    source.entry = signature.entry.qualified_name();
    type = {std::move(source), signature.parameters};
  }

  std::string given_entry;  // empty if the entry is whichever function comes last
  PackedSource packed;
  Signature signature;
  KernelType type;
};

// What the files held when a kernel, or any copy or rereading of it, last looked.
struct Kernel::Watch {
  struct Reading {
    std::shared_ptr<const State> state;
    FileStamps stamps;
  };

  std::shared_ptr<const Reading> last() {
    const std::scoped_lock lock(mutex_);
    return last_;
  }

  void set(Reading reading) {
    auto next = std::make_shared<const Reading>(std::move(reading));
    const std::scoped_lock lock(mutex_);
    last_.swap(next);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Reading> last_;
};

Kernel::Kernel(KernelSource source) : watch_(std::make_shared<Watch>()) {
  source = anchored(std::move(source));
  FileStamps stamps;
  PackedSource packed = read_files(source, stamps);
  state_ = std::make_shared<State>(std::move(source), std::move(packed));
  watch_->set({state_, std::move(stamps)});
}

std::optional<Kernel> Kernel::reread() const {
  const std::shared_ptr<const Watch::Reading> last = watch_->last();
  std::shared_ptr<const State> state = last->state;
  if (!last->stamps.hold()) {
    KernelSource source = state->type.source;
    source.entry = state->given_entry;
    restore_files(source, state->packed);
    FileStamps stamps;
    PackedSource packed = read_files(source, stamps);
    if (packed != state->packed) state = std::make_shared<State>(std::move(source), std::move(packed));
    watch_->set({state, std::move(stamps)});
  }
  if (state == state_) return std::nullopt;
  Kernel edited = *this;
  edited.state_ = std::move(state);
  return edited;
}

const KernelSource& Kernel::source() const { return state_->type.source; }

std::string Kernel::name() const { return state_->signature.entry.name; }

std::string Kernel::completed_text() const {
  std::string text = clean_text(source().text);
  if (!source().boilerplate) return text;
  const FunctionDeclaration& entry = state_->signature.entry;
  const PackedSource& packed = state_->packed;
  if (!entry.is_template && !entry.has_c_linkage && entry.file == packed.text_file) {
    const std::string& read = packed.tree.files.at(packed.text_file);
    const size_t begin = same_offset(text, read, entry.begin);
    const size_t end = same_offset(text, read, entry.end);
    if (text[end - 1] == '}') {
      text.insert(end, "\n}  // extern \"C\"\n");
      text.insert(begin, "extern \"C\" {\n");
    } else {
      text.insert(begin, "extern \"C\" ");  // A macro writes the function.
    }
  }
  return std::string(kBoilerplate) + text;
}

const std::vector<Parameter>& Kernel::parameters() const { return state_->type.parameters; }

std::vector<TemplateParameter> Kernel::template_parameters() const {
  std::vector<TemplateParameter> open;
  for (const DeclaredTemplateParameter& parameter : state_->signature.entry.template_parameters) {
    if (source().template_arguments.contains(parameter.name)) continue;
    if (parameter.is_named || !parameter.has_default) {
      open.push_back({parameter.name, parameter.kind, parameter.has_default});
    }
  }
  return open;
}

Kernel Kernel::specialize(const std::map<std::string, std::string>& arguments) const {
  if (arguments.empty()) return current();
  KernelSource specialized = current().source();
  specialized.entry = state_->given_entry;
  for (const auto& [name, value] : arguments) specialized.template_arguments[name] = value;
  return Kernel(std::move(specialized));
}

Kernel Kernel::deduce(std::span<const std::optional<ElementType>> elements) const {
  if (const std::optional<Kernel> edited = reread()) return edited->deduce(elements);
  const Signature& signature = state_->signature;
  std::map<std::string, size_t> deciders;  // for each template parameter, the parameter that gives its type
  for (const bool from_buffers : {true, false}) {
    for (size_t i = 0; i < std::min(elements.size(), parameters().size()); ++i) {
      if (!elements[i] || parameters()[i].is_buffer != from_buffers || signature.template_indices[i] < 0)
        continue;
      const std::string& name = signature.entry.template_parameters.at(signature.template_indices[i]).name;
      if (source().template_arguments.contains(name)) continue;
      const size_t first = deciders.try_emplace(name, i).first->second;
      if (!from_buffers || elements[first] == elements[i]) continue;
      throw KernelError(
          {.id = "template-deduction",
           .message = format("'{}' of '{}' cannot be both {}, as '{}' is, and {}, as '{}' is", name,
                             this->name(), numpy_name(*elements[first]), parameters()[first].name,
                             numpy_name(*elements[i]), parameters()[i].name),
           .where = signature.where,
           .hint = format("pass arrays of one dtype, or call specialize({}=...)", name)},
          Builtin::Type);
    }
  }
  std::map<std::string, std::string> arguments;
  for (const auto& [name, decider] : deciders) arguments[name] = c_name(*elements[decider]);
  return specialize(arguments);
}

bool Kernel::is_complete() const { return state_->signature.missing.empty(); }

std::shared_ptr<const KernelType> Kernel::type() const {
  const std::shared_ptr<const State> state = current().state_;
  state->signature.check_callable();
  return {state, &state->type};
}

KernelSource current_source(const KernelType& traced) {
  const std::shared_ptr<const KernelType> type = Kernel(traced.source).type();
  if (type->parameters == traced.parameters) return type->source;
  throw KernelError({.id = "kernel-changed",
                     .message = format("the parameters of '{}' have been edited since the graph was traced",
                                       traced.source.entry),
                     .hint = "trace the graph again"});
}

KernelSource read_kernel_file(const fs::path& path) {
  return {.text = read_source(path), .path = fs::absolute(path)};
}

std::vector<std::string> entry_points(KernelSource source) {
  return read_entry_points(pack(anchored(std::move(source)), kSignatureArchitecture));
}

}  // namespace tilewright
