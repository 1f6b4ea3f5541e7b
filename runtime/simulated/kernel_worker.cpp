#include "runtime/simulated/kernel_worker.h"

#include <algorithm>

#include "runtime/simulated/fault_report.h"

namespace tilewright {
namespace {

// A short limit is meant for calls, and must not fail the load on a busy machine.
constexpr double kMinLoadSeconds = 10;
constexpr double kForeverSeconds = 1e9;
// Checks that nobody asked for may take this share of the time limit, so that they do not cause a timeout.
constexpr double kPatience = 0.25;

}  // namespace

KernelWorker::KernelWorker(const Bundle& bundle, int architecture, std::string_view xclbin,
                           const Arena* arena, RunnerOptions options, int configuration, KernelCode code)
    : bundle_(bundle),
      compile_options_{.architecture = architecture, .checks = options.checks},
      xclbin_(xclbin),
      arena_(arena),
      configuration_(configuration),
      options_(std::move(options)),
      code_(code) {}

std::vector<std::filesystem::path> KernelWorker::compile() {
  std::vector<std::filesystem::path> objects;
  if (code_ == KernelCode::Counting) {
    counting_ = compile_for_counting(bundle_.sources, compile_options_.architecture);
    for (const CountingBuild& build : counting_) objects.push_back(build.object);
  } else {
    for (const CompiledKernel& kernel : compile_for_host(bundle_.sources, compile_options_))
      objects.push_back(kernel.object);
  }
  return objects;
}

bool KernelWorker::ensure_loaded() {
  if (process_) return false;
  try {
    // It starts while the kernels compile.
    process_.emplace(arena_, options_.print);
    const std::vector<std::filesystem::path> objects = compile();
    MessageWriter request(MessageKind::Load);
    request.put(code_);
    request.put(options_.checks);
    request.put(kPatience * options_.timeout.value_or(kForeverSeconds));
    request.put(options_.schedule_seed);
    request.put(configuration_);
    request.put_text(xclbin_);
    for (const ManifestInstance& instance : bundle_.manifest.instances) {
      request.put_text(objects.at(instance.source).native());
      if (code_ == KernelCode::Counting) request.put(blocks_of(instance.source).size());
    }
    process_->send(request);
    await_reply(std::max(options_.timeout.value_or(kForeverSeconds), kMinLoadSeconds), {});
  } catch (...) {
    process_.reset();
    throw;
  }
  return true;
}

MessageReader KernelWorker::exchange(MessageWriter& request,
                                     const std::function<void(MessageReader)>& on_firings) {
  try {
    process_->send(request);
    return await_reply(options_.timeout.value_or(kForeverSeconds), on_firings);
  } catch (...) {
    process_.reset();
    throw;
  }
}

MessageReader KernelWorker::await_reply(double timeout,
                                        const std::function<void(MessageReader)>& on_firings) {
  using Clock = WorkerProcess::Clock;
  const std::chrono::duration<double> limit(std::min(timeout, kForeverSeconds));
  Clock::time_point deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  while (std::optional<MessageReader> message = process_->receive(deadline)) {
    if (message->kind() == MessageKind::Done) return *message;
    if (message->kind() == MessageKind::Failed) message->throw_error();
    ensure(message->kind() == MessageKind::Firings && on_firings, "a worker sends only what was asked for");
    const Clock::time_point before = Clock::now();
    on_firings(*message);
    deadline += Clock::now() - before;
  }
  WorkerEnd end = process_->finish();
  // Only the plain build can tell a line from an address.
  if (code_ == KernelCode::Counting) end.record.frame_count = 0;
  throw KernelFault(explain_fault(end, bundle_, compile_options_, timeout));
}

}  // namespace tilewright
