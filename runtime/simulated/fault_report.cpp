#include "runtime/simulated/fault_report.h"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace tilewright {
namespace {

constexpr size_t kMaxQuotedLines = 8;
constexpr const char* kCheckBounds =
    "check its loop bounds and indices against the size of the buffer that it is passed";
constexpr const char* kTryChecks = "run with checks=True, which stops at the first bad access";

template <typename T>
const T* item_at(const std::vector<T>& items, int index) {
  return index >= 0 && index < std::ssize(items) ? &items[index] : nullptr;
}

// What the kernel did, as the rest of a sentence, with the id and the next step.
class Verdict {
 public:
  Verdict(const WorkerEnd& end, const ManifestInstance* instance, double timeout)
      : end_(end),
        record_(end.record),
        port_(instance == nullptr ? nullptr : item_at(instance->parameters, end.record.port)),
        timeout_(timeout) {}

  Diagnostic diagnostic() const {
    if (end_.timed_out) {
      return {.id = "kernel-timeout",
              .message = format("was still running at the time limit of {:g} s", timeout_),
              .hint = "look for a loop that never ends; if the call is just long, raise `timeout`"};
    }
    switch (record_.cause) {
      case FaultCause::Signal:
        return of_signal();
      case FaultCause::StackOverflow:
        return {.id = "kernel-stack-overflow",
                .message = "overflowed its stack",
                .hint = "look for endless recursion, or a very large local array"};
      case FaultCause::Exception:
        return {.id = "kernel-abort", .message = "threw an exception, which a core cannot do"};
      case FaultCause::OutsideVariable:
        return of_variable();
      case FaultCause::NoCascade:
        return {.id = "kernel-cascade",
                .message = record_.writes ? "put a word on the cascade, which leads to no kernel"
                                          : "waited for the cascade, which no kernel feeds",
                .notes = {"on the NPU it would wait for ever"},
                .hint = "join the kernels with tw.cascade(first, second, ...)"};
      case FaultCause::CascadeUneven:
        return {.id = "kernel-cascade",
                .message = record_.writes
                               ? format("left {} on the cascade", counted(record_.access_bytes, "byte"))
                               : "waited for more of the cascade than the kernel before it put",
                .notes = {"on the NPU one of the two would wait for ever"},
                .hint = "have each call get as many words as the call before it in the cascade puts"};
      case FaultCause::LoopPromise:
        return of_loop();
      case FaultCause::NotOverwritten:
        return {.id = "kernel-unwritten-output",
                .message = format("did not write byte {} of {}, which has {}", grouped(record_.port_offset),
                                  port_name(), counted(record_.port_bytes, "byte")),
                .notes = {"overwrites=True promises that each firing writes every byte of its outputs"},
                .hint = "write all of it, or leave out overwrites=True so that it starts as zeros"};
      case FaultCause::OutsideBuffer:
        return {.id = "kernel-out-of-bounds",
                .message = format("{} outside {}", access(), port_name()),
                .notes = {position()},
                .hint = kCheckBounds};
      case FaultCause::StaleBuffer:
        return {
            .id = "kernel-out-of-bounds",
            .message = format("{} in a buffer that it does not hold", access()),
            .hint = "copy what a later firing needs into a static array, and keep no pointer to a buffer"};
      case FaultCause::Misaligned:
        return {
            .id = "kernel-misaligned",
            .message = format("made a misaligned vector access{}, which must be on a multiple of {} bytes",
                              port_ == nullptr ? "" : " to " + port_name(), record_.access_bytes),
            .notes = {position(), "the chip drops the low bits of such an address"},
            .hint = "use aie::load_unaligned_v or aie::store_unaligned_v, or align the data"};
      case FaultCause::UnalignedTable:
        return {
            .id = "kernel-misaligned",
            .message =
                format("made an aie::lut of a table that is not aligned to {} bytes", record_.access_bytes),
            .notes = {"Peano ignores chess_storage, and the chip reads the wrong entries of such a table"},
            .hint = "declare both tables alignas(aie::vector_decl_align)"};
      case FaultCause::UnwrittenOutput:
        return {
            .id = "kernel-unwritten-read",
            .message = format("{} of {} that were never written", access(), port_name()),
            .notes = {position()},
            .hint = port_ != nullptr && port_->role == ParameterRole::Output
                        ? "write it first, or build the kernel without overwrites=True to start from zeros"
                        : "have the kernel that produces this input write all of it"};
      case FaultCause::SharedInput:
        return {.id = "kernel-shared-input",
                .message = format("wrote to its input {}, which others share", port_name()),
                .notes = {position()},
                .hint = "leave inputs unchanged: work in the output, or in a copy"};
      default:
        return of_exit();
    }
  }

 private:
  std::string detail() const {
    return {record_.detail.data(), strnlen(record_.detail.data(), record_.detail.size())};
  }
  std::string port_name() const { return port_ == nullptr ? "its buffers" : format("'{}'", port_->name); }
  std::string access() const {
    return format("{} {}", record_.writes ? "wrote" : "read", counted(record_.access_bytes, "byte"));
  }

  std::string position() const {
    if (port_ == nullptr) return format("the address is {:#x}", record_.address);
    std::string text = format("the access is at byte {} of {}, which has {}", grouped(record_.port_offset),
                              port_name(), counted(record_.port_bytes, "byte"));
    if (port_->element && size_of(*port_->element) > 1) {
      const int size = size_of(*port_->element);
      const int64_t before = record_.port_offset < 0 ? size - 1 : 0;
      text += format(" (element {} of {})", grouped((record_.port_offset - before) / size),
                     grouped(record_.port_bytes / size));
    }
    return text;
  }

  Diagnostic of_variable() const {
    Diagnostic diagnostic{.id = "kernel-bad-access",
                          .message = format("{} outside its local arrays", access()),
                          .hint = "check the indices of its local and static arrays"};
    if (detail().empty()) return diagnostic;
    diagnostic.message = format("{} outside its static arrays", access());
    diagnostic.notes = {format("the access is at byte {} of '{}', which has {}", grouped(record_.port_offset),
                               detail(), counted(record_.port_bytes, "byte"))};
    return diagnostic;
  }

  Diagnostic of_loop() const {
    const auto [least, most, made] = record_.loop;
    return {.id = "kernel-loop-promise",
            .message = format("ran a loop {}, where its hint promises at {} {}", counted(made, "time"),
                              made < least ? "least" : "most", grouped(made < least ? least : most)),
            .notes = {"the chip's compiler relies on the promise, so there the loop may hang or go wrong"},
            .hint = "change the count in the hint, or the size that the kernel is called with"};
  }

  Diagnostic of_signal() const {
    if (record_.signal == SIGABRT) {
      const bool asserted = end_.errors.find("Assertion") != std::string::npos;
      return {.id = "kernel-abort", .message = asserted ? "failed an assertion" : "aborted"};
    }
    Diagnostic crash{.id = "kernel-crash", .message = format("crashed ({})", strsignal(record_.signal))};
    if (record_.signal == SIGFPE) {
      crash.message = "crashed in an integer division, by zero or with overflow";
    } else if (record_.has_address && record_.address < kNullPageBytes) {
      crash.message = "crashed using a null pointer";
    } else if (record_.has_address && port_ != nullptr) {
      return {.id = "kernel-out-of-bounds",
              .message = format("made an access outside {}", port_name()),
              .notes = {position()},
              .hint = kCheckBounds};
    } else if (record_.has_address) {
      crash.message = "crashed with an access outside its buffers";
      crash.notes = {position()};
      crash.hint = kTryChecks;
    }
    return crash;
  }

  Diagnostic of_exit() const {
    if (end_.signal != 0) {
      return {.id = "kernel-crash",
              .message = format("was ended by signal {} ({})", end_.signal, strsignal(end_.signal)),
              .hint = end_.signal == SIGKILL ? "see whether the machine ran out of memory" : kTryChecks};
    }
    return {.id = "kernel-exit",
            .message = end_.exit_code ? format("exited with status {}", *end_.exit_code) : "exited",
            .hint = "return from the kernel instead of calling exit"};
  }

  const WorkerEnd& end_;
  const FaultRecord& record_;
  const ManifestParameter* port_;
  double timeout_;
};

SourceLocation line_in_kernel(const FaultRecord& record, const SourceTree& source,
                              const HostCodeOptions& options) {
  const size_t frames = std::clamp<int64_t>(record.frame_count, 0, std::ssize(record.frames));
  for (const uint64_t offset : std::span(record.frames).first(frames)) {
    if (std::optional<SourceLocation> line = locate(source, options, offset)) return *line;
  }
  return {};
}

void quote_errors(const std::string& errors, Diagnostic& diagnostic) {
  std::vector<std::string> lines;
  std::istringstream stream(errors);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  const auto last = std::span(lines).last(std::min(lines.size(), kMaxQuotedLines));
  diagnostic.notes.insert(diagnostic.notes.end(), last.begin(), last.end());
}

}  // namespace

Diagnostic explain_fault(const WorkerEnd& end, const Bundle& bundle, const HostCodeOptions& options,
                         double timeout) {
  const Manifest& manifest = bundle.manifest;
  const Firing& firing = end.record.firing;
  const ManifestInstance* instance = item_at(manifest.instances, firing.instance);
  Diagnostic diagnostic = Verdict(end, instance, timeout).diagnostic();
  quote_errors(end.errors, diagnostic);

  const auto stopped = std::ranges::find(manifest.operators, firing.line, &ManifestOperator::line);
  if (instance != nullptr && instance->is_generated && stopped != manifest.operators.end() &&
      (end.record.signal == SIGILL || end.record.signal == SIGTRAP)) {
    return {.id = "operand-range",
            .message = format("'{}' met a value that is out of range", stopped->name),
            .where = manifest.line_at(firing.line),
            .notes = {"an index must lie within its axis, a counted value below minlength, and an integer's "
                      "exponent at 0 or above"},
            .hint = "limit the values first, with np.clip; an NPU cannot stop, and gives anything there"};
  }

  std::string kernel;
  if (instance != nullptr) {
    kernel = format("kernel '{}'", instance->name);
    if (!bundle.programs.empty()) kernel += " on tile " + instance->tile.str();
  }
  if (instance == nullptr || !(firing.running || end.record.loading)) {
    diagnostic.message = "the simulator's worker " + diagnostic.message;
    if (instance != nullptr) {
      diagnostic.notes.push_back(
          format("the last to run was {}, in firing {}", kernel, grouped(firing.number)));
    }
    if (!end.timed_out && end.signal != SIGKILL) diagnostic.hint = instance == nullptr ? "" : kTryChecks;
    return diagnostic;
  }

  const std::string when = end.record.loading ? "while its statics were initialised"
                                              : format("in firing {}", grouped(firing.number));
  diagnostic.message = format("{}, {}, {}", kernel, when, diagnostic.message);
  diagnostic.where = line_in_kernel(end.record, bundle.sources.at(instance->source), options);
  const SourceLocation* call = firing.running ? item_at(manifest.lines, firing.line) : nullptr;
  if (call != nullptr && !call->file.empty()) {
    if (diagnostic.where.file.empty()) {
      diagnostic.where = *call;
    } else {
      diagnostic.notes.push_back("called at " + call->str());
    }
  }
  return diagnostic;
}

}  // namespace tilewright
