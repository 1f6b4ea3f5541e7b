// The rules of the chip and its firmware. They hold for any file, whoever wrote it, and report only what its
// bytes prove: what merely might go wrong is left as unchecked.
#pragma once

#include <optional>
#include <span>

#include "validator/decoded_bundle.h"
#include "validator/findings.h"

namespace tilewright::validation::chip {

void note_unknowns(const DecodedBundle& decoded, Findings& findings);
void check_registers(const DecodedBundle& decoded, Findings& findings);
void check_descriptors(const DecodedBundle& decoded, Findings& findings);
void check_instructions(const DecodedBundle& decoded, Findings& findings);
void check_routes(const DecodedBundle& decoded, Findings& findings);

// The rules for the chain and fields of one task, wherever it is queued. Returns its chain if they hold.
std::optional<Chain> check_task(const DecodedBundle& decoded, const Configuration& state, Channel channel,
                                Task task, Findings& findings);
Diagnostic outside_partition(const DecodedBundle& decoded, const StrayWrite& stray);
// That a descriptor's memory and locks lie in `windows`.
void check_reach(const DecodedBundle& decoded, const DescriptorUse& use, std::span<const Window> windows,
                 Findings& findings);

}  // namespace tilewright::validation::chip
