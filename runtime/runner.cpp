#include "runtime/runner.h"

#include <algorithm>
#include <deque>

#include "simulator/emulator.h"
#include "simulator/timing/profile.h"
#include "simulator/timing/timeline.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

// Addresses in a transaction stream have 32 bits.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 32;

Bundle open_bundle(const SharedBytes& xclbin, std::optional<std::string_view> instruction_file,
                   std::string_view kernel) {
  Bundle bundle = read_shared_xclbin(xclbin, kernel);
  if (instruction_file) attach_instructions(bundle, *instruction_file);
  // Without core programs it is checked by the back end that takes it.
  if (bundle.has_core_programs()) require_sound(bundle);
  return bundle;
}

// A back end copies the file that it loads, and has no use for the constants.
SharedBytes file_to_load(const SharedBytes& xclbin, const Bundle& bundle) {
  const auto has_constants = [](const Bundle* each) { return !each->constants.empty(); };
  return std::ranges::any_of(bundle.configurations(), has_constants) ? write_xclbin(without_constants(bundle))
                                                                     : xclbin;
}

// A kernel's firings count on from one configuration to the next.
FiringReceiver numbering_on(const Bundle& bundle, const FiringReceiver& receiver) {
  return [all = bundle.configurations(), &receiver,
          counts = std::map<std::string, int64_t>()](FiringRecord record) mutable {
    record.number = counts[all[record.configuration]->manifest.instances.at(record.instance).name]++;
    receiver(record);
  };
}

Diagnostic missed_sync(const Manifest& manifest, size_t index) {
  return {.id = "missing-sync-to-npu",
          .message = format("{} has changed since its last sync_to_npu()", buffer_name(manifest, index)),
          .notes = {"Tilewright syncs it for you, but under Riallto or XRT the NPU could see the old bytes"},
          .hint = "call sync_to_npu() after writing to it",
          .severity = Severity::Warning};
}

}  // namespace

Runner::Runner(const SharedBytes& xclbin, const RunnerOptions& options,
               std::optional<std::string_view> instruction_file)
    : bundle_(open_bundle(xclbin, instruction_file, options.kernel)),
      xclbin_(file_to_load(xclbin, bundle_)),
      signature_(bundle_),
      checks_(options.checks),
      instructions_(bundle_, instruction_file),
      staging_(bundle_.manifest.buffers.size()),
      backend_(open_backend(bundle_, xclbin_.view(), options)),
      backend_kind_(backend_->kind()) {
  for (const Bundle* each : bundle_.configurations()) {
    if (backend_kind_ == BackendKind::Emulator && !obstacle_) obstacle_ = emulation_obstacle(*each);
  }
  // Unless the emulator was asked for, the file still opens, to be looked at.
  if (obstacle_ && backend_named(options.backend)) throw BundleError(*obstacle_);
  const Manifest& manifest = bundle_.manifest;
  if (bundle_.carried_bytes() > 0) carried_ = backend_->allocate(bundle_.carried_bytes());
  for (const Bundle* each : bundle_.configurations()) {
    memories_.emplace_back(*each, [&](int64_t bytes) { return backend_->allocate(bytes); }, carried_.get());
    npu_buffers_.push_back(each->npu_buffers());
  }
  bundle_.constants.clear();
  for (Bundle& next : bundle_.later) next.constants.clear();
  registration_.emplace(
      LoadedApplication{manifest.application, manifest.device, manifest.columns, backend_kind_});
}

void Runner::require_open() const {
  if (!closed_) return;
  throw GraphError({.id = "runner-closed",
                    .message = format("the runner of '{}' has been closed", bundle_.manifest.application),
                    .hint = "load the application again"},
                   Builtin::Runtime);
}

void Runner::require_core_programs() const {
  if (bundle_.has_core_programs()) return;
  throw BundleError(
      {.id = "foreign-bundle",
       .message = format("'{}' was built by another tool, and holds only machine code for an NPU, "
                         "which the simulator cannot run",
                         bundle_.manifest.application),
       .hint = "pass backend='emulator', or leave the choice to the runner"});
}

const CallSignature& Runner::signature() const {
  if (backend_kind_ == BackendKind::Simulator) require_core_programs();
  if (obstacle_) throw BundleError(*obstacle_);
  return signature_;
}

std::shared_ptr<SharedBuffer> Runner::allocate(int64_t bytes) {
  call_mutex_.require_own_process();
  if (bytes < 0 || bytes > kMaxBufferBytes) {
    throw GraphError({.id = "buffer-size",
                      .message = format("cannot allocate {}; a host buffer holds up to {}",
                                        counted(bytes, "byte"), grouped(kMaxBufferBytes))});
  }
  const std::lock_guard lock(mutex_);
  require_open();
  auto buffer = std::make_shared<SharedBuffer>(backend_->allocate(bytes), checks_);

  // Freed buffers leave entries behind, which must neither pile up nor hide this one.
  if (allocations_.size() > 2 * allocations_after_sweep_) {
    std::erase_if(allocations_, [](const auto& entry) { return entry.second.expired(); });
    allocations_after_sweep_ = allocations_.size();
  }
  const std::byte* const first = buffer->bytes().data();
  allocations_.erase(allocations_.lower_bound(first), allocations_.lower_bound(first + bytes));
  allocations_[first] = buffer;
  return buffer;
}

Runner::Binding Runner::bind(size_t index, std::span<std::byte> bytes) {
  const int64_t used = bytes_used(bundle_.manifest.buffers[index]);
  const std::lock_guard lock(mutex_);
  if (auto after = allocations_.upper_bound(bytes.data()); after != allocations_.begin()) {
    const auto& [first, weak] = *std::prev(after);
    const auto offset = reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(first);
    std::shared_ptr<SharedBuffer> buffer = weak.lock();
    if (buffer && offset + used <= buffer->bytes().size() && offset % kWordBytes == 0) {
      return {std::move(buffer), static_cast<int64_t>(offset)};
    }
  }
  if (!staging_[index]) staging_[index] = std::make_shared<SharedBuffer>(backend_->allocate(used), false);
  return {.buffer = staging_[index], .staged = true};
}

std::vector<Diagnostic> Runner::call(std::span<const HostMemory> arguments, const FiringReceiver& receiver,
                                     Caller caller, std::span<const VariableValue> variables) {
  const std::lock_guard held(call_mutex_);
  require_open();
  // A receiver, a printer or a signal handler may have closed the runner from within the call.
  const std::unique_ptr<Runner, void (*)(Runner*)> finish_closing(this, [](Runner* runner) {
    if (runner->closed_) runner->unload();
  });
  const std::vector<const HostMemory*> arrays = signature().bind(arguments, caller);

  // Every value is checked before anything runs.
  std::vector<std::vector<std::optional<int64_t>>> shifts;
  for (int number = 0; number < std::ssize(memories_); ++number) {
    const Bundle& configuration = number == 0 ? bundle_ : bundle_.later[number - 1];
    CallValues values = values_of(configuration, arrays, variables);
    if (!configuration.host.run_time.empty()) instructions_.of(number).specialise(values);
    shifts.push_back(memories_[number].shifts_of_copies(values));
  }
  if (backend_kind_ == BackendKind::Simulator) latest_.begin(bundle_, arrays, variables);
  std::vector<Diagnostic> warnings;
  const FiringReceiver numbered =
      bundle_.later.empty() || !receiver ? nullptr : numbering_on(bundle_, receiver);
  for (int number = 0; number < std::ssize(memories_); ++number) {
    memories_[number].fill(arrays, shifts[number]);
    launch(number, arrays, numbered ? numbered : receiver, warnings);
    memories_[number].empty(arrays);
  }
  latest_.end();
  return warnings;
}

std::vector<std::string> Runner::variables() const {
  std::vector<std::string> names;
  for (const Unknown& unknown : bundle_.host.run_time.unknowns) {
    if (unknown.kind == Unknown::Kind::Variable) names.push_back(as_identifier(unknown.name));
  }
  return names;
}

CallValues Runner::values_of(const Bundle& configuration, std::span<const HostMemory* const> arguments,
                             std::span<const VariableValue> variables) const {
  const std::vector<Unknown>& unknowns = configuration.host.run_time.unknowns;
  CallValues values(configuration.host.run_time,
                    [arguments](int64_t array) { return arguments[array]->bytes; });
  for (const auto& [name, value] : variables) {
    const auto found = std::ranges::find_if(unknowns, [&](const Unknown& unknown) {
      return unknown.kind == Unknown::Kind::Variable && as_identifier(unknown.name) == name;
    });
    const bool is_repeated = std::ranges::count(variables, name, &VariableValue::name) > 1;
    if (found == unknowns.end() || is_repeated) {
      throw GraphError({.id = "variable-name",
                        .message = is_repeated ? format("'{}' is passed twice", name)
                                               : format("'{}' has no variable called '{}'",
                                                        bundle_.manifest.application, name),
                        .notes = {unknowns.empty() ? "it has none"
                                                   : "its variables are " + quoted_list(this->variables())}});
    }
    values.set(static_cast<int>(found - unknowns.begin()), value);
  }
  values.check_counts();
  return values;
}

void Runner::launch(int configuration, std::span<const HostMemory* const> arguments,
                    const FiringReceiver& receiver, std::vector<Diagnostic>& warnings) {
  const Manifest& manifest = bundle_.manifest;
  const std::vector<NpuBuffer>& buffers = npu_buffers_[configuration];
  std::vector<Binding> bindings(buffers.size());
  std::vector<BufferRange> ranges;
  ranges.reserve(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    const int memory = buffers[i].memory;
    const int64_t used = std::max(buffers[i].bytes_read, buffers[i].bytes_written);
    if (memory < 0) {
      ranges.push_back({&memories_[configuration].memory(memory), 0, used});
      continue;
    }
    const Binding& binding = bindings[i] = bind(memory, arguments[memory]->bytes);
    latest_.note(memory, binding.buffer, binding.offset);
    // Outputs are copied in as well: the application may write only part of one.
    if (binding.staged) std::copy_n(arguments[memory]->bytes.data(), used, binding.buffer->bytes().data());
    if (binding.buffer->missed_sync_to_npu()) warnings.push_back(missed_sync(manifest, memory));
    binding.buffer->memory().sync_to_device();
    ranges.push_back({&binding.buffer->memory(), binding.offset, used});
  }
  if (auto words = instructions_.of(configuration).take_changes())
    backend_->set_instructions(configuration, std::move(*words));
  const auto is_output = [&](size_t i) { return buffers[i].memory >= 0 && buffers[i].bytes_written > 0; };
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (is_output(i)) bindings[i].buffer->note_written_by_npu();
  }
  std::ranges::move(backend_->launch(configuration, ranges, receiver), std::back_inserter(warnings));
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!is_output(i)) continue;
    bindings[i].buffer->memory().sync_from_device();
    if (bindings[i].staged)
      std::copy_n(bindings[i].buffer->bytes().data(), buffers[i].bytes_written,
                  arguments[buffers[i].memory]->bytes.data());
  }
}

std::vector<TimedCall> Runner::count_latest_call() {
  std::vector<std::unique_ptr<DeviceMemory>> copies;
  std::deque<HostMemory> memory;
  std::vector<const HostMemory*> arrays;
  for (const ManifestBuffer& buffer : bundle_.manifest.buffers) {
    const std::span<std::byte> bytes =
        copies.emplace_back(backend_->allocate(std::max(bytes_used(buffer), buffer.type.bytes())))->bytes();
    latest_.restore(arrays.size(), bytes.first(buffer.bytes_read));
    arrays.push_back(&memory.emplace_back(HostMemory{bytes}));
  }
  std::vector<TimedCall> calls;
  for (int number = 0; const Bundle* configuration : bundle_.configurations()) {
    CallValues values = values_of(*configuration, arrays, latest_.variables());
    const OwnMemories& own = memories_[number];
    own.fill(arrays, own.shifts_of_copies(values));
    std::vector<BufferRange> ranges;
    for (const NpuBuffer& buffer : npu_buffers_[number]) {
      ranges.push_back({buffer.memory < 0 ? &own.memory(buffer.memory) : copies[buffer.memory].get(), 0,
                        std::max(buffer.bytes_read, buffer.bytes_written)});
    }
    calls.push_back(backend_->count(number++, ranges));
    own.empty(arrays);
  }
  return calls;
}

std::vector<TimedCall> Runner::timed_call() {
  const std::lock_guard held(call_mutex_);
  require_open();
  if (backend_kind_ == BackendKind::Simulator && latest_.has_ended()) return count_latest_call();
  std::vector<TimedCall> calls = backend_->latest_call();
  if (!calls.empty()) return calls;
  const bool is_on_npu = backend_kind_ == BackendKind::Xrt;
  throw GraphError(
      {.id = "no-profile",
       .message = is_on_npu
                      ? "cycles are counted on the simulator or the emulator, and this runner is on an NPU"
                      : "a profile is of the runner's latest call, and none has just ended well",
       .hint = is_on_npu ? "pass backend='simulator' or backend='emulator'" : "call the runner first"},
      Builtin::Runtime);
}

std::string Runner::profile() { return tilewright::profile(bundle_, timed_call()); }

std::string Runner::timeline(const Bundle* counted) {
  if (backend_kind_ == BackendKind::Emulator) return tilewright::timeline(bundle_, timed_call());
  require_core_programs();
  Bundle current = counted != nullptr ? *counted : bundle_;
  current.instructions = decode_transaction(instructions_.words()).instructions;
  return tilewright::timeline(current);
}

void Runner::close() {
  closed_ = true;
  if (call_mutex_.was_inherited() || call_mutex_.is_held_by_this_thread()) return;
  const std::lock_guard held(call_mutex_);
  unload();
}

void Runner::unload() {
  const std::lock_guard lock(mutex_);
  backend_.reset();
  staging_.clear();
  latest_ = {};
  memories_.clear();
  carried_.reset();
  registration_.reset();
}

}  // namespace tilewright
