#include "runtime/kernel_process.h"

#include <algorithm>

#include "runtime/call_mutex.h"
#include "runtime/simulated/kernel_worker.h"

namespace tilewright {

struct KernelProcess::Connection {
  explicit Connection(const KernelProcess& owner)
      : worker(owner.bundle_, owner.architecture_, "", nullptr, owner.options_) {}

  CallMutex mutex;
  KernelWorker worker;
};

KernelProcess::KernelProcess(std::string name, const std::vector<std::string>& parameters, SourceTree source,
                             int architecture, const RunnerOptions& options)
    : architecture_(architecture), options_{.timeout = options.timeout, .print = options.print} {
  ManifestInstance& instance = bundle_.manifest.instances.emplace_back();
  instance.name = std::move(name);
  for (const std::string& parameter : parameters) instance.parameters.push_back({.name = parameter});
  bundle_.sources.push_back(std::move(source));
  connection_ = new Connection(*this);
}

KernelProcess::~KernelProcess() {
  if (const Connection* own = connection_; !own->mutex.was_inherited()) delete own;
}

KernelProcess::Connection& KernelProcess::connection() {
  Connection* current = connection_;
  if (!current->mutex.was_inherited()) return *current;
  auto fresh = std::make_unique<Connection>(*this);
  return connection_.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

std::vector<std::byte> KernelProcess::call(std::span<const FunctionArgument> arguments,
                                           const CascadeWords& cascade) {
  ensure(arguments.size() == bundle_.manifest.instances[0].parameters.size(),
         "each parameter has an argument");
  auto& [mutex, worker] = connection();
  const std::lock_guard held(mutex);
  worker.ensure_loaded();
  MessageWriter request(MessageKind::Invoke);
  request.put(cascade.received.has_value());
  request.put(cascade.sends);
  request.put_items<std::byte>(cascade.received.value_or(std::span<const std::byte>()));
  for (const FunctionArgument& argument : arguments) {
    request.put(argument.role);
    request.put_items<std::byte>(argument.bytes);
  }
  MessageReader reply = worker.exchange(request);
  const std::span<const std::byte> sent = reply.get_bytes();
  for (const FunctionArgument& argument : arguments) {
    if (!is_written(argument.role)) continue;
    const std::span<const std::byte> result = reply.get_bytes();
    ensure(result.size() == argument.bytes.size(), "an output keeps its size");
    std::ranges::copy(result, argument.bytes.begin());
  }
  return {sent.begin(), sent.end()};
}

}  // namespace tilewright
