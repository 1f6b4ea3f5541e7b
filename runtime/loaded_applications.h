// Out: the applications that runners hold in this process, as a driver would list its contexts.
#pragma once

#include <string>
#include <vector>

#include "runtime/backend_kind.h"

namespace tilewright {

struct LoadedApplication {
  std::string name;
  std::string device;
  int columns = 0;
  BackendKind backend = BackendKind::Simulator;
};

// Oldest first.
std::vector<LoadedApplication> loaded_applications();

// Keeps an application on that list while it lives.
class Registration {
 public:
  explicit Registration(LoadedApplication application);
  ~Registration();
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

 private:
  LoadedApplication application_;
};

}  // namespace tilewright
