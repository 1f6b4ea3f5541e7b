#include "codegen/generate/generate.h"

#include "codegen/generate/array_setup.h"
#include "codegen/generate/core_programs.h"
#include "codegen/generate/instructions.h"
#include "codegen/generate/manifest_of_mapping.h"

namespace tilewright {

Bundle generate_without_instructions(const Mapping& mapping) {
  return {.manifest = manifest_of(mapping),
          .programs = core_programs(mapping),
          .configuration = array_setup(mapping)};
}

Bundle generate(const Mapping& mapping) {
  Bundle bundle = generate_without_instructions(mapping);
  bundle.instructions = host_instructions(mapping, bundle.manifest);
  return bundle;
}

}  // namespace tilewright
