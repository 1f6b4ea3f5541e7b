#include "support/system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "support/system/file_descriptor.h"
#include "support/system/interruption.h"
#include "support/text.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

constexpr int kMillisecondsBetweenChecks = 25;

[[noreturn]] void fail(const fs::path& program, int code) {
  throw fs::filesystem_error("cannot run", program, std::error_code(code, std::generic_category()));
}

struct Pipe {
  explicit Pipe(const fs::path& program) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(program, errno);
    reader = FileDescriptor(ends[0]);
    writer = FileDescriptor(ends[1]);
  }

  FileDescriptor reader;
  FileDescriptor writer;
};

// The child leads a process group, so that one signal also reaches the programs that it starts.
pid_t spawn(const std::vector<std::string>& arguments, const fs::path& directory, int output, int errors) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int code = posix_spawn(&child, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail(arguments[0], code);
  return child;
}

void read_until_closed(int output, int errors, ProcessResult& result) {
  std::array<pollfd, 2> streams = {{{.fd = output, .events = POLLIN}, {.fd = errors, .events = POLLIN}}};
  const std::array texts = {&result.output, &result.errors};
  std::vector<char> chunk(1 << 16);
  while (streams[0].fd >= 0 || streams[1].fd >= 0) {
    check_interruption();
    if (poll(streams.data(), streams.size(), kMillisecondsBetweenChecks) <= 0) continue;
    for (size_t i = 0; i < streams.size(); ++i) {
      if (streams[i].revents == 0) continue;
      const ssize_t count = read(streams[i].fd, chunk.data(), chunk.size());
      if (count > 0) {
        texts[i]->append(chunk.data(), count);
      } else if (count == 0 || errno != EINTR) {
        streams[i].fd = -1;
      }
    }
  }
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

bool is_executable(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments, const fs::path& directory) {
  Pipe output(arguments.at(0));
  Pipe errors(arguments.at(0));
  const pid_t child = spawn(arguments, directory, output.writer.number(), errors.writer.number());
  output.writer = FileDescriptor();
  errors.writer = FileDescriptor();

  ProcessResult result;
  try {
    read_until_closed(output.reader.number(), errors.reader.number(), result);
  } catch (...) {
    kill(-child, SIGKILL);
    wait_for(child);
    throw;
  }
  result.status = wait_for(child);
  result.errors = as_utf8(result.errors);
  return result;
}

std::optional<fs::path> find_program(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / name;
    if (is_executable(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

}  // namespace tilewright
