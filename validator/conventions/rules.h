// The rules for files with our sections. The chip allows more than these do: they make sure that the sections
// agree with the registers, that no result depends on timing, and that the simulator can follow everything.
#pragma once

#include <cstdint>

#include "validator/decoded_bundle.h"
#include "validator/findings.h"

namespace tilewright::validation::conventions {

// Needs a device that has the bundle's columns. The others rely on this having found nothing.
void check_manifest(const Bundle& bundle, Findings& findings);

void check_host_program(const Bundle& bundle, Findings& findings);

// The instructions of the calls with the least and the largest variables, where they differ from the stored
// ones. The host program must be sound.
std::vector<std::vector<Instruction>> extreme_calls(const Bundle& bundle);

// The configuration sets only registers and modes that are simulated.
void check_configuration(const DecodedBundle& decoded, Findings& findings);
// Applies the chip's rules for instructions as well, in the same pass.
void check_instructions(const DecodedBundle& decoded, Findings& findings);
void check_packets(const DecodedBundle& decoded, Findings& findings);
void check_cascades(const DecodedBundle& decoded, Findings& findings);
void check_core_programs(const DecodedBundle& decoded, Findings& findings);

// These need the chip's rules and those above to hold, or they would only repeat their faults.
void check_reach(const DecodedBundle& decoded, Findings& findings);
void check_route_ends(const DecodedBundle& decoded, Findings& findings);
void check_memory(const DecodedBundle& decoded, Findings& findings);
void check_locks(const DecodedBundle& decoded, Findings& findings);

// For one channel or descriptor, whether the configuration or an instruction sets it.
void check_control(const Configuration& state, Channel channel, Findings& findings);
void check_fields(const Configuration& state, const DescriptorUse& use, Findings& findings);

}  // namespace tilewright::validation::conventions
