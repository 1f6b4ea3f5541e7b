// Every lock counts something that one party gives and one takes, and starts with no more than there is.
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

// A core, a channel, or (for std::monostate) the instructions.
using Party = std::variant<std::monostate, Tile, Channel>;

std::string name_of_party(const Party& party) {
  if (const auto* core = std::get_if<Tile>(&party)) return "the core of " + core->str();
  if (const auto* channel = std::get_if<Channel>(&party)) return channel->str();
  return "the instructions";
}

struct LockParties {
  std::set<Party> takers;
  std::set<Party> givers;
  int64_t taken_in_one_lap = 0;  // by descriptors
};

using PartiesByLock = std::map<TileLock, LockParties>;

void note_core(const DecodedBundle& decoded, Tile core, std::span<const Window> windows,
               const std::vector<CoreOp>& body, PartiesByLock& uses) {
  for (const CoreOp& step : body) {
    if (const auto* acquire = std::get_if<AcquireOp>(&step.op)) {
      uses[*decoded.device.resolve_lock(windows, acquire->lock)].takers.insert(core);
    } else if (const auto* release = std::get_if<ReleaseOp>(&step.op)) {
      uses[*decoded.device.resolve_lock(windows, release->lock)].givers.insert(core);
    } else if (const auto* loop = std::get_if<LoopOp>(&step.op)) {
      note_core(decoded, core, windows, loop->body, uses);
    }
  }
}

void note_descriptor(const DecodedBundle& decoded, const DescriptorUse& use, PartiesByLock& uses,
                     Findings& findings) {
  const Descriptor& descriptor = use.descriptor;
  const std::vector<Window> windows = decoded.windows(use.channel);
  const int64_t most = decoded.device.limits(use.channel.tile).max_lock_value;
  if ((descriptor.acquires && (descriptor.acquire_value >= 0 || descriptor.acquire_value < -most)) ||
      descriptor.release_value < 0) {
    findings.add({.id = "lock-operand",
                  .message = format(
                      "{} acquires with {} and releases with {}; counting needs -1 to -{}, and 0 or more",
                      use.str(), descriptor.acquire_value, descriptor.release_value, most)});
  }
  if (descriptor.acquires) {
    LockParties& lock = uses[*decoded.device.resolve_lock(windows, descriptor.acquire_lock)];
    lock.takers.insert(use.channel);
    lock.taken_in_one_lap -= descriptor.acquire_value * descriptor.iterations;
  }
  if (descriptor.release_value != 0) {
    uses[*decoded.device.resolve_lock(windows, descriptor.release_lock)].givers.insert(use.channel);
  }
}

void note_instructions(const DecodedBundle& decoded, PartiesByLock& uses) {
  for (const Instruction& instruction : decoded.bundle.instructions) {
    for_each_write(instruction, [&](const MaskWrite& write) {
      const Register target = classify(decoded.device, write.address);
      if (target.kind == RegisterKind::Lock) uses[{target.tile, target.index}].givers.insert(Party());
    });
  }
}

void check_lock(const DecodedBundle& decoded, TileLock lock, const LockParties& use, Findings& findings) {
  const int initial = decoded.configuration.at(lock.tile).locks[lock.id];
  if (use.takers.size() > 1) {
    findings.add({.id = "lock-shared",
                  .message = format("{} and {} both acquire {}, so the faster can take the other's turn",
                                    name_of_party(*use.takers.begin()), name_of_party(*use.takers.rbegin()),
                                    decoded.describe(lock))});
  } else if (use.takers.empty() || use.givers.empty()) {
    const bool taken = use.givers.empty();
    findings.add({.id = "lock-unpaired",
                  .message = format("{} is {} by {}, but never {}", decoded.describe(lock),
                                    taken ? "acquired" : "released",
                                    name_of_party(*(taken ? use.takers : use.givers).begin()),
                                    taken ? "released" : "acquired")});
  } else if (use.taken_in_one_lap > 0 && initial > use.taken_in_one_lap) {
    findings.add(
        {.id = "lock-initial",
         .message = format(
             "{} starts at {}, but {} takes {} in one lap of its ring, and would overtake itself",
             decoded.describe(lock), initial, name_of_party(*use.takers.begin()), use.taken_in_one_lap)});
  }
}

}  // namespace

void check_locks(const DecodedBundle& decoded, Findings& findings) {
  const int64_t before = findings.count();
  PartiesByLock uses;
  for (const DescriptorUse& use : decoded.descriptors) note_descriptor(decoded, use, uses, findings);
  if (findings.count() > before) return;
  for (const CoreProgram& program : decoded.bundle.programs) {
    note_core(decoded, program.tile, decoded.windows(program), program.body, uses);
  }
  note_instructions(decoded, uses);
  for (const auto& [lock, use] : uses) check_lock(decoded, lock, use, findings);
}

}  // namespace tilewright::validation::conventions
