#include "kernels/signature/declarations.h"

#include <algorithm>

#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "kernels/signature/syntax_tree.h"
#include "kernels/source/lexer.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr HostCodeOptions kOptions = {.architecture = kSignatureArchitecture};

// The host's int64_t is a long. Macros replace it and its kin with types whose names have this in front.
constexpr std::string_view kWidePrefix = "tilewright_wide_";

SourceTree with_probe(SourceTree tree, std::string_view probe) {
  std::string opening;
  for (const std::string_view signed_name : {"int64_t", "int_least64_t", "int_fast64_t", "intmax_t"}) {
    for (const bool is_signed : {true, false}) {
      opening += format(
          "typedef {2} long long {0}{1}; namespace std {{ using ::{0}{1}; }}\n#define {1} {0}{1}\n",
          kWidePrefix, format("{}{}", is_signed ? "" : "u", signed_name), is_signed ? "signed" : "unsigned");
    }
  }
  std::string& main = tree.files.at(tree.main);
  main = opening + main + std::string(probe);
  return tree;
}

void restore_names(std::string& text) {
  for (size_t at = 0; (at = text.find(kWidePrefix, at)) != std::string::npos;)
    text.erase(at, kWidePrefix.size());
}

std::optional<SourceLocation> missing_include(std::string_view errors, const SourceTree& tree) {
  for (const std::string_view line : lines_of(errors)) {
    if (line.find(": fatal error: '") != std::string_view::npos && line.ends_with("' file not found")) {
      return named_location(line, tree);
    }
  }
  return std::nullopt;
}

// Keeps every other byte where it is. False if the line is blank already.
bool blank_line(std::string& text, int number) {
  const std::vector<std::string_view> lines = lines_of(text);
  if (number > lines.size() || lines[number - 1].find_first_not_of(' ') == std::string_view::npos)
    return false;
  text.replace(lines[number - 1].data() - text.data(), lines[number - 1].size(), lines[number - 1].size(),
               ' ');
  return true;
}

bool has_own_errors(std::string_view errors, const SourceTree& tree) {
  const std::string in_probe = "./" + tree.main + ":";
  return std::ranges::any_of(lines_of(errors), [&](std::string_view line) {
    return line.find("error: ") != std::string_view::npos && !line.starts_with(in_probe);
  });
}

Declarations ask_clang(SourceTree tree) {
  std::string missing_files;
  for (;;) {
    // Spelling correction would put a type of a similar name in place of an unknown one.
    ProcessResult result = Workspace(tree, kOptions)
                               .compile({"-fsyntax-only", "-w", "-ferror-limit=0", "-fno-spell-checking",
                                         "-Xclang", "-ast-dump=json"});
    restore_names(result.errors);
    // Clang instantiates no template after a missing include, so read on without that line.
    const std::optional<SourceLocation> missing = missing_include(result.errors, tree);
    if (missing && blank_line(tree.files.at(missing->file), missing->line)) {
      missing_files += result.errors;

      continue;
    }
    const bool has_ended_normally = result.status == 0 || result.status == 1;
    if (!has_ended_normally || result.output.empty()) throw compile_error(result, tree, Builtin::Runtime);
    Declarations declarations = read_syntax_tree(result.output, tree);
    for (FunctionDeclaration& function : declarations.functions) {
      restore_names(function.type);
      for (DeclaredParameter& parameter : function.parameters) restore_names(parameter.type);
      for (DeclaredTemplateParameter& parameter : function.template_parameters) restore_names(parameter.kind);
    }
    declarations.errors = missing_files + result.errors;
    declarations.has_own_errors = has_own_errors(result.errors, tree);
    return declarations;
  }
}

Declarations read_declarations(const SourceTree& tree) {
  const CacheKey key = Toolchain::current()->key("declarations", kOptions).add(tree);
  return deserialize_declarations(remembered(key, [&] { return serialize(ask_clang(tree)); }));
}

}  // namespace

std::string FunctionDeclaration::qualified_name() const {
  std::string scope;
  for (const std::string& space : namespaces) {
    if (!space.empty()) scope += space + "::";
  }
  return scope + name;
}

DeclarationReader::DeclarationReader(const PackedSource& source) : source_(source) {
  for (const auto& [name, text] : source.tree.files) {
    if (name != source.tree.main) outlines_.try_emplace(name, text);
  }
}

SourceTree DeclarationReader::outlined(std::string_view probe) const {
  const std::string& main = source_.tree.main;
  SourceTree tree{.main = main, .files = {{main, source_.tree.files.at(main)}}};
  for (const auto& [name, outline] : outlines_) tree.files[name] = outline.text();
  return with_probe(std::move(tree), probe);
}

SourceTree DeclarationReader::whole(std::string_view probe) const { return with_probe(source_.tree, probe); }

Declarations DeclarationReader::read(std::string_view probe) const {
  Declarations declarations = read_declarations(outlined(probe));
  if (declarations.has_own_errors || declarations.functions.empty()) return read_in_full(probe);
  for (FunctionDeclaration& function : declarations.functions) {
    const Outline& outline = outlines_.at(function.file);
    function.begin = outline.source_offset(function.begin);
    function.end = outline.source_offset(function.end - 1) + 1;
  }
  return declarations;
}

Declarations DeclarationReader::read_in_full(std::string_view probe) const {
  return read_declarations(whole(probe));
}

}  // namespace tilewright
