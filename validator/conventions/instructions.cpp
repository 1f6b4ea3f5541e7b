// A call writes its parameters first, gives tasks only to interface and memory tiles, stays inside its
// buffers and stores, and awaits every transfer itself, so that nothing depends on timing.
#include <map>

#include "support/arithmetic.h"
#include "validator/chip/call_checker.h"
#include "validator/conventions/rules.h"
#include "validator/conventions/size_parameters.h"

namespace tilewright::validation::conventions {
namespace {

class StrictCallChecker final : public chip::CallChecker {
 public:
  StrictCallChecker(const DecodedBundle& decoded, Findings& findings)
      : CallChecker(decoded, std::ssize(decoded.bundle.npu_buffers()), findings),
        buffers_(decoded.bundle.npu_buffers()) {}

  // After run().
  void check_parameters() {
    for (const ManifestInstance& instance : decoded().manifest.instances) {
      for (const ManifestParameter& parameter : instance.parameters) {
        if (!parameter.runtime) continue;
        const TileAddress low{parameter.runtime->tile, parameter.runtime->address};
        const bool wide = size_of(*parameter.element) > kWordBytes;
        const TileAddress high{low.tile, low.offset + kWordBytes};
        if (!parameters_.contains(low) || (wide && !parameters_.contains(high))) {
          findings().add({.id = "parameter-unwritten",
                          .message = format("no instruction writes parameter '{}' of '{}'", parameter.name,
                                            instance.name)});
          continue;
        }
        const uint64_t bits = parameters_.at(low) | (wide ? uint64_t{parameters_.at(high)} << 32 : 0);
        if (auto fault = size_parameter_fault(instance.name, parameter, bits))
          findings().add(std::move(*fault));
      }
    }
  }

 private:
  bool may_write(const Register& target, uint32_t /*address*/) const override {
    if (!state().contains(target.tile)) return false;
    if (target.kind == RegisterKind::DataMemory || target.kind == RegisterKind::Lock) return true;
    return follows_tasks_in(decoded().device.kind(target.tile)) &&
           (target.kind == RegisterKind::Descriptor || target.kind == RegisterKind::ChannelQueue ||
            target.kind == RegisterKind::ChannelControl);
  }

  bool follows_tasks_in(TileKind kind) const override { return kind != TileKind::Compute; }

  void after_write(const Register& target, const MaskWrite& word) override {
    if (target.kind == RegisterKind::ChannelControl) {
      check_control(state(), target.channel(), findings());
    } else if (target.kind == RegisterKind::ChannelQueue || target.kind == RegisterKind::Lock) {
      cores_may_run_ = true;
    } else if (target.kind == RegisterKind::DataMemory) {
      if (cores_may_run_)
        report({.id = "parameter-late", .message = "writes a parameter after the cores may have started"});
      uint32_t& stored = parameters_[locate(word.address)];
      stored = (stored & ~word.mask) | (word.value & word.mask);
    }
  }

  void check_host_transfer(const DescriptorUse& use, const AddressPatch* patch) override {
    check_fields(state(), use, findings());
    if (decoded().device.kind(use.channel.tile) == TileKind::Memory) return check_store_transfer(use);
    if (patch == nullptr) return report_unpatched(use);
    const Descriptor& descriptor = use.descriptor;
    if (descriptor.address != 0 || descriptor.acquires || descriptor.release_value != 0) {
      return report({.id = "descriptor-field",
                     .message = format("starts {}, which has an address or locks of its own", use.str())});
    }
    const NpuBuffer& buffer = buffers_[patch->buffer];
    const bool reads = use.channel.direction == Direction::ToStream;
    const int64_t limit = reads ? buffer.bytes_read : buffer.bytes_written;
    const int64_t first = patch->byte_offset();
    const int64_t end = first + extent_bytes(descriptor);
    if (first >= 0 && first % kWordBytes == 0 && end <= limit) return;
    report({.id = "host-bounds",
            .message = format(
                "{} bytes {} to {} of '{}', where only whole words of the first {} may be",
                reads ? "reads" : "writes", grouped(first), grouped(end),
                buffer.memory < 0 ? "the runner's memory" : decoded().manifest.buffers[buffer.memory].name,
                grouped(limit))});
  }

  void check_store_transfer(const DescriptorUse& use) {
    const Descriptor& descriptor = use.descriptor;
    if (descriptor.acquires || descriptor.release_value != 0 ||
        !decoded().configuration.at(use.channel).tasks.empty())
      return report({.id = "descriptor-field",
                     .message = format("starts {}, which has locks, or a ring to serve", use.str())});
    const int64_t bytes = extent_bytes(descriptor);
    const auto place =
        decoded().device.resolve_memory(state().windows(use.channel), descriptor.address, bytes);
    if (const Region* region = place ? decoded().regions.find(*place, bytes) : nullptr;
        region != nullptr && region->kind == RegionKind::Store)
      return;
    report({.id = "memory-outside-buffer",
            .message = format("starts {}, which does not lie within one store that it reaches", use.str())});
  }

  void after_start(Channel channel, const Chain& chain) override {
    if (!chain.cyclic) return;
    report(
        {.id = "descriptor-chain", .message = format("starts a chain on {} that never ends", channel.str())});
  }

  // A wait covers its own channel, and no other.
  void after_sync(const Sync& /*sync*/) override {}
  void report_race(const Diagnostic& race) override { report(race); }
  bool must_be_awaited(Channel /*channel*/) const override { return true; }

  std::vector<NpuBuffer> buffers_;
  bool cores_may_run_ = false;
  std::map<TileAddress, uint32_t> parameters_;  // the words written to the tiles' memories
};

}  // namespace

void check_instructions(const DecodedBundle& decoded, Findings& findings) {
  for (int64_t number = 0; const Instruction& instruction : decoded.bundle.instructions) {
    if (std::holds_alternative<MaskPoll>(instruction) ||
        std::holds_alternative<OpaqueOperation>(instruction)) {
      return findings.add(
          {.id = "instruction-unknown",
           .message = format("instruction {} is an operation that is not simulated", number)});
    }
    ++number;
  }
  StrictCallChecker checker(decoded, findings);
  if (checker.run()) checker.check_parameters();
}

}  // namespace tilewright::validation::conventions
