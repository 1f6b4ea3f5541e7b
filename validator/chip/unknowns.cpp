// Lists what the file gives no means to check. A file is faulty only where its bytes prove it.
#include "bundle/describe.h"
#include "validator/chip/rules.h"

namespace tilewright::validation::chip {
namespace {

void note_instructions(const DecodedBundle& decoded, Findings& findings) {
  const std::vector<Instruction>& all = decoded.bundle.instructions;
  const size_t known = decoded.instructions.size();
  if (!decoded.bundle.has_instructions()) {
    findings.leave_unchecked("the instructions: this xclbin does not hold them, and none were given");
  } else if (decoded.bundle.origin.other_kernels > 0 && !decoded.bundle.has_manifest()) {
    findings.leave_unchecked("the instructions: they do not say which kernel they are for");
  } else if (known < all.size()) {
    findings.leave_unchecked(
        format("the instructions from number {} on ({}): we do not model what that one changes", known,
               instruction_text(decoded.device, all[known])));
  }
  if (known == 0 || decoded.bundle.has_manifest()) return;
  findings.leave_unchecked("the bounds of host buffers: the file does not give their sizes");
  findings.leave_unchecked(
      "queues and live descriptors across a wait: the file does not say which transfers it implies");
}

}  // namespace

void note_unknowns(const DecodedBundle& decoded, Findings& findings) {
  if (!decoded.bundle.has_core_programs()) {
    findings.leave_unchecked(
        "core programs, the balance of locks, overlap in memory and the run without data: "
        "the file does not say what its cores do");
  }
  if (const int others = decoded.bundle.origin.other_kernels; others > 0) {
    findings.leave_unchecked(format("{}: only the file's first is read", counted(others, "other kernel")));
  }
  note_instructions(decoded, findings);
  if (!decoded.why_routes_are_unknown.empty())
    findings.leave_unchecked(format("routes: {}", decoded.why_routes_are_unknown));
}

}  // namespace tilewright::validation::chip
