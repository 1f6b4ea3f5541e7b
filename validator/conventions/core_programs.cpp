// Every core program runs on an enabled core, and names only rings, locks, kernels and memory that exist and
// that the core reaches.
#include <algorithm>
#include <limits>

#include "bundle/limits.h"
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

constexpr int kMaxScalarBytes = 8;
// Leaves room to add a ring's position to a slot number.
constexpr int64_t kMaxIndex = std::numeric_limits<int64_t>::max() / 4;

struct ValueRange {
  int64_t lowest;
  int64_t highest;
};

// The values that `affine` takes in loops of these counts, if it does not wrap around.
std::optional<ValueRange> range_of(const Affine& affine, std::span<const int64_t> counts) {
  ValueRange range{affine.base, affine.base};
  for (size_t i = 0; i < affine.strides.size(); ++i) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(affine.strides[i], counts[i] - 1, &reach)) return std::nullopt;
    int64_t& end = reach < 0 ? range.lowest : range.highest;
    if (__builtin_add_overflow(end, reach, &end)) return std::nullopt;
  }
  if (range.lowest < -kMaxIndex || range.highest > kMaxIndex) return std::nullopt;
  return range;
}

class ProgramChecker {
 public:
  ProgramChecker(const DecodedBundle& decoded, const CoreProgram& program, Findings& findings)
      : decoded_(decoded), program_(program), findings_(findings), windows_(decoded.windows(program)) {}

  void run() {
    for (const CoreRing& ring : program_.rings) check_ring(ring);
    check_body(program_.body);
  }

  void operator()(const AcquireOp& op) { check_lock(op.lock, op.count); }
  void operator()(const ReleaseOp& op) { check_lock(op.lock, op.count); }

  void operator()(const AdvanceOp& op) {
    has(op.ring, program_.rings, "ring");
    if (op.count < 0) report({.id = "core-count", .message = format("moves a ring on by {}", op.count)});
  }

  void operator()(const LoopOp& loop) {
    if (loop.count < 1 || std::ssize(counts_) == kMaxLoopDepth) {
      return report(
          {.id = "core-count",
           .message = format("has a loop of {} turns inside {} others", loop.count, counts_.size())});
    }
    counts_.push_back(loop.count);
    check_body(loop.body);
    counts_.pop_back();
  }

  void operator()(const CopyOp& op) {
    for (const BufferArgument* buffer : {&op.from, &op.to}) check_own_buffer(*buffer);
    if (!op.copy.fits(op.from.bytes, op.to.bytes))
      report({.id = "core-argument", .message = "copies past the end of a buffer"});
  }

  void operator()(const ClearOp& op) { check_own_buffer(op.buffer); }

  void operator()(const GuardOp& op) {
    for (const auto& [address, index] : op.iterations) {
      std::string_view fault =
          fault_of(MemoryArgument{{address}}, {.role = ParameterRole::Scalar, .element = ElementType::Int32});
      if (!fits_loops(index)) fault = "an index that its loops cannot compute";
      if (!fault.empty())
        report({.id = "core-argument", .message = format("gives a run-time loop {}", fault)});
    }
  }

  void operator()(const CallOp& call) {
    const Manifest& manifest = decoded_.manifest;
    if (!has(call.instance, manifest.instances, "kernel") || !has(call.line, manifest.lines, "source line"))
      return;
    const ManifestInstance& instance = manifest.instances[call.instance];
    if (instance.tile != program_.tile || call.arguments.size() != instance.parameters.size() ||
        call.cycles < 0) {
      return report(
          {.id = "core-call",
           .message = format("calls '{}' with {} for {} cycles; it is on {} and has {}", instance.name,
                             counted(std::ssize(call.arguments), "argument"), call.cycles,
                             instance.tile.str(), counted(std::ssize(instance.parameters), "parameter"))});
    }
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const ManifestParameter& parameter = instance.parameters[i];
      const std::string_view fault =
          std::visit([&](const auto& argument) { return fault_of(argument, parameter); }, call.arguments[i]);
      if (fault.empty()) continue;
      report({.id = "core-argument",
              .message = format("gives '{}' of '{}' {}", parameter.name, instance.name, fault),
              .where = manifest.lines[call.line]});
    }
  }

 private:
  void report(Diagnostic fault) {
    fault.message = format("the core of {} {}", program_.tile.str(), fault.message);
    findings_.add(std::move(fault));
  }

  template <typename Items>
  bool has(int index, const Items& items, std::string_view noun) {
    if (index >= 0 && index < std::ssize(items)) return true;
    report({.id = "core-index", .message = format("names {} {}, of {}", noun, index, items.size())});
    return false;
  }

  void check_body(const std::vector<CoreOp>& body) {
    for (const CoreOp& step : body) std::visit(*this, step.op);
  }

  void check_own_buffer(const BufferArgument& buffer) {
    if (const std::string_view fault = fault_of(buffer, {}); !fault.empty())
      report({.id = "core-argument", .message = format("gives a copy {}", fault)});
  }

  void check_ring(const CoreRing& ring) {
    if (ring.slots.empty()) report({.id = "core-ring", .message = "has a ring with no slots"});
    for (const uint32_t slot : ring.slots) {
      if (decoded_.device.resolve_memory(windows_, slot, ring.slot_bytes)) continue;
      report({.id = "core-ring",
              .message = format("has a slot of {} at {:#x}, outside the memories that it reaches",
                                counted(ring.slot_bytes, "byte"), slot)});
    }
  }

  void check_lock(int lock, int count) {
    if (!decoded_.device.resolve_lock(windows_, lock)) {
      report({.id = "lock-range", .message = format("uses lock {}, which it does not reach", lock)});
    } else if (count < 1 || count > decoded_.device.limits(program_.tile).max_lock_value) {
      report({.id = "lock-operand", .message = format("acquires or releases lock {} by {}", lock, count)});
    }
  }

  bool fits_loops(const Affine& affine) const { return affine.strides.size() <= counts_.size(); }

  // Each returns what is wrong with an argument, or "".
  std::string_view fault_of(const BufferArgument& argument, const ManifestParameter& parameter) {
    if (parameter.role == ParameterRole::Scalar) return "a buffer for a scalar";
    if (!has(argument.ring, program_.rings, "ring")) return "";
    if (!fits_loops(argument.slot) || !range_of(argument.slot, counts_))
      return "a slot that its loops cannot compute";
    const int64_t room = program_.rings[argument.ring].slot_bytes;
    const bool inside = argument.offset >= 0 && argument.offset <= room && argument.bytes >= 0 &&
                        argument.bytes <= room - argument.offset;
    return inside ? "" : "bytes outside its slot";
  }

  std::string_view fault_of(const ImmediateArgument& argument, const ManifestParameter& parameter) const {
    if (parameter.role != ParameterRole::Scalar) return "a scalar for a buffer";
    return fits_loops(argument.bits) ? "" : "a value that its loops cannot compute";
  }

  std::string_view fault_of(const MemoryArgument& argument, const ManifestParameter& parameter) const {
    if (parameter.role != ParameterRole::Scalar) return "a scalar for a buffer";
    if (argument.bytes < size_of(*parameter.element) || argument.bytes > kMaxScalarBytes)
      return "a value of the wrong size";
    const auto range = fits_loops(argument.address) ? range_of(argument.address, counts_) : std::nullopt;
    if (!range) return "an address that its loops cannot compute";
    const int64_t bytes = range->highest - range->lowest + argument.bytes;
    const auto place = decoded_.device.resolve_memory(windows_, range->lowest, bytes);
    const Region* region = place ? decoded_.regions.find(*place, bytes) : nullptr;
    return region != nullptr && region->kind != RegionKind::Stack ? "" : "a value from outside every table";
  }

  const DecodedBundle& decoded_;
  const CoreProgram& program_;
  Findings& findings_;
  std::vector<Window> windows_;
  std::vector<int64_t> counts_;  // of the enclosing loops
};

}  // namespace

void check_core_programs(const DecodedBundle& decoded, Findings& findings) {
  std::set<Tile> programmed;
  for (const CoreProgram& program : decoded.bundle.programs) {
    const Tile tile = program.tile;
    if (decoded.configuration.contains(tile) && decoded.device.kind(tile) == TileKind::Compute &&
        programmed.insert(tile).second) {
      ProgramChecker(decoded, program, findings).run();
    } else {
      findings.add({.id = "core-tile",
                    .message = format(
                        "there is a program for {}, which has one already or is no core of the partition",
                        tile.str())});
    }
  }
  for (const TileConfiguration& tile : decoded.configuration.tiles()) {
    const bool has_program = programmed.contains(tile.tile);
    if (tile.core_runs() != has_program) {
      findings.add({.id = "core-enable",
                    .message = format("the core of {} {}", tile.tile.str(),
                                      has_program ? "has a program, but is left disabled or in reset"
                                                  : "is enabled, but has no program")});
    } else if (has_program && decoded.manifest.has_machine_code && tile.program_bytes() == 0) {
      findings.add(
          {.id = "core-code",
           .message = format("the bundle claims machine code, but loads none into {}", tile.tile.str())});
    }
  }
}

}  // namespace tilewright::validation::conventions
