#include "runtime/runner.h"

#include <algorithm>

#include "simulator/timing/timeline.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

// Addresses in a transaction stream have 32 bits.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 32;

Bundle open_bundle(std::string_view xclbin, std::optional<std::string_view> instruction_file) {
  Bundle bundle = read_xclbin(xclbin);
  if (instruction_file) attach_instructions(bundle, *instruction_file);
  // Without core programs it can only be looked at, unless XRT takes it, and then that back end checks it.
  if (bundle.has_core_programs()) require_sound(bundle);
  return bundle;
}

Diagnostic missed_sync(const Manifest& manifest, size_t index) {
  return {.id = "missing-sync-to-npu",
          .message = format("{} has changed since its last sync_to_npu()", buffer_name(manifest, index)),
          .notes = {"Tilewright syncs it for you, but under Riallto or XRT the NPU could see the old bytes"},
          .hint = "call sync_to_npu() after writing to it",
          .severity = Severity::Warning};
}

}  // namespace

Runner::Runner(std::string xclbin, const RunnerOptions& options,
               std::optional<std::string_view> instruction_file)
    : xclbin_(std::move(xclbin)),
      bundle_(open_bundle(xclbin_, instruction_file)),
      signature_(bundle_),
      checks_(options.checks),
      instructions_(bundle_, instruction_file),
      staging_(bundle_.manifest.buffers.size()),
      backend_(open_backend(bundle_, xclbin_, options)),
      backend_kind_(backend_->kind()) {
  const Manifest& manifest = bundle_.manifest;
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
       .hint = "build it again from its callgraph and kernels with Tilewright"});
}

const CallSignature& Runner::signature() const {
  if (backend_kind_ == BackendKind::Simulator) require_core_programs();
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
                                     Caller caller) {
  const std::lock_guard held(call_mutex_);
  require_open();
  // A receiver, a printer or a signal handler may have closed the runner from within the call.
  const std::unique_ptr<Runner, void (*)(Runner*)> finish_closing(this, [](Runner* runner) {
    if (runner->closed_) runner->unload();
  });
  return launch(signature().bind(arguments, caller), receiver);
}

std::vector<Diagnostic> Runner::launch(std::span<const HostMemory* const> arguments,
                                       const FiringReceiver& receiver) {
  const Manifest& manifest = bundle_.manifest;
  std::vector<Diagnostic> warnings;
  std::vector<Binding> bindings;
  std::vector<BufferRange> ranges;
  bindings.reserve(arguments.size());
  ranges.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const int64_t used = bytes_used(manifest.buffers[i]);
    const Binding& binding = bindings.emplace_back(bind(i, arguments[i]->bytes));
    // Outputs are copied in as well: the application may write only part of one.
    if (binding.staged) std::copy_n(arguments[i]->bytes.data(), used, binding.buffer->bytes().data());
    if (binding.buffer->missed_sync_to_npu()) warnings.push_back(missed_sync(manifest, i));
    binding.buffer->memory().sync_to_device();
    ranges.push_back({&binding.buffer->memory(), binding.offset, used});
  }

  if (auto words = instructions_.take_changes()) backend_->set_instructions(std::move(*words));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (manifest.buffers[i].bytes_written > 0) bindings[i].buffer->note_written_by_npu();
  }
  std::ranges::move(backend_->launch(ranges, receiver), std::back_inserter(warnings));

  for (size_t i = 0; i < arguments.size(); ++i) {
    const int64_t written = manifest.buffers[i].bytes_written;
    if (written == 0) continue;
    bindings[i].buffer->memory().sync_from_device();
    if (bindings[i].staged)
      std::copy_n(bindings[i].buffer->bytes().data(), written, arguments[i]->bytes.data());
  }
  return warnings;
}

std::string Runner::timeline() const {
  require_core_programs();
  Bundle current = bundle_;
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
  registration_.reset();
}

}  // namespace tilewright
