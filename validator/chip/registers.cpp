// Every write of the configuration is for a tile of the partition.
#include "validator/chip/rules.h"

namespace tilewright::validation::chip {

void check_registers(const DecodedBundle& decoded, Findings& findings) {
  for (const StrayWrite& stray : decoded.configuration.strays()) {
    const Tile tile = locate(stray.address).tile;
    // Events and timers are often set up across the whole array, which does no harm.
    if (decoded.configuration.contains(tile) ||
        classify(decoded.device, stray.address).kind == RegisterKind::Instrumentation) {
      findings.leave_unchecked("some writes of the configuration: we do not model their registers");
      continue;
    }
    findings.add(outside_partition(decoded, stray));
  }
  for (const Command& command : decoded.bundle.configuration) {
    if (std::holds_alternative<MaskPoll>(command))
      findings.leave_unchecked("whether the configuration's polls end");
  }
}

Diagnostic outside_partition(const DecodedBundle& decoded, const StrayWrite& stray) {
  return {.id = "register-partition",
          .message = format("command {} of the configuration writes to {}, outside the partition of {}",
                            stray.command, locate(stray.address).tile.str(),
                            counted(decoded.manifest.columns, "column"))};
}

}  // namespace tilewright::validation::chip
