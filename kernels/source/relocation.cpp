#include "kernels/source/relocation.h"

#include <algorithm>

#include "kernels/build/cache.h"
#include "kernels/build/workspace.h"
#include "kernels/signature/declarations.h"
#include "kernels/source/source_text.h"
#include "support/system/files.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

bool holds(const fs::path& folder, const SourceTree& tree) try {
  return std::ranges::all_of(tree.files, [&](const auto& file) {
    return read_file(folder / file.first, kMaxEntryBytes) == file.second;
  });
} catch (const fs::filesystem_error&) {
  return false;
}

void keep_copy(const fs::path& entry, const SourceTree& tree) {
  mark_used(entry);
  if (holds(entry / "files", tree)) return;
  const EntryLock lock(entry);
  write_tree(tree, entry / "files");
  count_stored(entry);
}

}  // namespace

KernelSource with_files(KernelSource source, const PackedSource& packed) {
  const bool has_other_text =
      source.path.has_filename() && is_regular_file(source.path) && read_source(source.path) != source.text;
  const bool has_other_sources =
      std::ranges::all_of(source.other_sources, [](const fs::path& file) { return is_regular_file(file); });
  if (!has_other_text && has_other_sources && pack(source, kSignatureArchitecture) == packed) return source;
  const fs::path entry = CacheKey("sources").add(packed.tree).path();
  keep_copy(entry, packed.tree);
  source.text = packed.tree.files.at(packed.text_file);
  source.path = entry / "files" / packed.text_file;
  source.include_directories.clear();
  source.other_sources.clear();
  for (const std::string& file : packed.other_files) source.other_sources.push_back(entry / "files" / file);
  return source;
}

void restore_files(const KernelSource& source, const PackedSource& packed) {
  const fs::path entry = CacheKey("sources").add(packed.tree).path();
  if (source.path == entry / "files" / packed.text_file) keep_copy(entry, packed.tree);
}

}  // namespace tilewright
