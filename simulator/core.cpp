#include "simulator/core.h"

#include <algorithm>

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

Core::Core(Fabric& fabric, const CoreProgram& program)
    : fabric_(fabric), tile_(program.tile), name_("core " + program.tile.str()) {
  require(fabric.registers.contains(tile_) && fabric.device().kind(tile_) == TileKind::Compute,
          "belongs to no compute tile of the partition");
  windows_ = fabric.device().core_windows(tile_);
  for (const CoreRing& described : program.rings) {
    require(!described.slots.empty(), "has a ring without slots");
    Ring& ring = rings_.emplace_back(Ring{.slot_bytes = described.slot_bytes});
    for (const uint32_t address : described.slots) {
      ring.slots.push_back(fabric.memory(windows_, address, described.slot_bytes, name_));
    }
  }
  std::vector<int64_t> loops;
  steps_per_pass_ = flatten(program.body, loops);
  steps_.push_back({.code = Code::EndPass});
}

void Core::require(bool holds, std::string_view fault) const {
  if (holds) return;
  throw BundleError({.id = "core-program", .message = format("the program of {} {}", name_, fault)});
}

Core::Ring& Core::ring(int index) {
  require(index >= 0 && index < std::ssize(rings_), "names a ring that it does not have");
  return rings_[index];
}

int64_t Core::flatten(const std::vector<CoreOp>& body, std::vector<int64_t>& loops) {
  const auto add_lock_step = [&](Code code, int lock, int count) {
    Lock& resolved = fabric_.lock(windows_, lock, name_);
    require(count >= 0 && count <= resolved.limit, "has a count that no lock can hold");
    steps_.push_back({.code = code, .count = count, .lock = &resolved});
  };
  int64_t executed = 0;
  for (const auto& [op] : body) {
    executed = std::min(executed + 1, kCountless);
    if (const auto* acquire = std::get_if<AcquireOp>(&op)) {
      add_lock_step(Code::Acquire, acquire->lock, acquire->count);
    } else if (const auto* release = std::get_if<ReleaseOp>(&op)) {
      add_lock_step(Code::Release, release->lock, release->count);
    } else if (const auto* advance = std::get_if<AdvanceOp>(&op)) {
      Ring& moved = ring(advance->ring);
      const int64_t count = modulo(advance->count, std::ssize(moved.slots));
      steps_.push_back({.code = Code::Advance, .count = count, .ring = &moved});
    } else if (const auto* call = std::get_if<CallOp>(&op)) {
      steps_.push_back({.code = Code::Call, .site = &bind(*call, loops)});
    } else if (const auto& loop = std::get<LoopOp>(op); loop.count > 0) {
      require(std::ssize(loops) < kMostLoopDepth, "nests its loops too deeply");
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

Core::CallSite& Core::bind(const CallOp& call, std::span<const int64_t> loops) {
  const std::vector<ManifestInstance>& instances = fabric_.manifest.instances;
  require(call.instance >= 0 && call.instance < std::ssize(instances), "calls a kernel that does not exist");
  const size_t count = call.arguments.size();
  require(count == instances[call.instance].parameters.size(),
          "gives a kernel the wrong number of arguments");
  const auto varying = [&](const Affine& affine) {
    require(if_varying(affine) == nullptr || affine.strides.size() <= kMostLoopDepth, "has too many strides");
    return if_varying(affine);
  };

  CallSite& site = sites_.emplace_back(CallSite{.call = &call});
  site.arguments.resize(count);
  site.sizes.resize(count);
  site.values.resize(count);
  for (size_t i = 0; i < count; ++i) {
    site.arguments[i] = &site.values[i];
    if (const auto* buffer = std::get_if<BufferArgument>(&call.arguments[i])) {
      const Ring& from = ring(buffer->ring);
      require(buffer->offset >= 0 && buffer->bytes >= 0 && buffer->bytes <= from.slot_bytes - buffer->offset,
              "passes a buffer that does not fit its slot");
      site.sizes[i] = buffer->bytes;
      const ManifestInstance& instance = instances[call.instance];
      if (instance.outputs == OutputStart::Cleared && instance.parameters[i].role == ParameterRole::Output)
        site.cleared.push_back(static_cast<int>(i));
      site.buffers.push_back({&site.arguments[i], &from, modulo(buffer->slot.base, std::ssize(from.slots)),
                              buffer->offset, varying(buffer->slot)});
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
  return site;
}

// Checks once that every address which the loops can form lies in one memory.
Core::ScalarBinding Core::bind(const MemoryArgument& argument, std::span<const int64_t> loops) {
  constexpr int64_t kMostAddress = int64_t{1} << 24;
  const auto is_near = [](int64_t value) { return value > -kMostAddress && value < kMostAddress; };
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
  return {.memory = fabric_.memory(windows_, lowest, highest - lowest + argument.bytes, name_),
          .lowest = lowest};
}

int64_t Core::evaluate(const Affine& affine) const {
  auto sum = static_cast<uint64_t>(affine.base);
  for (size_t d = 0; d < affine.strides.size(); ++d)
    sum += static_cast<uint64_t>(affine.strides[d]) * indices_[d];
  return static_cast<int64_t>(sum);
}

inline void Core::fire(CallSite& site) {
  for (const BufferBinding& buffer : site.buffers) {
    const int64_t depth = std::ssize(buffer.ring->slots);
    const int64_t ahead = buffer.varying == nullptr ? buffer.slot : modulo(evaluate(*buffer.varying), depth);
    const int64_t slot = buffer.ring->position + ahead;
    *buffer.argument = buffer.ring->slots[slot < depth ? slot : slot - depth] + buffer.offset;
  }
  for (const ScalarBinding& scalar : site.scalars) {
    const int64_t value = evaluate(*scalar.varying);
    if (scalar.memory == nullptr) {
      *static_cast<uint64_t*>(*scalar.argument) = value;
    } else {
      *scalar.argument = scalar.memory + (value - scalar.lowest);
    }
  }

  const int instance = site.call->instance;
  const Firing firing{true, instance, site.call->line, 0, site.arguments, site.sizes, site.cleared};
  if (fabric_.recording != nullptr) [[unlikely]] {
    fabric_.recording->add_firing(firing, site.values);
  }
  run_kernel(*fabric_.kernels, firing, fabric_.firings[instance]++);
}

void Core::start() {
  started_ = true;
  fabric_.scheduler.wake(*this);
}

void Core::resume() {
  Scheduler& scheduler = fabric_.scheduler;
  for (const Step* step = &steps_[next_];;) {
    switch (step->code) {
      case Code::Acquire:
        if (!scheduler.acquire(*step->lock, static_cast<int>(step->count), *this)) {
          next_ = step - steps_.data();
          return;
        }
        break;
      case Code::Release:
        scheduler.release(*step->lock, static_cast<int>(step->count));
        break;
      case Code::Advance: {
        Ring& ring = *step->ring;
        ring.position += step->count;
        if (ring.position >= std::ssize(ring.slots)) ring.position -= std::ssize(ring.slots);
        break;
      }
      case Code::Call:
        if (fabric_.has_data()) fire(*step->site);
        if (Pace* pace = scheduler.pace()) [[unlikely]] {
          next_ = step + 1 - steps_.data();
          scheduler.wake_after(*this, pace->firing(scheduler.now(), tile_, *step->site->call));
          return;
        }
        break;
      case Code::EndLoop:
        scheduler.spend(step->body);
        if (++indices_[step->depth] < step->count) {
          step -= step->body - 1;
          continue;
        }
        indices_[step->depth] = 0;
        break;
      case Code::EndPass:
        end_pass();
        step = steps_.data();
        continue;
    }
    ++step;
  }
}

void Core::end_pass() {
  if (++passes_ <= fabric_.calls) return;
  throw BundleError({.id = "core-runs-ahead",
                     .message = format("{} goes through its program without waiting for a call", name_)});
}

const CallOp* Core::next_call() const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[(next_ + i) % steps_.size()];
    if (step.code == Code::Call) return step.site->call;
  }
  return nullptr;
}

void Core::add_to(Snapshot& snapshot) const {
  snapshot.insert(snapshot.end(), {next_, started_ ? passes_ - fabric_.calls : 0});
  snapshot.insert(snapshot.end(), indices_.begin(), indices_.end());
  for (const Ring& ring : rings_) snapshot.push_back(ring.position);
}

bool Core::releases(const Lock& lock) const {
  return std::ranges::any_of(steps_,
                             [&](const Step& s) { return s.code == Code::Release && s.lock == &lock; });
}

}  // namespace tilewright::simulation
