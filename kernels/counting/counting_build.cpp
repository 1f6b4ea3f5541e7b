#include "kernels/counting/counting_build.h"

#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "kernels/build/cache.h"
#include "kernels/build/core_semantics.h"
#include "kernels/build/linking.h"
#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "kernels/counting/counted_code.h"
#include "kernels/counting/opaque_operations.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/log.h"
#include "support/system/files.h"
#include "support/system/parallel.h"
#include "support/text.h"

namespace tilewright {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineShare, file, line, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BlockCost, cycles, macs, paired_loads, constraint, lines)

namespace {

// Raise it when the record, or the way in which a block is priced, changes.
constexpr std::string_view kCountingVersion = "1";

// A core's compiler does not vectorise, widen indices, or turn loops into calls. Unrolling in part and
// joining branches are left out because they follow the host's processor, and so would the counts.
const std::vector<std::string>& flags_as_for_a_core() {
  static const std::vector<std::string> flags = [] {
    std::vector<std::string> all = {"-fno-vectorize", "-fno-slp-vectorize", "-fno-discard-value-names", "-S",
                                    "-emit-llvm"};
    for (const char* option :
         {"-indvars-widen-indvars=false", "-disable-loop-idiom-all", "-unroll-runtime=false",
          "-unroll-allow-partial=false", "-disable-vector-combine"})
      all.insert(all.end(), {"-mllvm", option});
    return all;
  }();
  return flags;
}

class Builder {
 public:
  Builder(const SourceTree& tree, const HostCodeOptions& options)
      : tree_(tree), options_(options), workspace_(tree, options) {}

  CountingBuild build() {
    const fs::path front = workspace_.output("kernel.ll");
    require(workspace_.compile_to_ir({"-gline-tables-only", "-fno-discard-value-names", "-w", "-include",
                                      resource_directory() / "include/tilewright/restrict.h"},
                                     front));
    const fs::path optimised =
        compile("optimised.ll", with_opaque_operations(with_core_semantics(read_file(front, kMaxEntryBytes))),
                flags_as_for_a_core());
    CountedCode code =
        with_counters(read_file(optimised, kMaxEntryBytes), tree_, CoreModel::of(options_.architecture));
    const std::array objects = {compile("counting.o", code.ir, {"-c", "-g0"})};
    return {link_shared_object(workspace_, tree_, options_, objects), std::move(code.blocks)};
  }

 private:
  void require(const ProcessResult& result) const {
    if (!result.succeeded()) throw compile_error(result, tree_);
  }

  fs::path compile(const std::string& name, std::string_view ir, const std::vector<std::string>& flags) {
    const fs::path input = workspace_.output(name + ".in");
    write_file(input, ir);
    std::vector<std::string> command = workspace_.toolchain().command(options_);
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-w", "-o", workspace_.output(name), "-x", "ir", input});
    require(workspace_.run(command));
    return workspace_.output(name);
  }

  const SourceTree& tree_;
  HostCodeOptions options_;
  Workspace workspace_;
};

std::optional<CountingBuild> find_in(const fs::path& folder) {
  mark_used(folder);
  const std::optional<std::string> bytes = read_sealed(folder / "record");
  if (!bytes) return std::nullopt;
  const nlohmann::json stored = nlohmann::json::from_cbor(*bytes);
  CountingBuild build{folder / "kernel.so", stored.at("blocks")};
  return stored.at("object") == file_digest(build.object) ? std::optional(std::move(build)) : std::nullopt;
}

CountingBuild build_in(const fs::path& folder, const SourceTree& tree, const HostCodeOptions& options) {
  const EntryLock lock(folder);
  if (std::optional<CountingBuild> built_meanwhile = find_in(folder)) return *built_meanwhile;
  Builder builder(tree, options);
  CountingBuild build = builder.build();
  std::string record;
  nlohmann::json::to_cbor({{"object", file_digest(build.object)}, {"blocks", build.blocks}}, record);
  fs::rename(std::exchange(build.object, folder / "kernel.so"), folder / "kernel.so");
  write_sealed(folder / "record", record);
  count_stored(folder);
  return build;
}

}  // namespace

std::vector<CountingBuild> compile_for_counting(std::span<const SourceTree> trees, int architecture) {
  const HostCodeOptions options{.architecture = architecture};
  const CoreModel core = CoreModel::of(architecture);
  const std::string_view figures(reinterpret_cast<const char*>(&core), sizeof core);
  std::vector<CountingBuild> builds(trees.size());
  std::vector<std::pair<size_t, fs::path>> absent;
  for (size_t i = 0; i < trees.size(); ++i) {
    fs::path folder = Toolchain::current()
                          ->key("counting", options)
                          .add(kCountingVersion)
                          .add(figures)
                          .add(trees[i])
                          .path();
    if (std::optional<CountingBuild> found = find_in(folder)) {
      builds[i] = std::move(*found);
    } else {
      absent.emplace_back(i, std::move(folder));
    }
  }
  if (!absent.empty())
    log(LogLevel::Info, format("compiling {} to count cycles", counted(std::ssize(absent), "kernel")));
  parallel_for(absent.size(), [&](size_t job) {
    const auto& [index, folder] = absent[job];
    builds[index] = build_in(folder, trees[index], options);
  });
  return builds;
}

}  // namespace tilewright
