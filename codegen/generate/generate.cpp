#include "codegen/generate/generate.h"

#include "codegen/generate/array_setup.h"
#include "codegen/generate/core_programs.h"
#include "codegen/generate/host_program_of_mapping.h"
#include "codegen/generate/manifest_of_mapping.h"

namespace tilewright {

Bundle generate_without_instructions(const Mapping& mapping) {
  return {.manifest = manifest_of(mapping),
          .programs = core_programs(mapping),
          .configuration = array_setup(mapping)};
}

Bundle generate(std::span<const Mapping> configurations) {
  std::vector<Bundle> bundles;
  for (const Mapping& mapping : configurations) {
    Bundle& bundle = bundles.emplace_back(generate_without_instructions(mapping));
    bundle.manifest.configurations = static_cast<int>(configurations.size());
    add_host_program(bundle, mapping);
  }
  Bundle first = std::move(bundles.front());
  first.later.assign(std::make_move_iterator(bundles.begin() + 1), std::make_move_iterator(bundles.end()));
  first.host.clears_carried = !first.later.empty();
  return first;
}

}  // namespace tilewright
