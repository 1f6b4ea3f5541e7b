#include "runtime/worker/access_checks.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>

#include "runtime/call_arguments.h"
#include "runtime/worker/buffer_uses.h"
#include "runtime/worker/coverage.h"
#include "runtime/worker/faults.h"
#include "runtime/worker/own_memory.h"
#include "runtime/worker/port_copy.h"
#include "simulator/memory/block_moves.h"

extern "C" {
[[gnu::visibility("default")]] std::array<tilewright::ReadableRange, tilewright::ReadableRange::kEntries>
    tilewright_readable;
}

namespace tilewright::worker {
namespace {

using Clock = std::chrono::steady_clock;

// What setting up a checked firing costs, in accesses.
constexpr int64_t kFiringWork = 30;
// A lone kernel is checked for this many accesses with the same sizes and scalars: some tens of milliseconds.
constexpr int64_t kLoneWork = 1 << 22;

enum class Access { Load, VectorLoad, Store };

struct Instance {
  KernelEntry fast;
  KernelEntry checked;
  CodeTraits traits;
  Statics statics;
  std::vector<ParameterRole> roles;
  std::vector<int> scalar_bytes;
  std::vector<bool> shared_inputs;
  OutputStart outputs = OutputStart::Cleared;
  bool is_trusted = false;
  // Its firings take turns between two banks of copies, so that a pointer kept from the last one is stale.
  int bank = 0;
  std::vector<uint64_t> settings;

  // Whether its sizes or scalars differ from those of the firing that was last asked about.
  bool has_new_settings(const Firing& firing) {
    settings.resize(roles.size());
    bool differ = false;
    for (size_t i = 0; i < roles.size(); ++i) {
      uint64_t setting = firing.sizes[i];
      std::memcpy(&setting, firing.arguments[i], scalar_bytes[i]);
      differ |= std::exchange(settings[i], setting) != setting;
    }
    return differ;
  }
};

class Checker {
 public:
  void add(const LoadedKernel& kernel) {
    instances_.push_back({kernel.entry(), kernel.checked_entry(), kernel.traits(), Statics(kernel)});
  }
  void start(const Bundle& bundle, KernelHost& host, bool strict, double patience);
  void begin_call(bool changed);
  std::vector<Diagnostic> end_call();
  void fire_alone(std::span<const ParameterRole> roles);

  template <Access kAccess>
  [[gnu::always_inline]] void access(const void* pointer, int64_t bytes, const void* caller) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    ++work_;
    for (PortCopy* held : held_) {
      if (!held->is_near(address)) continue;
      const int64_t offset = static_cast<const std::byte*>(pointer) - held->copy;
      if (offset >= 0 && bytes >= 0) [[likely]] {
        if (kAccess != Access::Store && bytes <= held->sound - offset) return;
        if (kAccess == Access::Store && held->use != PortUse::Input && offset <= held->sound &&
            bytes <= held->bytes - offset) {
          held->sound = std::max(held->sound, offset + bytes);
          return;
        }
        if (kAccess == Access::Store && held->marks_stores() && bytes <= held->bytes - offset) {
          return fill_block(held->marks + offset, kSound, bytes);
        }
      }
      return examine(*held, offset, bytes, kAccess, caller);
    }
    if (bytes == 0 || (stack_.covers(address) ? stack_ : statics_).allows(address, bytes)) return;
    examine_elsewhere(address, bytes, kAccess);
  }

 private:
  void fire(void* const* arguments);
  void fire_on_copies(Instance& instance, KernelEntry entry);
  void set_readable(const Instance& instance, bool is_readable);
  PortUse use_of(const Instance& instance, size_t port) const;
  void stop_following_marks();
  void list_independent();

  void examine(PortCopy& held, int64_t offset, int64_t bytes, Access access, const void* caller);
  void examine_elsewhere(uintptr_t address, int64_t bytes, Access access);
  bool is_argument(uintptr_t address) const;
  void write_input(PortCopy& held, int64_t offset, int64_t bytes, const void* caller);
  [[noreturn]] void blame_writer(uint8_t mark);
  void reached_host(int buffer, uint8_t mark);

  // Of the firing that is being checked.
  std::vector<PortCopy*> held_;
  Shadow stack_;
  Shadow statics_;
  const Instance* running_ = nullptr;
  std::vector<void*> arguments_;

  // Of the call.
  Coverage coverage_ = Coverage::None;
  int64_t work_ = 0;
  Clock::time_point start_;
  std::set<int> unwritten_outputs_;

  std::vector<Instance> instances_;
  std::vector<KernelEntry> independent_;
  const Firing* firing_ = nullptr;
  const Manifest* manifest_ = nullptr;  // null for a lone kernel
  bool strict_ = false;
  std::chrono::duration<double> patience_{};
  CoveragePolicy policy_;
  std::array<std::deque<PortCopy>, 2> banks_;

  bool any_marked_ = false;
  std::set<std::pair<uint8_t*, int64_t>> marked_;
  std::map<std::pair<int, int>, uint8_t> writer_marks_;  // by instance and port
  std::array<FaultRecord, UINT8_MAX + 1> writes_;        // by mark: the latest write to an input
};

// Not a function's static: every checked access would test whether it exists yet.
Checker checker;  // NOLINT(bugprone-throwing-static-initialization)

// Where two ranges want one entry, or one spans two, the rest is checked by calls.
ReadableRange& readable_entry(uintptr_t address) {
  return tilewright_readable[(address >> ReadableRange::kAddressShift) % ReadableRange::kEntries];
}

void describe(FaultRecord& record, uintptr_t address, int64_t bytes, Access access) {
  record.has_address = true;
  record.address = address;
  record.access_bytes = bytes;
  record.writes = access == Access::Store;
}

void describe(FaultRecord& record, const PortCopy& held, int64_t offset, int64_t bytes, Access access) {
  describe(record, reinterpret_cast<uintptr_t>(held.copy) + offset, bytes, access);
  record.port = held.port;
  record.port_offset = offset;
  record.port_bytes = held.bytes;
}

void Checker::start(const Bundle& bundle, KernelHost& host, bool strict, double patience) {
  manifest_ = &bundle.manifest;
  firing_ = host.latest;
  strict_ = strict;
  patience_ = std::chrono::duration<double>(patience);
  std::vector<std::vector<bool>> shared_inputs = find_shared_inputs(bundle);
  std::vector<bool> loads_vectors;
  for (size_t i = 0; i < instances_.size(); ++i) {
    Instance& instance = instances_[i];
    instance.outputs = manifest_->instances[i].outputs;
    instance.is_trusted = manifest_->instances[i].is_generated && !strict;
    instance.shared_inputs = std::move(shared_inputs[i]);
    for (const ManifestParameter& parameter : manifest_->instances[i].parameters) {
      instance.roles.push_back(parameter.role);
      const bool is_scalar = parameter.role == ParameterRole::Scalar && parameter.element;
      instance.scalar_bytes.push_back(is_scalar ? size_of(*parameter.element) : 0);
    }
    loads_vectors.push_back(instance.traits.loads_vectors);
  }

  host.entries.assign(instances_.size(), [](void* const* arguments) { checker.fire(arguments); });
  independent_.resize(instances_.size());
  host.independent_entries = independent_;
  host.guarded = find_buffer_regions(bundle, loads_vectors);
  host.marks.any = &any_marked_;
  host.marks.reached_host = [](int buffer, std::byte mark) {
    checker.reached_host(buffer, static_cast<uint8_t>(mark));
  };
}

void Checker::begin_call(bool changed) {
  const Coverage before = std::exchange(coverage_, strict_ ? Coverage::Whole : policy_.next_call(changed));
  work_ = 0;
  if (coverage_ == Coverage::Whole) {
    start_ = Clock::now();
  } else if (coverage_ != before) {
    stop_following_marks();
    for (std::deque<PortCopy>& bank : banks_) std::ranges::for_each(bank, &PortCopy::close);
  }
  list_independent();
}

// A library's functions have state of their own, such as the order of what is printed.
void Checker::list_independent() {
  for (size_t i = 0; i < instances_.size(); ++i) {
    const Instance& instance = instances_[i];
    const bool is_unchecked =
        instance.is_trusted || (coverage_ == Coverage::None && !instance.traits.calls_library);
    independent_[i] = is_unchecked ? instance.fast : nullptr;
  }
}

// Fast code leaves marks as they are, so they would come to be wrong.
void Checker::stop_following_marks() {
  for (const auto& [marks, bytes] : std::exchange(marked_, {})) fill_block(marks, kSound, bytes);
  any_marked_ = false;
}

std::vector<Diagnostic> Checker::end_call() {
  if (work_ > 0 && coverage_ != Coverage::FirstFirings) policy_.checked(work_);
  std::vector<Diagnostic> warnings;
  for (const int buffer : std::exchange(unwritten_outputs_, {})) {
    warnings.push_back(
        {.id = "output-unwritten",
         .message = format("{} received bytes that were never written by the kernel that made them",
                           buffer_name(*manifest_, buffer)),
         .notes = {"they hold whatever was in the tile's memory before: this bundle does not clear outputs"},
         .hint = "build the application again, or have the kernel write the whole of its output",
         .severity = Severity::Warning});
  }
  return warnings;
}

void Checker::fire(void* const* arguments) {
  Instance& instance = instances_[firing_->instance];
  if (coverage_ == Coverage::None || instance.is_trusted) return instance.fast(arguments);
  const bool is_new = firing_->number == 0 && instance.has_new_settings(*firing_);
  if (coverage_ == Coverage::FirstFirings && !is_new) return instance.fast(arguments);
  fire_on_copies(instance, instance.checked);
  if (coverage_ == Coverage::Whole && !strict_ && Clock::now() - start_ > patience_) {
    coverage_ = Coverage::None;
    stop_following_marks();
    list_independent();
  }
}

void Checker::fire_alone(std::span<const ParameterRole> roles) {
  Instance& instance = instances_.front();
  instance.roles.assign(roles.begin(), roles.end());
  instance.shared_inputs.resize(roles.size());
  instance.scalar_bytes.clear();
  for (const ParameterRole role : roles)
    instance.scalar_bytes.push_back(role == ParameterRole::Scalar ? sizeof(uint64_t) : 0);
  const Firing& firing = fault_record().firing;
  if (instance.has_new_settings(firing)) work_ = 0;
  // The second firing is the first that can use a stale pointer.
  fire_on_copies(instance, work_ < kLoneWork || firing.number == 1 ? instance.checked : instance.fast);
}

PortUse Checker::use_of(const Instance& instance, size_t port) const {
  if (instance.roles[port] == ParameterRole::Input) return PortUse::Input;
  const bool is_blank =
      instance.outputs == OutputStart::Overwritten || (instance.outputs == OutputStart::Kept && strict_);
  return is_blank && instance.roles[port] == ParameterRole::Output ? PortUse::BlankOutput : PortUse::Output;
}

// What checked code may load from without asking: the ports, and a line buffer or a table.
void Checker::set_readable(const Instance& instance, bool is_readable) {
  const auto set = [&](ReadableRange range) {
    readable_entry(range.begin) = is_readable ? range : ReadableRange{};
  };
  set(instance.statics.largest());
  for (const PortCopy* held : held_) {
    const auto begin = reinterpret_cast<uintptr_t>(held->copy);
    set({begin, begin + held->sound});
  }
}

[[gnu::noinline]] void Checker::fire_on_copies(Instance& instance, KernelEntry entry) {
  Firing& firing = fault_record().firing;
  std::deque<PortCopy>& bank = banks_[instance.bank ^= 1];
  arguments_.assign(firing.arguments.begin(), firing.arguments.end());
  for (size_t port = 0; port < arguments_.size(); ++port) {
    if (instance.roles[port] == ParameterRole::Scalar) continue;
    PortCopy& held = held_.size() < bank.size() ? bank[held_.size()] : bank.emplace_back();
    auto* const buffer = static_cast<std::byte*>(arguments_[port]);
    held.hold({buffer, static_cast<size_t>(firing.sizes[port])}, use_of(instance, port),
              manifest_ == nullptr ? 0 : reinterpret_cast<uintptr_t>(buffer),
              coverage_ == Coverage::Whole ? reinterpret_cast<uint8_t*>(buffer + kMarkDistance) : nullptr,
              any_marked_);
    held.port = static_cast<int>(port);
    const bool is_updated =
        instance.roles[port] == ParameterRole::InOut && any_marked_ && held.marks != nullptr;
    for (int64_t at = is_updated ? 0 : held.sound;
         at < held.bytes && (is_updated || held.use == PortUse::Input); ++at) {
      if (held.marks[at] >= kFirstWriter) blame_writer(held.marks[at]);
    }
    arguments_[port] = held.copy;
    held_.push_back(&held);
  }

  // Such loads are not counted, so this waits until the count no longer matters.
  if (manifest_ != nullptr && !CoveragePolicy::is_small(work_)) set_readable(instance, true);
  const auto originals = std::exchange(firing.arguments, arguments_);
  work_ += kFiringWork;
  stack_ = stack_shadow(__builtin_frame_address(0));
  statics_ = instance.statics.shadow();
  running_ = &instance;
  entry(arguments_.data());
  running_ = nullptr;
  set_readable(instance, false);
  firing.arguments = originals;

  for (PortCopy* held : held_) {
    if (held->use == PortUse::BlankOutput && instance.outputs == OutputStart::Overwritten) {
      if (const int64_t gap = held->first_unwritten(); gap < held->bytes) {
        describe(fault_record(), *held, gap, 1, Access::Store);
        stop(FaultCause::NotOverwritten);
      }
    }
    if (!held->give_back(any_marked_)) continue;
    any_marked_ = true;
    marked_.emplace(held->marks, held->bytes);
  }
  held_.clear();
}

[[gnu::noinline]] void Checker::examine(PortCopy& held, int64_t offset, int64_t bytes, Access access,
                                        const void* caller) {
  const auto fail = [&](FaultCause cause) {
    describe(fault_record(), held, offset, bytes, access);
    stop(cause);
  };
  if (bytes == 0) return;
  const int64_t overhang = access == Access::VectorLoad && !strict_ ? kVectorOverhang : 0;
  if (offset < -overhang || bytes < 0 || bytes > held.bytes + overhang - offset)
    fail(FaultCause::OutsideBuffer);
  const int64_t begin = std::clamp<int64_t>(offset, 0, held.bytes);
  const int64_t end = std::clamp<int64_t>(offset + bytes, 0, held.bytes);
  held.need_marks();
  if (access != Access::Store) {
    // A vector or a struct may well take in some bytes that mean nothing, beside those that it is read for.
    const auto unwritten = [](uint8_t mark) { return mark == kUnwritten; };
    if (begin >= held.sound && begin < end && std::all_of(held.marks + begin, held.marks + end, unwritten))
      fail(FaultCause::UnwrittenOutput);
  } else if (held.use != PortUse::Input) {
    fill_block(held.marks + offset, kSound, bytes);
  } else {
    if (held.writer == 0) write_input(held, offset, bytes, caller);
    if (held.marks != nullptr) std::memset(held.marks + offset, held.writer, bytes);
  }
}

bool Checker::is_argument(uintptr_t address) const {
  if (address - reinterpret_cast<uintptr_t>(arguments_.data()) < arguments_.size() * sizeof(void*))
    return true;
  return std::ranges::any_of(arguments_, [&](const void* argument) {
    return address - reinterpret_cast<uintptr_t>(argument) < sizeof(uint64_t);
  });
}

[[gnu::noinline]] void Checker::examine_elsewhere(uintptr_t address, int64_t bytes, Access access) {
  // Fast code can reach a checked function, through a pointer in a static. A null pointer will crash.
  if (running_ == nullptr || address < kNullPageBytes || is_argument(address)) return;
  FaultRecord& record = fault_record();
  const auto fail = [&](FaultCause cause) {
    describe(record, address, bytes, access);
    stop(cause);
  };
  const bool is_static = statics_.covers(address);
  if (is_static || address - stack_.begin < stack_.bytes + GuardedMemory::kGuardBytes) {
    const Shadow& shadow = is_static ? statics_ : stack_;
    if (access == Access::VectorLoad && !strict_) {
      for (uintptr_t near = address + bytes - 1 - kVectorOverhang, last = address + kVectorOverhang;
           near <= last; ++near) {
        if (shadow.allows(near, 1)) return;
      }
    }
    if (const StaticVariable* variable = is_static ? running_->statics.nearest(address) : nullptr) {
      std::snprintf(record.detail.data(), record.detail.size(), "%s", variable->name);
      record.port_offset = static_cast<int64_t>(address - variable->begin);
      record.port_bytes = static_cast<int64_t>(variable->bytes);
    }
    fail(FaultCause::OutsideVariable);
  }
  for (const std::deque<PortCopy>& bank : banks_) {
    for (const PortCopy& other : bank) {
      if (address - reinterpret_cast<uintptr_t>(other.copy) < static_cast<uintptr_t>(other.bytes))
        fail(FaultCause::StaleBuffer);
    }
  }
  if (!running_->traits.has_other_memory) fail(FaultCause::OutsideBuffer);
}

// An input that is the port's alone may serve as scratch. Whether anyone reads it later, its marks will tell.
void Checker::write_input(PortCopy& held, int64_t offset, int64_t bytes, const void* caller) {
  const Firing& firing = fault_record().firing;
  const auto next = static_cast<uint8_t>(std::min<size_t>(kFirstWriter + writer_marks_.size(), UINT8_MAX));
  held.writer = writer_marks_.try_emplace({firing.instance, held.port}, next).first->second;
  FaultRecord& write = writes_[held.writer];
  write = {.firing = firing};
  describe(write, held, offset, bytes, Access::Store);
  note_caller(write, caller);

  const auto overlaps = [&](const PortCopy* other) {
    const std::less<> before;
    return other != &held && before(other->original, held.original + held.bytes) &&
           before(held.original, other->original + other->bytes);
  };
  if (instances_[firing.instance].shared_inputs[held.port] || std::ranges::any_of(held_, overlaps)) {
    describe(fault_record(), held, offset, bytes, Access::Store);
    stop(FaultCause::SharedInput);
  }
}

void Checker::blame_writer(uint8_t mark) {
  fault_record() = writes_[mark];
  stop(FaultCause::SharedInput);
}

void Checker::reached_host(int buffer, uint8_t mark) {
  if (mark >= kFirstWriter) blame_writer(mark);
  unwritten_outputs_.insert(buffer);
}

}  // namespace

void add_instance(const LoadedKernel& kernel) { checker.add(kernel); }

void add_access_checks(const Bundle& bundle, KernelHost& host, bool strict, double patience) {
  checker.start(bundle, host, strict, patience);
}

void begin_call(bool changed) { checker.begin_call(changed); }

std::vector<Diagnostic> end_call() { return checker.end_call(); }

void fire_alone(std::span<const ParameterRole> roles) { checker.fire_alone(roles); }

// What a kernel's checked code calls; kernels/build/checked_code.cpp lists it.
#pragma GCC visibility push(default)
extern "C" {

#define TILEWRIGHT_ACCESS_CHECKS(BYTES)                                         \
  void tilewright_check_load##BYTES(const void* address) {                      \
    checker.access<Access::Load>(address, BYTES, __builtin_return_address(0));  \
  }                                                                             \
  void tilewright_check_store##BYTES(const void* address) {                     \
    checker.access<Access::Store>(address, BYTES, __builtin_return_address(0)); \
  }
TILEWRIGHT_ACCESS_CHECKS(1)
TILEWRIGHT_ACCESS_CHECKS(2)
TILEWRIGHT_ACCESS_CHECKS(4)
TILEWRIGHT_ACCESS_CHECKS(8)
TILEWRIGHT_ACCESS_CHECKS(16)

void tilewright_check_loadN(const void* address, int64_t bytes) {
  checker.access<Access::Load>(address, bytes, __builtin_return_address(0));
}

void tilewright_check_storeN(const void* address, int64_t bytes) {
  checker.access<Access::Store>(address, bytes, __builtin_return_address(0));
}

void tilewright_check_vector(const void* address, int64_t bytes) {
  checker.access<Access::VectorLoad>(address, bytes, __builtin_return_address(0));
}

void* tilewright_check_memmove(void* to, const void* from, int64_t bytes) {
  checker.access<Access::Load>(from, bytes, __builtin_return_address(0));
  checker.access<Access::Store>(to, bytes, __builtin_return_address(0));
  return std::memmove(to, from, bytes);
}

void* tilewright_check_memcpy(void* to, const void* from, int64_t bytes) {
  checker.access<Access::Load>(from, bytes, __builtin_return_address(0));
  checker.access<Access::Store>(to, bytes, __builtin_return_address(0));
  return std::memmove(to, from, bytes);
}

void* tilewright_check_memset(void* to, int value, int64_t bytes) {
  checker.access<Access::Store>(to, bytes, __builtin_return_address(0));
  return std::memset(to, value, bytes);
}

// The AIE API calls these, with checks=True.

void tilewright_misaligned_access(const void* address, unsigned alignment) {
  note_address(claimed_record(), address);
  fault_record().access_bytes = alignment;
  stop(FaultCause::Misaligned);
}

void tilewright_unaligned_table(unsigned alignment) {
  claimed_record().access_bytes = alignment;
  stop(FaultCause::UnalignedTable);
}

// `most` is negative where no limit was promised.
void tilewright_broken_loop_promise(long long least, long long most, long long made) {
  claimed_record().loop = {least, most, made};
  stop(FaultCause::LoopPromise);
}
}
#pragma GCC visibility pop

}  // namespace tilewright::worker
