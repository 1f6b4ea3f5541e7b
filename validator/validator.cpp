#include "validator/validator.h"

#include <optional>

#include "simulator/dry_run.h"
#include "simulator/packet_hazards.h"
#include "support/format.h"
#include "validator/chip/rules.h"
#include "validator/conventions/rules.h"

namespace tilewright {
namespace {

using namespace validation;

constexpr std::string_view kRebuild = "build the application again; if the fault stays, report it as a bug";

void apply_chip_rules(const Bundle& bundle, Findings& findings) {
  const DecodedBundle decoded(bundle);
  chip::note_unknowns(decoded, findings);
  chip::check_registers(decoded, findings);
  chip::check_descriptors(decoded, findings);
  chip::check_instructions(decoded, findings);
  chip::check_routes(decoded, findings);
}

// Each stage runs only on what the earlier ones found sound, so a fault is reported once, by its own rule.
void apply_chip_rules_and_conventions(const Bundle& bundle, Findings& findings) {
  conventions::check_manifest(bundle, findings);
  if (findings.count() > 0) return;
  conventions::check_host_program(bundle, findings);
  if (findings.count() > 0) return;

  const DecodedBundle decoded(bundle);
  chip::note_unknowns(decoded, findings);
  chip::check_registers(decoded, findings);
  chip::check_descriptors(decoded, findings);
  conventions::check_configuration(decoded, findings);
  conventions::check_instructions(decoded, findings);
  const int64_t before_routes = findings.count();
  conventions::check_packets(decoded, findings);
  conventions::check_cascades(decoded, findings);
  if (findings.count() == before_routes) chip::check_routes(decoded, findings);
  conventions::check_core_programs(decoded, findings);
  if (findings.count() > 0) return;

  conventions::check_reach(decoded, findings);
  conventions::check_route_ends(decoded, findings);
  if (findings.count() > 0) return;

  conventions::check_memory(decoded, findings);
  conventions::check_locks(decoded, findings);
  if (findings.count() > 0) return;

  if (const std::optional<Error> stopped = dry_run(bundle)) return findings.add(stopped->diagnostic());
  if (std::optional<Diagnostic> hazard = find_packet_hazard(bundle)) return findings.add(std::move(*hazard));
  for (std::vector<Instruction>& instructions : conventions::extreme_calls(bundle)) {
    const Bundle other{bundle.manifest,       bundle.programs,         {},
                       bundle.configuration,  std::move(instructions), bundle.origin,
                       {bundle.npu_buffers()}};
    conventions::check_instructions(DecodedBundle(other), findings);
    if (findings.count() > 0) return;
    if (const std::optional<Error> stopped = dry_run(other)) return findings.add(stopped->diagnostic());
  }
}

void apply_rules(const Bundle& bundle, Findings& findings) {
  if (!bundle.fits_its_device()) {
    findings.add({.id = "manifest-device",
                  .message = format("no device '{}' has {}", bundle.manifest.device,
                                    counted(bundle.manifest.columns, "column"))});
  } else if (bundle.has_manifest()) {
    apply_chip_rules_and_conventions(bundle, findings);
  } else {
    apply_chip_rules(bundle, findings);
  }
}

}  // namespace

Validation examine(const Bundle& bundle) {
  Findings findings;
  std::optional<Diagnostic> past_limit;
  try {
    for (const Bundle* each : bundle.configurations()) apply_rules(*each, findings);
  } catch (const Findings::TooManyFaults&) {
    findings.leave_unchecked("the remaining rules: there are too many faults already");
  } catch (const Error& error) {
    if (error.error_class() == ErrorClass::Internal) throw;
    past_limit = error.diagnostic();
  }
  Validation result = std::move(findings).take();
  if (past_limit) result.faults.push_back(*past_limit);
  if (bundle.origin.altered) {
    result.faults.push_back(
        {.id = "bundle-altered",
         .message = "the configuration or the instructions were changed after the xclbin was written",
         .hint = "build the application again, or copy the file again from its source"});
  }
  for (Diagnostic& fault : result.faults) {
    if (fault.hint.empty() && bundle.has_manifest()) fault.hint = kRebuild;
  }
  return result;
}

std::vector<Diagnostic> validate(const Bundle& bundle) { return examine(bundle).faults; }

std::vector<Diagnostic> validate(std::string_view xclbin) {
  try {
    return validate(read_xclbin(xclbin));
  } catch (const BundleError& error) {
    return {error.diagnostic()};
  }
}

void require_sound(const Bundle& bundle) {
  std::vector<Diagnostic> faults = validate(bundle);
  if (faults.empty()) return;
  if (bundle.origin.altered) {
    // The change is the cause of whatever else was found.
    Diagnostic& altered = faults.back();
    if (faults.size() > 1)
      altered.notes.push_back(format("it breaks the rule {}: {}", faults.front().id, faults.front().message));
    throw BundleError(std::move(altered));
  }
  Diagnostic& first = faults.front();
  if (faults.size() > 1)
    first.notes.push_back(format("`tilewright validate` lists {} more", faults.size() - 1));
  if (first.id == "deadlock") throw Deadlock(std::move(first));
  throw BundleError(std::move(first));
}

}  // namespace tilewright
