#include "validator/validator.h"

#include <optional>

#include "simulator/dry_run.h"
#include "support/format.h"
#include "validator/foreign_limits.h"
#include "validator/rules.h"

namespace tilewright {
namespace {

using rules::Findings;

constexpr std::string_view kRebuild = "build the application again; if the fault stays, report it as a bug";

// Each stage runs only on what the earlier ones found sound, so a fault is reported once, by its own rule.
void apply_rules(const Bundle& bundle, Findings& findings) {
  rules::check_manifest(bundle, findings);
  if (findings.count() > 0) return;

  const rules::Subject subject(bundle);
  if (subject.foreign) rules::note_foreign_limits(subject, findings);
  rules::check_registers(subject, findings);
  rules::check_descriptors(subject, findings);
  rules::check_instructions(subject, findings);
  rules::check_routes(subject, findings);
  if (subject.foreign) return;
  rules::check_core_programs(subject, findings);
  if (findings.count() > 0) return;

  rules::check_memory(subject, findings);
  rules::check_locks(subject, findings);
  if (findings.count() > 0) return;

  if (const std::optional<Error> stopped = dry_run(bundle)) findings.add(stopped->diagnostic());
}

}  // namespace

Validation examine(const Bundle& bundle) {
  Findings findings;
  std::optional<Diagnostic> past_limit;
  try {
    apply_rules(bundle, findings);
  } catch (const Findings::Plenty&) {
    findings.leave_unchecked("the remaining rules: there are too many faults already");
  } catch (const BundleError& error) {
    past_limit = error.diagnostic();
  }
  Validation validation = std::move(findings).take();
  if (past_limit) validation.faults.push_back(*past_limit);
  if (bundle.origin.altered) {
    validation.faults.push_back(
        {.id = "bundle-altered",
         .message = "the configuration or the instructions were changed after the xclbin was written",
         .hint = "build the application again, or copy the file again from its source"});
  }
  for (Diagnostic& fault : validation.faults) {
    if (fault.hint.empty() && !bundle.origin.foreign) fault.hint = kRebuild;
  }
  return validation;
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
