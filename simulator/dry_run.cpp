#include "simulator/dry_run.h"

#include "simulator/engine/deadlock.h"
#include "simulator/loader.h"

namespace tilewright {
namespace {

using namespace simulation;

[[noreturn]] void fail_unclean(const std::string& leftover) {
  throw BundleError({.id = "call-leaves-state",
                     .message = format("after one call, {}; the next call would not be like it", leftover)});
}

void require_clean_end(Engine& engine, std::span<const Lock> settled) {
  for (const auto& core : engine.cores()) {
    if (!core->has_finished_a_call()) throw Deadlock(explain_deadlock(engine, *core));
  }
  for (const DmaChannel& channel : engine.channels()) {
    if (channel.bytes_moved() > 0) {
      fail_unclean(format("{} has moved {} of a descriptor, with {} to go", channel.id().str(),
                          counted(channel.bytes_moved(), "byte"), grouped(channel.bytes_left())));
    }
    if (channel.tokens() > 0) fail_unclean(format("nothing has awaited a token of {}", channel.id().str()));
  }
  for (const Lock& before : settled) {
    const Lock& after = engine.state().lock(before.place);
    if (after.value == before.value) continue;
    fail_unclean(format("the count of {} is {} instead of {}", describe(engine.state(), after), after.value,
                        before.value));
  }
}

}  // namespace

std::optional<Error> dry_run(const Bundle& bundle, int64_t max_steps) {
  try {
    const std::unique_ptr<Engine> loaded = load(bundle, nullptr, nullptr);
    Engine& engine = *loaded;
    engine.state().scheduler.limit_steps(max_steps);
    engine.settle();
    const std::vector<Lock> settled(engine.state().locks().begin(), engine.state().locks().end());
    engine.call(bundle.instructions, declared_buffers(bundle));
    require_clean_end(engine, settled);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.error_class() == ErrorClass::Internal) throw;
    return error;
  }
}

}  // namespace tilewright
