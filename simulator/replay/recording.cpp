#include "simulator/replay/recording.h"

namespace tilewright::simulation {
namespace {

// Past these the tables would no longer fit the cache, and replay would gain nothing.
constexpr size_t kMaxDistinct = 4096;
constexpr size_t kMaxEffects = 1 << 19;

}  // namespace

void Recording::rewind(std::span<const HostRange> buffers) {
  cursors_.clear();
  for (const HostRange& buffer : buffers) cursors_.insert(cursors_.end(), 2, buffer.address);
}

void Recording::add(const Effect& effect) {
  is_whole_ = is_whole_ && order_.size() < kMaxEffects && effects_.size() < kMaxDistinct;
  if (!is_whole_) return;
  const auto [known, is_new] = numbers_.try_emplace(effect, static_cast<uint16_t>(effects_.size()));
  if (is_new) effects_.push_back(effect);
  order_.push_back(known->second);
}

void Recording::add_copy(Place to, Place from, int64_t bytes, CopyKind kind) {
  if (kind == CopyKind::BetweenHosts) is_whole_ = false;  // too rare to earn a second cursor
  Effect effect{.code = Effect::Kind::Copy, .kind = kind, .bytes = bytes};
  const auto move_cursor = [&](int cursor, std::byte* address) {
    effect.cursor = cursor;
    effect.step = address - cursors_[cursor];
    cursors_[cursor] = address;
    return nullptr;
  };
  effect.from = from.host_buffer < 0 ? from.address : move_cursor(2 * from.host_buffer, from.address);
  effect.to = to.host_buffer < 0 ? to.address : move_cursor(2 * to.host_buffer + 1, to.address);
  add(effect);
}

void Recording::add_rearrangement(std::byte* to, const std::byte* from, const StridedCopy& copy) {
  add({.code = Effect::Kind::Rearrangement, .to = to, .from = from, .copy = &copy});
}

void Recording::add_word(std::byte* memory, uint32_t value, uint32_t mask) {
  add({.code = Effect::Kind::Word, .to = memory, .value = value, .mask = mask});
}

void Recording::add_firing(const Firing& firing, std::span<const uint64_t> values) {
  if (!is_whole_) return;
  std::vector<uint64_t> key = {reinterpret_cast<uintptr_t>(values.data()), static_cast<uint64_t>(firing.line),
                               static_cast<uint64_t>(firing.instance)};
  for (size_t i = 0; i < values.size(); ++i) {
    const void* argument = firing.arguments[i];
    key.push_back(argument == &values[i] ? values[i] : reinterpret_cast<uintptr_t>(argument));
  }
  const auto [known, is_new] = firings_.try_emplace(std::move(key));
  KeptFiring& kept = known->second;
  if (is_new) {
    kept.values.assign(values.begin(), values.end());
    for (size_t i = 0; i < values.size(); ++i)
      kept.arguments.push_back(firing.arguments[i] == &values[i] ? &kept.values[i] : firing.arguments[i]);
    kept.firing = firing;
    kept.firing.arguments = kept.arguments;
  }
  add({.code = Effect::Kind::Firing, .firing = &kept.firing});
}

void Recording::replay(KernelCalls& kernels, std::span<const HostRange> buffers) {
  const Marks marks = kernels.host().marks;
  rewind(buffers);
  for (const uint16_t number : order_) {
    const Effect& effect = effects_[number];
    if (effect.code == Effect::Kind::Firing) {
      kernels.run(*effect.firing);
    } else if (effect.code == Effect::Kind::Copy) {
      std::byte* const at_host = effect.cursor < 0 ? nullptr : cursors_[effect.cursor] += effect.step;
      copy_run(marks, effect.to != nullptr ? effect.to : at_host,
               effect.from != nullptr ? effect.from : at_host, effect.bytes, effect.kind, effect.cursor / 2);
    } else if (effect.code == Effect::Kind::Rearrangement) {
      rearrange(marks, effect.to, effect.from, *effect.copy);
    } else {
      write_word(effect.to, effect.value, effect.mask);
    }
  }
}

}  // namespace tilewright::simulation
