// What the tests of kernels/ share: a folder of files, and a way to run a kernel in this process.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>

#include "kernels/build/cache.h"
#include "kernels/compiler.h"
#include "kernels/kernel.h"
#include "kernels/loaded_kernel.h"
#include "support/system/files.h"
#include "tests/support/expect_error.h"

namespace tilewright {

class KernelFixture : public testing::Test {
 protected:
  std::filesystem::path write(const std::string& name, std::string_view text) const {
    std::filesystem::path path = folder() / name;
    create_directories(path.parent_path());
    write_file(path, text);
    return path;
  }
  const std::filesystem::path& folder() const { return folder_.path(); }

  static Kernel cell(std::string text, std::string entry = "") {
    return Kernel({.text = std::move(text), .entry = std::move(entry), .boilerplate = true});
  }

  static BuiltKernel build(const Kernel& kernel, const HostCodeOptions& options = {}) {
    return build_kernels({&kernel.type()->source, 1}, options).front();
  }

  template <typename... Arguments>
  static void call(const LoadedKernel& kernel, Arguments*... arguments) {
    const std::vector<void*> addresses = {static_cast<void*>(arguments)...};
    kernel.entry()(addresses.data());
  }

  // What a kernel with the one parameter `int* out` writes.
  static int result_of(const std::filesystem::path& object) {
    int out = -1;
    call(LoadedKernel(object), &out);
    return out;
  }
  static int result_of(const Kernel& kernel) { return result_of(build(kernel).compiled.object); }

 private:
  ScratchFolder folder_;
};

// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~Setting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace tilewright
