#include "runtime/worker/counters.h"

#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "runtime/worker/cascade.h"
#include "simulator/memory/guarded_memory.h"
#include "support/random.h"

namespace tilewright::worker {
namespace {

// Small positive numbers serve as indices, counts and divisors too. Floats are of either sign.
void fill(std::span<std::byte> buffer, ElementType element, SampleData data, Random& random) {
  const int size = size_of(element);
  std::array<uint64_t, 64> values{};
  for (int i = 0; uint64_t& value : values) {
    const int step = data == SampleData::Ones ? 0 : i++;
    const Number number = is_floating(element)
                              ? Number(1 - step / 31.7)
                              : Number(int64_t{element == ElementType::Bool ? 1 - step % 2 : 1 + step});
    value = encode_scalar(element, number, "a sample");
  }
  for (size_t at = 0; at + size <= buffer.size(); at += size)
    std::memcpy(&buffer[at], &values[random.below(values.size())], size);
}

}  // namespace

void Counters::add(const LoadedKernel& kernel, size_t blocks) {
  Instance& instance = instances_.emplace_back(
      Instance{kernel.entry(), reinterpret_cast<uint64_t (*)()>(kernel.symbol("tilewright_ticks")),
               reinterpret_cast<void (*)(uint64_t*)>(kernel.symbol("tilewright_read_counts")),
               std::vector<uint64_t>(blocks)});
  instance.ticks_before = instance.ticks();
  instance.read_counts(instance.reported.data());
}

void Counters::after(const Firing& firing) {
  Instance& instance = instances_[firing.instance];
  const uint64_t ticks = instance.ticks();
  instance.firings.push_back(static_cast<int64_t>(ticks - std::exchange(instance.ticks_before, ticks)));
}

void Counters::report(int instance, MessageWriter& reply) {
  Instance& counted = instances_[instance];
  std::vector<uint64_t> counts(counted.reported.size());
  counted.read_counts(counts.data());
  for (size_t i = 0; i < counts.size(); ++i) counts[i] -= std::exchange(counted.reported[i], counts[i]);
  reply.put_items<int64_t>(std::exchange(counted.firings, {}));
  reply.put_items<uint64_t>(counts);
}

void Counters::sample(MessageReader& request, Firing& firing, MessageWriter& reply) {
  // Kernels load ahead, and behind.
  constexpr int64_t kSlack = 256;
  const auto instance = request.get<int>();
  const auto data = request.get<SampleData>();
  std::vector<SampleArgument> given = request.get_items<SampleArgument>();
  const std::string program = request.get_text();
  Random random(0);
  std::deque<GuardedMemory> buffers;
  std::vector<void*> arguments;
  std::vector<int64_t> sizes;
  for (SampleArgument& argument : given) {
    sizes.push_back(argument.bytes);
    if (!argument.is_buffer) {
      arguments.push_back(&argument.bits);
      continue;
    }
    const std::span<std::byte> buffer =
        buffers.emplace_back(argument.bytes + 2 * kSlack).bytes().subspan(kSlack, argument.bytes);
    if (!program.empty() && buffers.size() == 1) {
      std::memcpy(buffer.data(), program.data(), std::min(program.size(), buffer.size()));
    } else if (argument.is_read) {
      fill(buffer, argument.element, data, random);
    }
    arguments.push_back(buffer.data());
  }
  firing = {.running = true, .instance = instance, .arguments = arguments, .sizes = sizes};
  leave_cascade_open();
  instances_.at(instance).entry(arguments.data());
  after(firing);
  firing.running = false;
  report(instance, reply);
}

}  // namespace tilewright::worker
