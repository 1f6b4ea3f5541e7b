// The manifest and the sources make sense on their own. The container and its checksums are checked as the
// file is read.
#include <algorithm>
#include <filesystem>

#include "support/arithmetic.h"
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

// Whether a file of this name, written under a folder, stays under it.
bool stays_inside(const std::string& name) {
  const std::filesystem::path path(name);
  return path.is_relative() && path.has_filename() && name.find('\0') == std::string::npos &&
         std::none_of(path.begin(), path.end(), [](const auto& part) { return part == ".." || part == "."; });
}

void check_sources(const Bundle& bundle, Findings& findings) {
  for (const SourceTree& tree : bundle.sources) {
    if (!tree.files.contains(tree.main)) {
      findings.add({.id = "source-missing",
                    .message = format("the kernel source '{}' is not in the bundle", tree.main)});
    }
    for (const auto& [name, bytes] : tree.files) {
      if (stays_inside(name)) continue;
      findings.add({.id = "source-path",
                    .message = format("the source file '{}' is not a plain relative path", name)});
    }
  }
}

// -1 if no array has this type.
int64_t bytes_of(const ArrayType& type) {
  try {
    return type.item_bytes > 0 ? type.bytes() : -1;
  } catch (const GraphError&) {
    return -1;
  }
}

void check_buffers(const Manifest& manifest, Findings& findings) {
  for (const ManifestBuffer& buffer : manifest.buffers) {
    const auto [least, most] = std::minmax(buffer.bytes_read, buffer.bytes_written);
    if (least >= 0 && most <= bytes_of(buffer.type)) continue;
    findings.add(
        {.id = "manifest-buffer",
         .message = format("'{}' is {}, but is said to be read up to byte {} and written up to byte {}",
                           buffer.name, buffer.type.str(), buffer.bytes_read, buffer.bytes_written)});
  }
}

class TileChecker {
 public:
  explicit TileChecker(const Bundle& bundle) : device_(bundle.device()), columns_(bundle.manifest.columns) {}

  bool has(Tile tile) const { return device_.contains(tile) && tile.column < columns_; }
  bool has_core(Tile tile) const { return has(tile) && device_.kind(tile) == TileKind::Compute; }
  bool has_lock(Tile tile, int id) const { return has(tile) && id >= 0 && id < device_.limits(tile).locks; }
  bool has_memory(Tile tile, uint32_t address, int64_t bytes) const {
    return has(tile) && address % kWordBytes == 0 && bytes >= 0 &&
           bytes <= device_.limits(tile).memory_bytes - address;
  }

 private:
  const Device& device_;
  int columns_;
};

bool is_well_formed(const ManifestParameter& parameter, const TileChecker& tiles) {
  if (parameter.array && bytes_of(*parameter.array) < 0) return false;
  if (parameter.role != ParameterRole::Scalar) return !parameter.runtime;
  if (!parameter.element) return false;
  return !parameter.runtime ||
         tiles.has_memory(parameter.runtime->tile, parameter.runtime->address, size_of(*parameter.element));
}

void check_instances(const Bundle& bundle, const TileChecker& tiles, Findings& findings) {
  std::map<std::string_view, const ManifestInstance*> named;
  for (const ManifestInstance& instance : bundle.manifest.instances) named.emplace(instance.name, &instance);
  for (const ManifestInstance& instance : bundle.manifest.instances) {
    const auto report = [&](const std::string& fault) {
      findings.add({.id = "manifest-instance", .message = format("kernel '{}' {}", instance.name, fault)});
    };
    if (named.at(instance.name) != &instance) report("has the name of another");
    const auto original = named.find(instance.copy_of);
    if (!instance.copy_of.empty() &&
        (original == named.end() ? bundle.manifest.configurations == 1
                                 : original->second->parameters.size() != instance.parameters.size())) {
      report(format("is a copy of '{}', which is missing or has other parameters", instance.copy_of));
    }
    if (!tiles.has_core(instance.tile))
      report(format("is on {}, which is no core of the partition", instance.tile.str()));
    if (instance.source < 0 || instance.source >= std::ssize(bundle.sources)) {
      report(format("has source {} of {}", instance.source, bundle.sources.size()));
    }
    for (const ManifestParameter& parameter : instance.parameters) {
      if (is_well_formed(parameter, tiles)) continue;
      findings.add(
          {.id = "manifest-parameter",
           .message = format("the role, type and address of parameter '{}' do not agree", parameter.name)});
    }
  }
}

}  // namespace

void check_manifest(const Bundle& bundle, Findings& findings) {
  const Manifest& manifest = bundle.manifest;
  if (manifest.calling_convention != kCallingConvention) {
    findings.add(
        {.id = "calling-convention",
         .message = format(
             "the kernels have calling convention {}, which is unknown here, and perhaps newer than {}",
             manifest.calling_convention, kCallingConvention),
         .hint = "upgrade Tilewright, or build the application again with this version"});
  }
  const TileChecker tiles(bundle);
  check_sources(bundle, findings);
  check_buffers(manifest, findings);
  check_instances(bundle, tiles, findings);
  for (const Region& region : manifest.regions) {
    if (tiles.has_memory(region.tile, region.address, region.bytes)) continue;
    findings.add(
        {.id = "region-bounds",
         .message = format("'{}' ({} at {:#x}) does not lie on words in the memory of {}", region.name,
                           counted(region.bytes, "byte"), region.address, region.tile.str())});
  }
  for (const LockName& lock : manifest.locks) {
    if (tiles.has_lock(lock.tile, lock.id) && lock.line >= 0 && lock.line < std::ssize(manifest.lines))
      continue;
    findings.add({.id = "manifest-lock",
                  .message = format("the manifest names {} at its line {}, and one of them does not exist",
                                    TileLock{lock.tile, lock.id}.str(), lock.line)});
  }
}

}  // namespace tilewright::validation::conventions
