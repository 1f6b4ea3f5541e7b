#include "runtime/worker/cascade.h"

#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "runtime/worker/faults.h"

namespace tilewright::worker {
namespace {

// No firing on the chip could be so long within the driver's time limit.
constexpr size_t kMaxCascadeBytes = size_t{1} << 30;

using Words = std::vector<std::byte>;

struct Cascades {
  // Of the firing that is running.
  std::optional<std::span<const std::byte>> received;
  std::optional<Words> sent;

  bool is_open = false;

  const Manifest* manifest = nullptr;
  std::vector<void (*)(void* const*)> entries;
  std::map<int, std::deque<Words>> waiting;  // by receiver, and then by firing
};

Cascades& cascades() {
  static Cascades state;
  return state;
}

[[noreturn]] void fail(FaultCause cause, bool writes, int64_t bytes = 0) {
  fault_record().writes = writes;
  fault_record().access_bytes = bytes;
  stop(cause);
}

void fire(void* const* arguments) {
  Cascades& state = cascades();
  const int instance = fault_record().firing.instance;
  const int receiver = state.manifest->instances[instance].cascade_to;
  const auto input = state.waiting.find(instance);
  const bool receives = input != state.waiting.end();
  begin_cascaded_firing(
      receives ? std::optional(std::span<const std::byte>(input->second.at(0))) : std::nullopt,
      receiver >= 0);
  state.entries[instance](arguments);
  Words sent = end_cascaded_firing();
  if (receives) input->second.pop_front();
  if (receiver >= 0) state.waiting[receiver].push_back(std::move(sent));
}

}  // namespace

void join_cascades(const Manifest& manifest, KernelHost& host) {
  Cascades& state = cascades();
  state.manifest = &manifest;
  state.entries = host.entries;
  for (size_t sender = 0; sender < manifest.instances.size(); ++sender) {
    const int receiver = manifest.instances[sender].cascade_to;
    if (receiver < 0) continue;
    state.waiting[receiver];
    host.entries[sender] = host.entries[receiver] = fire;
  }
}

void leave_cascade_open() { cascades().is_open = true; }

void begin_cascaded_firing(std::optional<std::span<const std::byte>> received, bool sends) {
  cascades().received = received;
  if (sends) cascades().sent.emplace();
}

std::vector<std::byte> end_cascaded_firing() {
  Cascades& state = cascades();
  if (const auto left = std::exchange(state.received, {}); left && !left->empty())
    fail(FaultCause::CascadeUneven, true, std::ssize(*left));
  return std::exchange(state.sent, {}).value_or(Words());
}

#pragma GCC visibility push(default)
extern "C" void tilewright_cascade_put(const void* words, size_t bytes) {
  if (cascades().is_open) return;
  std::optional<Words>& sent = cascades().sent;
  if (!sent) fail(FaultCause::NoCascade, true);
  if (sent->size() > kMaxCascadeBytes) fail(FaultCause::CascadeUneven, true, std::ssize(*sent));
  const auto* first = static_cast<const std::byte*>(words);
  sent->insert(sent->end(), first, first + bytes);
}

extern "C" void tilewright_cascade_get(void* words, size_t bytes) {
  if (cascades().is_open)
    return std::ranges::fill(std::span(static_cast<std::byte*>(words), bytes), std::byte{0}), void();
  std::optional<std::span<const std::byte>>& received = cascades().received;
  if (!received) fail(FaultCause::NoCascade, false);
  if (received->size() < bytes) fail(FaultCause::CascadeUneven, false);
  std::memcpy(words, received->data(), bytes);
  received = received->subspan(bytes);
}
#pragma GCC visibility pop

}  // namespace tilewright::worker
