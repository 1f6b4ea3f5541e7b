#include "simulator/cores/program_core.h"

#include <algorithm>
#include <utility>

#include "device/core_model.h"
#include "device/timing.h"
#include "simulator/cores/call_cost.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

// Far above any limit, and small enough to add up over all cores.
constexpr int64_t kCountless = int64_t{1} << 54;

int64_t modulo(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

const Affine* if_varying(const Affine& affine) {
  return std::ranges::any_of(affine.strides, [](int64_t stride) { return stride != 0; }) ? &affine : nullptr;
}

}  // namespace

ProgramCore::ProgramCore(ArrayState& state, const CoreProgram& program, const Manifest& manifest,
                         KernelCalls* kernels)
    : Core(state, program.tile), program_(&program), manifest_(manifest), kernels_(kernels) {
  for (const CoreRing& described : program.rings) {
    require(!described.slots.empty(), "has a ring without slots");
    BoundRing& ring = rings_.emplace_back(BoundRing{.slot_bytes = described.slot_bytes});
    for (const uint32_t address : described.slots) {
      ring.slots.push_back(memory(address, described.slot_bytes));
    }
  }
  std::vector<int64_t> loops;
  steps_per_pass_ = flatten(program.body, loops);
  steps_.push_back({.code = Code::EndPass});
}

void ProgramCore::require(bool holds, std::string_view fault) const {
  if (holds) return;
  throw BundleError({.id = "core-program", .message = format("the program of {} {}", name(), fault)});
}

ProgramCore::BoundRing& ProgramCore::ring(int index) {
  require(index >= 0 && index < std::ssize(rings_), "names a ring that it does not have");
  return rings_[index];
}

int64_t ProgramCore::flatten(const std::vector<CoreOp>& body, std::vector<int64_t>& loops) {
  const auto add_lock_step = [&](Code code, int lock, int count) {
    Lock& resolved = this->lock(lock);
    require(count >= 0 && count <= resolved.limit, "has a count that no lock can hold");
    steps_.push_back({.code = code, .count = count, .lock = &resolved});
    // A release is paid for by the work before it, and an acquire by the work after.
    (code == Code::Release && latest_cost_ != nullptr ? latest_cost_->overhead : unpaid_cycles_) +=
        CoreModel().lock_cycles;
  };
  int64_t executed = 0;
  for (const auto& [op] : body) {
    executed = std::min(executed + 1, kCountless);
    if (const auto* acquire = std::get_if<AcquireOp>(&op)) {
      add_lock_step(Code::Acquire, acquire->lock, acquire->count);
    } else if (const auto* release = std::get_if<ReleaseOp>(&op)) {
      add_lock_step(Code::Release, release->lock, release->count);
    } else if (const auto* advance = std::get_if<AdvanceOp>(&op)) {
      BoundRing& moved = ring(advance->ring);
      const int64_t count = modulo(advance->count, std::ssize(moved.slots));
      steps_.push_back({.code = Code::Advance, .count = count, .ring = &moved});
    } else if (const auto* call = std::get_if<CallOp>(&op)) {
      add_call(*call, loops);
    } else if (const auto* copy = std::get_if<CopyOp>(&op)) {
      add_copy(&copy->from, copy->to, copy->copy);
    } else if (const auto* clear = std::get_if<ClearOp>(&op)) {
      add_copy(nullptr, clear->buffer, {.run = clear->buffer.bytes});
    } else if (const auto* guard = std::get_if<GuardOp>(&op)) {
      add_guard(*guard);
    } else if (const auto& loop = std::get<LoopOp>(op); loop.count > 0) {
      require(std::ssize(loops) < kMaxLoopDepth, "nests its loops too deeply");
      const int64_t first = std::ssize(steps_);
      loops.push_back(loop.count);
      const int64_t each = flatten(loop.body, loops) + 1;
      loops.pop_back();
      steps_.push_back({.code = Code::EndLoop,
                        .depth = static_cast<int>(loops.size()),
                        .count = loop.count,
                        .body = std::ssize(steps_) - first + 1});
      executed += loop.count > kCountless / each ? kCountless : loop.count * each;
    }
  }
  return std::min(executed, kCountless);
}

// On the chip the kernels of a cascade run at once, so none ends before the last has begun. Each handshake
// here shows a core that one more of those after it has.
void ProgramCore::add_call(const CallOp& call, std::span<const int64_t> loops) {
  CallSite* const site = &bind(call, loops);
  const std::vector<ManifestInstance>& instances = manifest_.instances;
  const bool receives = std::ranges::count(instances, call.instance, &ManifestInstance::cascade_to) > 0;
  int next = instances[call.instance].cascade_to;
  if (!receives && next < 0) return steps_.push_back({.code = Code::Call, .site = site});
  if (receives) steps_.push_back({.code = Code::Receive});
  steps_.push_back({.code = Code::Fire, .site = site});
  for (size_t count = 0; next >= 0; next = instances[next].cascade_to) {
    require(next < std::ssize(instances) && ++count < instances.size(),
            "calls a kernel whose cascade has no end");
    steps_.push_back({.code = Code::Send});
    if (receives) steps_.push_back({.code = Code::Receive});
  }
  steps_.push_back({.code = Code::Work, .site = site});
}

void ProgramCore::add_copy(const BufferArgument* from, const BufferArgument& to, const StridedCopy& copy) {
  CopySite& site = copies_.emplace_back(
      CopySite{from != nullptr ? std::optional(bind(*from)) : std::nullopt, bind(to), copy});
  require(copy.fits(from != nullptr ? from->bytes : to.bytes, to.bytes), "copies past the end of a buffer");
  site.cost = {tile(), -1, Timing::of(state().device()).copy_cycles(copy)};
  charge_locks(site.cost);
  steps_.push_back({.code = Code::Copy, .copy = &site});
}

void ProgramCore::add_guard(const GuardOp& guard) {
  GuardSite& site = guards_.emplace_back();
  for (const auto& [address, index] : guard.iterations) {
    require(index.strides.size() <= kMaxLoopDepth, "has too many strides");
    site.emplace_back(&parameter(address), &index);
  }
  steps_.push_back({.code = Code::Guard, .guard = &site});
}

ProgramCore::BufferBinding ProgramCore::bind(const BufferArgument& buffer) {
  const BoundRing& from = ring(buffer.ring);
  require(buffer.offset >= 0 && buffer.bytes >= 0 && buffer.bytes <= from.slot_bytes - buffer.offset,
          "passes a buffer that does not fit its slot");
  require(if_varying(buffer.slot) == nullptr || buffer.slot.strides.size() <= kMaxLoopDepth,
          "has too many strides");
  return {nullptr, &from, modulo(buffer.slot.base, std::ssize(from.slots)), buffer.offset,
          if_varying(buffer.slot)};
}

ProgramCore::CallSite& ProgramCore::bind(const CallOp& call, std::span<const int64_t> loops) {
  const std::vector<ManifestInstance>& instances = manifest_.instances;
  require(call.instance >= 0 && call.instance < std::ssize(instances), "calls a kernel that does not exist");
  const size_t count = call.arguments.size();
  require(count == instances[call.instance].parameters.size(),
          "gives a kernel the wrong number of arguments");
  const auto varying = [&](const Affine& affine) {
    require(if_varying(affine) == nullptr || affine.strides.size() <= kMaxLoopDepth, "has too many strides");
    return if_varying(affine);
  };

  CallSite& site = sites_.emplace_back(CallSite{.call = &call});
  site.arguments.resize(count);
  site.sizes.resize(count);
  site.values.resize(count);
  for (size_t i = 0; i < count; ++i) {
    site.arguments[i] = &site.values[i];
    if (const auto* buffer = std::get_if<BufferArgument>(&call.arguments[i])) {
      site.buffers.emplace_back(bind(*buffer)).argument = &site.arguments[i];
      site.sizes[i] = buffer->bytes;
      const ManifestInstance& instance = instances[call.instance];
      if (instance.outputs == OutputStart::Cleared && instance.parameters[i].role == ParameterRole::Output)
        site.cleared.push_back(static_cast<int>(i));
    } else if (const auto* immediate = std::get_if<ImmediateArgument>(&call.arguments[i])) {
      site.values[i] = immediate->bits.base;
      if (varying(immediate->bits) != nullptr) site.scalars.push_back({&site.arguments[i], &immediate->bits});
    } else {
      const auto& stored = std::get<MemoryArgument>(call.arguments[i]);
      ScalarBinding binding = bind(stored, loops);
      binding.argument = &site.arguments[i];
      binding.varying = varying(stored.address);
      site.arguments[i] = binding.memory;
      if (binding.varying != nullptr) site.scalars.push_back(binding);
    }
  }
  if (kernels_ != nullptr && state().scheduler.delays() == nullptr)
    site.pace = kernels_->pace_of(instances[call.instance].source, call.line);
  site.cost = cost_of_call(call, *program_, manifest_, state().device());
  charge_locks(site.cost);
  return site;
}

void ProgramCore::charge_locks(Computation& cost) {
  cost.overhead += std::exchange(unpaid_cycles_, 0);
  latest_cost_ = &cost;
}

// Checks once that every address which the loops can form lies in one memory.
ProgramCore::ScalarBinding ProgramCore::bind(const MemoryArgument& argument, std::span<const int64_t> loops) {
  constexpr int64_t kMaxAddress = int64_t{1} << 24;
  const auto is_near = [](int64_t value) { return value > -kMaxAddress && value < kMaxAddress; };
  const Affine& address = argument.address;
  require(argument.bytes >= 1 && argument.bytes <= sizeof(uint64_t), "reads a scalar of an impossible size");
  require(is_near(address.base), "reads a scalar from outside memory");
  int64_t lowest = address.base;
  int64_t highest = address.base;
  for (size_t d = 0; d < std::min(loops.size(), address.strides.size()); ++d) {
    const int64_t stride = address.strides[d];
    if (stride == 0 || loops[d] == 1) continue;
    require(is_near(stride) && is_near(loops[d]), "reads a scalar from outside memory");
    (stride < 0 ? lowest : highest) += stride * (loops[d] - 1);
  }
  return {.memory = memory(lowest, highest - lowest + argument.bytes), .lowest = lowest};
}

int64_t ProgramCore::evaluate(const Affine& affine) const {
  auto sum = static_cast<uint64_t>(affine.base);
  for (size_t d = 0; d < affine.strides.size(); ++d)
    sum += static_cast<uint64_t>(affine.strides[d]) * indices_[d];
  return static_cast<int64_t>(sum);
}

inline std::byte* ProgramCore::address_of(const BufferBinding& buffer) const {
  const int64_t depth = std::ssize(buffer.ring->slots);
  const int64_t ahead = buffer.varying == nullptr ? buffer.slot : modulo(evaluate(*buffer.varying), depth);
  const int64_t slot = buffer.ring->position + ahead;
  return buffer.ring->slots[slot < depth ? slot : slot - depth] + buffer.offset;
}

void ProgramCore::copy(const CopySite& site) {
  std::byte* const to = address_of(site.to);
  const std::byte* const from = site.from ? address_of(*site.from) : nullptr;
  rearrange(state().marks, to, from, site.copy);
  if (state().log != nullptr) state().log->add_rearrangement(to, from, site.copy);
}

bool ProgramCore::holds(const GuardSite& guard) const {
  return std::ranges::all_of(
      guard, [&](const auto& each) { return evaluate(*each.second) < static_cast<int32_t>(*each.first); });
}

inline const ProgramCore::Operation* ProgramCore::end_loop(const Operation* step) {
  state().scheduler.spend(step->body);
  if (++indices_[step->depth] < step->count) return step - (step->body - 1);
  indices_[step->depth] = 0;
  return step + 1;
}

const ProgramCore::Operation* ProgramCore::skip(const Operation* step) {
  while (step->code != Code::EndPass && (step->code != Code::Guard || !holds(*step->guard)))
    step = step->code == Code::EndLoop ? end_loop(step) : step + 1;
  return step;
}

inline Firing ProgramCore::prepare(CallSite& site) {
  for (const BufferBinding& buffer : site.buffers) *buffer.argument = address_of(buffer);
  for (const ScalarBinding& scalar : site.scalars) {
    const int64_t value = evaluate(*scalar.varying);
    if (scalar.memory == nullptr) {
      *static_cast<uint64_t*>(*scalar.argument) = value;
    } else {
      *scalar.argument = scalar.memory + (value - scalar.lowest);
    }
  }

  return {true, site.call->instance, site.call->line, 0, site.arguments, site.sizes, site.cleared};
}

void ProgramCore::resume() {
  Scheduler& scheduler = state().scheduler;
  for (const Operation* step = &steps_[next_];;) {
    switch (step->code) {
      case Code::Acquire:
        if (!acquire(*step->lock, static_cast<int>(step->count))) {
          next_ = step - steps_.data();
          return;
        }
        break;
      case Code::Release:
        release(*step->lock, static_cast<int>(step->count));
        break;
      case Code::Advance: {
        BoundRing& ring = *step->ring;
        ring.position += step->count;
        if (ring.position >= std::ssize(ring.slots)) ring.position -= std::ssize(ring.slots);
        break;
      }
      case Code::Call:
        if (CallSite& site = *step->site; site.pace != nullptr) {
          next_ = step + 1 - steps_.data();
          if (!kernels_->fire_or_post(prepare(site), site.values, *site.pace, *this)) return;
        } else if (kernels_ != nullptr) {
          kernels_->fire(prepare(site), site.values);
        }
        [[fallthrough]];
      case Code::Work:
        if (DelayModel* delays = scheduler.delays()) [[unlikely]] {
          next_ = step + 1 - steps_.data();
          return sleep(delays->compute(scheduler.now(), step->site->cost));
        }
        break;
      case Code::Fire:
        if (kernels_ != nullptr) kernels_->fire(prepare(*step->site), step->site->values);
        break;
      case Code::Send:
        next_ = step + 1 - steps_.data();
        return send(Endpoint::Kind::Cascade, handshake_);
      case Code::Receive:
        next_ = step + 1 - steps_.data();
        return receive(Endpoint::Kind::Cascade, handshake_);
      case Code::Copy:
        if (state().has_data()) copy(*step->copy);
        if (DelayModel* delays = scheduler.delays()) {
          next_ = step + 1 - steps_.data();
          return sleep(delays->compute(scheduler.now(), step->copy->cost));
        }
        break;
      case Code::Guard:
        if (holds(*step->guard)) break;
        step = skip(step + 1);
        continue;
      case Code::EndLoop:
        step = end_loop(step);
        continue;
      case Code::EndPass:
        end_pass();
        step = steps_.data();
        continue;
    }
    ++step;
  }
}

void ProgramCore::end_pass() {
  if (++passes_ <= state().calls) return;
  throw BundleError({.id = "core-runs-ahead",
                     .message = format("{} goes through its program without waiting for a call", name())});
}

// A wait goes by the name of the call that it holds up.
void ProgramCore::describe(Wait& wait) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Operation& step = steps_[(next_ + i) % steps_.size()];
    if (step.site == nullptr) continue;
    wait.who = format("'{}' on {}", manifest_.instances[step.site->call->instance].name, tile().str());
    wait.where = manifest_.line_at(step.site->call->line);
    return;
  }
}

void ProgramCore::add_to(Snapshot& snapshot) const {
  snapshot.insert(snapshot.end(), {next_, is_enabled() ? passes_ - state().calls : 0});
  snapshot.insert(snapshot.end(), indices_.begin(), indices_.end());
  for (const BoundRing& ring : rings_) snapshot.push_back(ring.position);
}

bool ProgramCore::releases(const Lock& lock) const {
  return std::ranges::any_of(steps_,
                             [&](const Operation& s) { return s.code == Code::Release && s.lock == &lock; });
}

}  // namespace tilewright::simulation
