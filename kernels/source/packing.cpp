#include "kernels/source/packing.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "kernels/kernel.h"
#include "kernels/source/include_directives.h"
#include "kernels/source/include_search.h"
#include "kernels/source/lexer.h"
#include "kernels/source/main_file.h"
#include "kernels/source/source_text.h"
#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

constexpr int64_t kMaxTreeBytes = 4 * kMaxSourceBytes;
constexpr std::string_view kExpansionMarker = "tilewright_includes";

// An #include cannot spell every name that a file can have.
std::string spellable(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
  return as_utf8(name);
}

class SourcePacker {
 public:
  SourcePacker(const KernelSource& source, int architecture, FileStamps& stamps)
      : source_(source), architecture_(architecture), stamps_(stamps) {
    if (source.path.has_filename()) {
      if (const auto identity = identify(source.path)) known_[*identity] = 0;
    }
    const fs::path path = source.path.has_filename() ? source.path : source.path / "kernel.cpp";
    add(path, clean_text(source.text));
    for (const fs::path& other : source.other_sources) add_unit(other);
    follow_includes();
    while (expand_next_macro()) follow_includes();
  }

  PackedSource packed(bool mark_macros = false) const {
    const std::vector<std::string> names = choose_names();
    PackedSource packed{.tree = {.main = std::string(kMainFile)}, .text_file = names[0]};
    packed.tree.files[packed.tree.main] = main_file_opening(source_, names[0]);
    for (const int unit : units_) {
      packed.tree.files[SourceTree::unit_name(packed.other_files.size())] = unit_file(source_, names[unit]);
      packed.other_files.push_back(names[unit]);
    }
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
    check_source_size("a kernel with its headers", bytes_, kMaxTreeBytes);
    std::vector<Include> includes = find_includes(text);
    files_.push_back({path, std::move(text), std::move(includes)});
  }

  // A file that is named twice, or is the kernel's own, is compiled once.
  void add_unit(const fs::path& path) {
    if (const auto identity = identify(path);
        identity && !known_.try_emplace(*identity, files_.size()).second)
      return;
    units_.push_back(static_cast<int>(files_.size()));
    add(path, clean_text(read_source(path)));
  }

  void follow_includes() {
    for (; followed_ < files_.size(); ++followed_) {
      for (Include& include : files_[followed_].includes) resolve(include, files_[followed_]);
    }
  }

  void resolve(Include& include, const File& includer) {
    for (const fs::path& path : include_candidates(include, includer.path, source_)) {
      const std::optional<Identity> identity = identify(path);
      if (!identity) continue;
      const auto [known, is_new] = known_.try_emplace(*identity, files_.size());
      include.target = known->second;
      if (is_new) add(path, clean_text(read_source(path)));
      return;
    }
  }

  // A file gets a folder of its own if its name is taken, or if an unresolved #include has that name and
  // would then find it.
  std::vector<std::string> choose_names() const {
    std::set<std::string> taken = {std::string(kMainFile)};
    for (size_t unit = 0; unit <= units_.size(); ++unit) taken.insert(SourceTree::unit_name(unit));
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

  // Resolves one #include of a macro, and says whether there was one. Its file may define the next macro.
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
  std::vector<int> units_;  // those of its other sources
  std::map<Identity, int> known_;
  size_t followed_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

PackedSource pack(const KernelSource& source, int architecture) {
  FileStamps stamps;
  return pack(source, architecture, stamps);
}

PackedSource pack(const KernelSource& source, int architecture, FileStamps& stamps) {
  return SourcePacker(source, architecture, stamps).packed();
}

}  // namespace tilewright
