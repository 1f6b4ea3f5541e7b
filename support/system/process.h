// In: a program and its arguments. Out: how it ended and what it printed. No shell is involved.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct ProcessResult {
  int status = 0;      // the exit code, or minus the signal that ended it
  std::string output;  // standard output
  std::string errors;  // standard error

  bool succeeded() const { return status == 0; }
};

// Runs `arguments[0]`, a path, with empty input, in `directory` if one is given. Throws filesystem_error if
// it cannot start. If check_interruption() throws meanwhile, the program and its children are killed.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& directory = {});

// The absolute path of an executable file. A name without a slash is looked up on PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

}  // namespace tilewright
