// In: firings. Out: Firings messages for the owner, in batches. The socket holds the simulator back when the
// owner is slow, so memory does not grow with the length of a call.
#pragma once

#include "bundle/manifest.h"
#include "runtime/simulated/message.h"

namespace tilewright::worker {

class FiringSender final : public FiringObserver {
 public:
  explicit FiringSender(const Manifest& manifest) : manifest_(manifest) {}

  void before(const Firing& firing) override {
    batch_.put(firing.instance);
    batch_.put(firing.line);
    batch_.put(firing.number);
    put_arguments(firing, false);
  }

  void after(const Firing& firing) override {
    put_arguments(firing, true);
    if (batch_.size() >= kBatchBytes) flush();
  }

  void flush() {
    batch_.send(kWorkerSocket);
    batch_ = MessageWriter(MessageKind::Firings);
  }

 private:
  static constexpr size_t kBatchBytes = 128 << 10;

  void put_arguments(const Firing& firing, bool outputs) {
    const std::vector<ManifestParameter>& parameters = manifest_.instances[firing.instance].parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (outputs ? !is_written(parameters[i].role) : parameters[i].role == ParameterRole::Output) continue;
      const bool is_scalar = parameters[i].role == ParameterRole::Scalar && parameters[i].element;
      const int64_t bytes = is_scalar ? size_of(*parameters[i].element) : firing.sizes[i];
      batch_.put_items(std::span(static_cast<const std::byte*>(firing.arguments[i]), bytes));
    }
  }

  const Manifest& manifest_;
  MessageWriter batch_{MessageKind::Firings};
};

}  // namespace tilewright::worker
