#include "runtime/loaded_applications.h"

#include <pthread.h>

#include <mutex>

namespace tilewright {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const LoadedApplication*> applications;
};

Registry& registry() {
  // Never destroyed, as runners may outlive static destructors. A forked child holds none of its parent's.
  static Registry* current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Registry; });
    return new Registry;
  }();
  return *current;
}

}  // namespace

std::vector<LoadedApplication> loaded_applications() {
  const std::lock_guard lock(registry().mutex);
  std::vector<LoadedApplication> copies;
  copies.reserve(registry().applications.size());
  for (const LoadedApplication* application : registry().applications) copies.push_back(*application);
  return copies;
}

Registration::Registration(LoadedApplication application) : application_(std::move(application)) {
  const std::lock_guard lock(registry().mutex);
  registry().applications.push_back(&application_);
}

Registration::~Registration() {
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().applications, &application_);
}

}  // namespace tilewright
