#include "kernels/build/workspace.h"

#include <algorithm>
#include <map>

#include "kernels/build/messages.h"
#include "kernels/source/file_stamps.h"
#include "kernels/source/lexer.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/system/files.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

fs::path prelude_path() { return resource_directory() / "include/tilewright/prelude.h"; }

bool can_be_written(const SourceTree& tree, const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos) return false;
  const fs::path path = name;
  if (path.is_absolute() || path.lexically_normal().string() != name) return false;
  fs::path folder;
  for (const fs::path& part : path) {
    if (part.empty() || part == "." || part == ".." || tree.files.contains(folder)) return false;
    folder /= part;
  }
  return true;
}

void check_names(const SourceTree& tree) {
  const auto fail = [](std::string message) {
    throw BundleError(
        {.id = "source-name", .message = std::move(message), .hint = "build the application again"});
  };
  if (!tree.files.contains(tree.main))
    fail(format("a kernel's sources lack their main file '{}'", tree.main));
  for (const auto& [name, text] : tree.files) {
    if (!can_be_written(tree, name)) fail(format("a kernel's source '{}' has no plain, relative name", name));
  }
}

bool defines_api_macro(std::string_view text) {
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind != TokenKind::Directive) continue;
    const std::vector<Token> words = directive_tokens(text, token);
    if (words.size() < 2 || words[0] != "define") continue;
    if (words[1].text.starts_with("AIE2_") || words[1].text.starts_with("AIE_API_")) return true;
  }
  return false;
}

// Clang does not detect all damage to a precompiled header, so its digest is checked: once in each thread,
// and again when the file's stamp changes.
bool is_intact(const fs::path& header, const fs::path& record) {
  thread_local std::map<fs::path, FileStamps> verified;
  if (const auto known = verified.find(header); known != verified.end() && known->second.hold()) return true;
  FileStamps stamps;
  if (!stamps.note(header) || read_sealed(record) != file_digest(header)) return false;
  verified[header] = std::move(stamps);
  return true;
}

// Clang refuses a precompiled header that is older than the system's headers.
bool blames_precompiled_header(const ProcessResult& result, const fs::path& header) {
  return result.status < 0 ||
         (!result.succeeded() && result.errors.find(header.filename()) != std::string::npos) ||
         result.errors.find("error: malformed or corrupted") != std::string::npos;
}

}  // namespace

bool configures_api(const SourceTree& tree) {
  return std::ranges::any_of(tree.files, [](const auto& file) { return defines_api_macro(file.second); });
}

std::vector<std::string> link_unit_flags(const std::string& bitcode) {
  return {"-Xclang", "-mlink-bitcode-file", "-Xclang", bitcode};
}

void write_tree(const SourceTree& tree, const fs::path& folder) {
  check_names(tree);
  for (const auto& [name, text] : tree.files) {
    fs::create_directories((folder / name).parent_path());
    write_file(folder / name, text);
  }
}

Workspace::Workspace(const SourceTree& tree, const HostCodeOptions& options)
    : toolchain_(Toolchain::current()), options_(options), main_(tree.main), units_(tree.other_units()) {
  write_tree(tree, sources());
  configures_api_ = configures_api(tree);
}

ProcessResult Workspace::run(const std::vector<std::string>& command) {
  history_ += join(command, " ") + "\n";
  return run_process(command, sources());
}

ProcessResult Workspace::run_on(const std::string& file, const std::vector<std::string>& prelude,
                                const std::vector<std::string>& flags) {
  std::vector<std::string> command = toolchain_->command(options_);
  command.insert(command.end(), prelude.begin(), prelude.end());
  if (!configures_api_)
    command.insert(command.end(), {"-include", resource_directory() / "include/aie_api/aie.hpp"});
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-x", "c++", "./" + file});
  return run(command);
}

ProcessResult Workspace::preprocess() {
  ProcessResult all = run_on(main_, {"-include", prelude_path()}, {"-E", "-P"});
  for (const std::string& unit : units_)
    all.output += run_on(unit, {"-include", prelude_path()}, {"-E", "-P"}).output;
  return all;
}

ProcessResult Workspace::compile_file(const std::string& file, const std::vector<std::string>& flags) {
  const fs::path header = precompiled_header();
  ProcessResult result = run_on(file, {"-include-pch", header}, flags);
  if (!blames_precompiled_header(result, header)) return result;
  fs::remove(header);
  return run_on(file, {"-include", prelude_path()}, flags);
}

ProcessResult Workspace::compile(const std::vector<std::string>& flags) { return compile_file(main_, flags); }

ProcessResult Workspace::compile_to_ir(std::vector<std::string> flags, const fs::path& ir) {
  flags.insert(flags.end(), {"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o"});
  std::vector<std::string> links;
  std::string warnings;
  for (const std::string& unit : units_) {
    // The linker of modules reads only bitcode.
    std::vector<std::string> unit_flags = flags;
    std::ranges::replace(unit_flags, std::string("-S"), std::string("-c"));
    unit_flags.push_back(output(unit + ".bc"));
    ProcessResult result = compile_file(unit, unit_flags);
    if (!result.succeeded()) return result;
    warnings += result.errors;
    std::ranges::move(link_unit_flags(unit_flags.back()), std::back_inserter(links));
  }
  flags.push_back(ir);
  flags.insert(flags.end(), links.begin(), links.end());
  ProcessResult result = compile(flags);
  result.errors += warnings;
  return result;
}

fs::path Workspace::precompiled_header() {
  // It records where our headers are, so two installations cannot share one.
  const fs::path entry = toolchain_->key("headers", options_).add(resource_directory().string()).path();
  fs::path header = entry / "tilewright.pch";
  const fs::path record = entry / "digest";
  mark_used(entry);
  if (is_intact(header, record)) return header;
  const EntryLock lock(entry);
  if (is_intact(header, record)) return header;

  std::vector<std::string> command = toolchain_->command(options_);
  command.insert(command.end(), {"-c", "-Xclang", "-fno-pch-timestamp", "-x", "c++-header", prelude_path(),
                                 "-o", output("new.pch")});
  const ProcessResult result = run(command);
  if (!result.succeeded()) {
    throw KernelError({.id = "compiler-unusable",
                       .message = format("'{}' cannot compile the headers that every kernel needs",
                                         toolchain_->clang().string()),
                       .notes = message_lines(result.errors),
                       .hint = "check TILEWRIGHT_MARCH if it is set, and that the C++ standard library is "
                               "installed: sudo apt-get install g++"});
  }
  write_sealed(record, file_digest(output("new.pch")));
  fs::rename(output("new.pch"), header);
  count_stored(entry);
  return header;
}

}  // namespace tilewright
