#include "kernels/source/packing.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <sstream>

#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "kernels/kernel.h"
#include "kernels/source/lexer.h"
#include "kernels/source/main_file.h"
#include "support/format.h"
#include "support/system/files.h"
#include "support/system/installation.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

constexpr int64_t kMaxTreeBytes = 4 * kMaxSourceBytes;
constexpr std::string_view kExpansionMarker = "tilewright_includes";
constexpr auto kCHeaders = std::to_array<std::string_view>(
    {"assert.h", "complex.h", "ctype.h", "errno.h",  "fenv.h",   "float.h",  "inttypes.h",
     "limits.h", "locale.h",  "math.h",  "setjmp.h", "signal.h", "stdarg.h", "stdbool.h",
     "stddef.h", "stdint.h",  "stdio.h", "stdlib.h", "string.h", "time.h",   "wchar.h"});

[[noreturn]] void fail_size(std::string_view what, int64_t bytes, int64_t limit) {
  throw KernelError(
      {.id = "kernel-too-large",
       .message = format("{} has {}; the limit is {}", what, counted(bytes, "byte"), grouped(limit)),
       .hint = "pass large tables to the kernel as arrays"},
      Builtin::Value);
}

// An #include or a __has_include.
struct Include {
  size_t directive = 0;  // offsets in the file's text
  size_t begin = 0;
  size_t end = 0;
  bool uses_macro = false;
  std::string operand;  // with its quotes or brackets; empty while a macro has not been expanded
  int target = -1;      // among the files

  std::string name() const { return operand.substr(1, operand.size() - 2); }
  bool is_quoted() const { return operand.starts_with('"'); }
};

bool is_file_name(std::string_view operand) {
  return operand.size() > 2 && ((operand.front() == '"' && operand.back() == '"') ||
                                (operand.front() == '<' && operand.back() == '>'));
}

std::vector<Include> find_includes(std::string_view text) {
  std::vector<Include> includes;
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind != TokenKind::Directive || token.text.find("include") == std::string_view::npos) continue;
    const std::vector<Token> words = directive_tokens(text, token);
    const auto add = [&](const Token& first, const Token& last) {
      const std::string_view operand = text.substr(first.offset, last.end() - first.offset);
      includes.push_back({token.offset, first.offset, last.end(), !is_file_name(operand),
                          std::string(is_file_name(operand) ? operand : "")});
    };
    if (words.size() >= 2 && words[0] == "include") {
      const auto bracket = std::find(words.begin(), words.end(), ">");
      const bool is_bracketed = words[1] == "<" && bracket != words.end();
      add(words[1], is_bracketed ? *bracket : words[1].kind == TokenKind::Literal ? words[1] : words.back());
      continue;
    }
    for (size_t i = 0; i + 3 < words.size(); ++i) {
      if (words[i] != "__has_include" || words[i + 1] != "(") continue;
      size_t close = i + 2;
      for (int depth = 1; close < words.size(); ++close) {
        depth += static_cast<int>(words[close] == "(") - static_cast<int>(words[close] == ")");
        if (depth == 0) break;
      }
      if (close > i + 2) add(words[i + 2], words[close - 1]);
      i = close;
    }
  }
  return includes;
}

// Whether <name> may mean a file beside the kernel. A user's math.h does not replace the C library's.
bool may_be_users_header(const fs::path& name) {
  return name.extension().string().starts_with(".h") && std::ranges::count(kCHeaders, name.string()) == 0;
}

// An #include cannot spell every name that a file can have.
std::string spellable(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
  return name;
}

class Packer {
 public:
  Packer(const KernelSource& source, int architecture, FileStamps& stamps)
      : source_(source), architecture_(architecture), stamps_(stamps) {
    if (source.path.has_filename()) {
      if (const auto identity = identify(source.path)) known_[*identity] = 0;
    }
    const fs::path path = source.path.has_filename() ? source.path : source.path / "kernel.cpp";
    add(path, clean_text(source.text, "the kernel's source"));
    follow_includes();
    while (expand_next_macro()) follow_includes();
  }

  PackedSource packed(bool mark_macros = false) const {
    const std::vector<std::string> names = choose_names();
    PackedSource packed{.tree = {.main = std::string(kMainFile)}, .text_file = names[0]};
    packed.tree.files[packed.tree.main] = main_file_opening(source_, names[0]);
    for (size_t i = 0; i < files_.size(); ++i) packed.tree.files[names[i]] = rewrite(i, names, mark_macros);
    return packed;
  }

 private:
  using Identity = std::pair<uint64_t, uint64_t>;

  struct File {
    fs::path path;
    std::string text;
    std::vector<Include> includes;
  };

  std::optional<Identity> identify(const fs::path& path) {
    const std::optional<FileStamp> stamp = stamps_.note(path);
    return stamp ? std::optional(Identity(stamp->device, stamp->inode)) : std::nullopt;
  }

  void add(const fs::path& path, std::string text) {
    bytes_ += std::ssize(text);
    if (bytes_ > kMaxTreeBytes) fail_size("a kernel with its headers", bytes_, kMaxTreeBytes);
    std::vector<Include> includes = find_includes(text);
    files_.push_back({path, std::move(text), std::move(includes)});
  }

  void follow_includes() {
    for (; followed_ < files_.size(); ++followed_) {
      for (Include& include : files_[followed_].includes) resolve(include, files_[followed_]);
    }
  }

  void resolve(Include& include, const File& includer) {
    // A copy of the chip's own AIE API in include_dirs would not compile for the host.
    if (include.operand.empty() || include.name().starts_with("aie_api/")) return;
    std::vector<fs::path> folders;
    if (include.is_quoted()) folders = {includer.path.parent_path(), source_.path.parent_path()};
    folders.insert(folders.end(), source_.include_directories.begin(), source_.include_directories.end());
    folders.push_back(resource_directory() / "library");
    if (!include.is_quoted() && may_be_users_header(include.name()))
      folders.push_back(source_.path.parent_path());
    std::vector<fs::path> candidates;
    candidates.reserve(folders.size() + 1);
    for (const fs::path& folder : folders) candidates.push_back(folder / include.name());
    // MLIR-AIE's kernels reach their loop hints by a relative path, which a kernel copied alone has lost.
    constexpr std::string_view kLoopHints = "aie_kernel_utils.h";
    if (include.name().ends_with(format("/{}", kLoopHints)))
      candidates.push_back(resource_directory() / "include" / kLoopHints);
    for (const fs::path& path : candidates) {
      const std::optional<Identity> identity = identify(path);
      if (!identity) continue;
      const auto [known, is_new] = known_.try_emplace(*identity, files_.size());
      include.target = known->second;
      if (is_new) add(path, clean_text(read_source(path), format("'{}'", path.string())));
      return;
    }
  }

  // A file goes into a folder of its own where its name is taken, or would answer an include that it did not.
  std::vector<std::string> choose_names() const {
    std::set<std::string> taken = {std::string(kMainFile)};
    for (const File& file : files_) {
      for (const Include& include : file.includes) {
        if (include.target < 0 && include.is_quoted()) taken.insert(include.name());
      }
    }
    std::vector<std::string> names;
    for (const File& file : files_) {
      const std::string name = spellable(file.path.filename());
      names.push_back(taken.insert(name).second ? name : format("folder-{}/{}", names.size(), name));
    }
    return names;
  }

  std::string rewrite(size_t index, const std::vector<std::string>& names, bool mark_macros) const {
    const File& file = files_[index];
    const std::string_view to_root = names[index].find('/') == std::string::npos ? "" : "../";
    std::string text;
    size_t copied = 0;
    for (size_t i = 0; i < file.includes.size(); ++i) {
      const Include& include = file.includes[i];
      const std::string written = file.text.substr(include.begin, include.end - include.begin);
      if (mark_macros && include.uses_macro && copied <= include.directive) {
        text.append(file.text, copied, include.directive - copied);
        text += format("{} {} {} {}\n", kExpansionMarker, index, i, written);
        copied = include.directive;
      }
      if (include.target < 0) continue;
      text.append(file.text, copied, include.begin - copied);
      text += format("\"{}{}\"", to_root, names[include.target]);
      for (auto lines = std::ranges::count(written, '\n'); lines > 0; --lines) text += " \\\n";
      copied = include.end;
    }
    return text.append(file.text, copied);
  }

  // Each marked macro's expansion, in the order that the preprocessor meets them.
  std::string expansions() const {
    const SourceTree marked = packed(true).tree;
    const HostCodeOptions options{.architecture = architecture_};
    return remembered(Toolchain::current()->key("includes", options).add(marked), [&] {
      // It fails at the first file that is not packed yet, having printed that file's name.
      const ProcessResult result = Workspace(marked, options).preprocess();
      if (result.status < 0) throw compile_error(result, marked);
      std::string found;
      for (const std::string_view line : lines_of(result.output)) {
        const size_t marker = line.find(kExpansionMarker);
        if (marker != std::string_view::npos)
          found += format("{}\n", line.substr(marker + kExpansionMarker.size()));
      }
      return found;
    });
  }

  // One at a time, as the file that one names may define the next.
  bool expand_next_macro() {
    const auto uses_macros = [](const File& file) {
      return std::ranges::any_of(file.includes, &Include::uses_macro);
    };
    if (std::ranges::none_of(files_, uses_macros)) return false;
    std::istringstream found(expansions());
    size_t file = 0;
    size_t index = 0;
    for (std::string operand; found >> file >> index && std::getline(found, operand);) {
      operand.erase(0, operand.find_first_not_of(' '));
      Include& include = files_.at(file).includes.at(index);
      if (!is_file_name(operand) || operand == include.operand) continue;
      if (!include.operand.empty()) {
        throw KernelError({.id = "kernel-include",
                           .message = format("one #include in '{}' names both {} and {}",
                                             files_[file].path.string(), include.operand, operand),
                           .hint = "give each of those files an #include of its own"});
      }
      include.operand = operand;
      resolve(include, files_[file]);
      return true;
    }
    return false;
  }

  const KernelSource& source_;
  int architecture_;
  FileStamps& stamps_;
  std::deque<File> files_;  // the kernel's text first
  std::map<Identity, int> known_;
  size_t followed_ = 0;
  int64_t bytes_ = 0;
};

// In Shift JIS, GBK and Big5 a character may end in the byte of a backslash, which would join the next line
// to a comment.
bool ends_in_false_backslash(std::string_view line) {
  return line.size() > 2 && line.back() == '\\' &&
         static_cast<unsigned char>(line[line.size() - 2]) >= 0x80 &&
         line.find("//") != std::string_view::npos;
}

}  // namespace

PackedSource pack(const KernelSource& source, int architecture) {
  FileStamps stamps;
  return pack(source, architecture, stamps);
}

PackedSource pack(const KernelSource& source, int architecture, FileStamps& stamps) {
  return Packer(source, architecture, stamps).packed();
}

std::string clean_text(std::string_view bytes, std::string_view what) {
  if (bytes.size() > kMaxSourceBytes) fail_size(what, std::ssize(bytes), kMaxSourceBytes);
  if (bytes.find('\0') != std::string_view::npos) {
    throw KernelError({.id = "kernel-encoding",
                       .message = format("{} holds zero bytes: it is UTF-16, or not text at all", what),
                       .hint = "save it as UTF-8"},
                      Builtin::Value);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());

  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::string_view rest : lines_of(bytes)) {
    while (rest.ends_with('\r')) rest.remove_suffix(1);
    for (size_t end = 0; end != std::string_view::npos; rest.remove_prefix(end + 1)) {
      end = rest.find('\r');
      const std::string_view line = rest.substr(0, end);
      text += line;
      text += ends_in_false_backslash(line) ? ".\n" : "\n";
    }
  }
  return text;
}

std::string read_source(const fs::path& path) {
  try {
    const auto bytes = static_cast<int64_t>(fs::file_size(path));
    if (bytes > kMaxSourceBytes) fail_size(format("'{}'", path.string()), bytes, kMaxSourceBytes);
    return read_file(path, kMaxSourceBytes);
  } catch (const fs::filesystem_error& error) {
    const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
    throw KernelError(
        {.id = "kernel-file",
         .message = format("cannot read '{}': {}", path.string(), error.code().message()),
         .hint = path.is_relative() ? "a relative path starts from " + fs::current_path().string()
                                    : "check the path, and that you may read the file"},
        is_missing ? Builtin::FileNotFound : Builtin::Os);
  }
}

}  // namespace tilewright
