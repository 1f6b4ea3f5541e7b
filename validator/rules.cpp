#include "validator/rules.h"

#include <algorithm>

#include "validator/foreign_limits.h"

namespace tilewright::rules {
namespace {

constexpr int64_t kMaxListed = 8;
constexpr int64_t kMaxSought = 200;

}  // namespace

std::string DescriptorUse::str() const { return format("descriptor {} of {}", id, channel.str()); }

Subject::Subject(const Bundle& examined)
    : bundle(examined),
      manifest(examined.manifest),
      device(examined.device()),
      foreign(examined.origin.foreign),
      configuration(device, manifest.columns, examined.configuration),
      routes(trace_routes(configuration)),
      instructions(known_instructions(examined)),
      regions(manifest.regions) {
  for (const Channel channel : configuration.channels()) {
    const TileConfiguration& tile = configuration.at(channel.tile);
    std::set<int> listed;
    for (const Task& task : configuration.at(channel).tasks) {
      started.insert(channel);
      if (tile.kind == TileKind::Interface || configuration.runs_out_of_order(channel) ||
          listed.contains(task.descriptor))
        continue;
      for (const int id : follow_chain(tile, task.descriptor).descriptors) {
        if (listed.insert(id).second) descriptors.push_back({channel, id, tile.descriptor(id)});
      }
    }
  }
  for (const Instruction& instruction : instructions) {
    for_each_write(instruction, [&](const MaskWrite& write) {
      const Register target = classify(device, write.address);
      if (target.kind == RegisterKind::ChannelQueue && write.mask != 0 &&
          configuration.contains(target.tile)) {
        started.insert(target.channel());
      }
    });
  }
}

std::vector<Window> Subject::windows(Channel channel) const {
  // That only some channels reach a neighbour is our own cautious reading, so other tools are not held to it.
  if (foreign) channel.number = 0;
  return configuration.windows(channel);
}

std::string Subject::describe(Channel channel) const {
  for (const DescriptorUse& use : descriptors) {
    if (use.channel != channel) continue;
    const auto place = device.resolve_memory(windows(channel), use.descriptor.address, 0);
    if (const Region* region = place ? regions.find(*place, 1) : nullptr)
      return format("{} ('{}')", channel.str(), region->name);
  }
  return device.kind(channel.tile) == TileKind::Interface ? channel.str() + " (the host)" : channel.str();
}

std::string Subject::describe(TileLock lock) const {
  for (const LockName& name : manifest.locks) {
    if (TileLock{name.tile, name.id} == lock) return format("{} ({})", lock.str(), name.meaning);
  }
  return lock.str();
}

bool Subject::tolerates(uint32_t address) const {
  return foreign && classify(device, address).kind == RegisterKind::Instrumentation;
}

void Findings::add(Diagnostic fault) {
  ++count_;
  if (++counts_[fault.id] <= kMaxListed) validation_.faults.push_back(std::move(fault));
  if (count_ == kMaxSought) throw Plenty();
}

void Findings::leave_unchecked(const std::string& what) {
  std::vector<std::string>& unchecked = validation_.unchecked;
  if (std::find(unchecked.begin(), unchecked.end(), what) == unchecked.end()) unchecked.push_back(what);
}

Validation Findings::take() && {
  for (auto fault = validation_.faults.rbegin(); fault != validation_.faults.rend(); ++fault) {
    if (int64_t& count = counts_[fault->id]; count > kMaxListed) {
      fault->notes.push_back(format("and at least {} more of this kind", grouped(count - kMaxListed)));
      count = 0;
    }
  }
  return std::move(validation_);
}

}  // namespace tilewright::rules
