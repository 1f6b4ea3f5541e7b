#include "runtime/simulated/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "support/installation.h"
#include "support/system/interruption.h"

namespace tilewright {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookInterval = 50ms;  // for Ctrl-C and the deadline
constexpr auto kTimeToRecordFault = 1s;
// Standard error is held back up to this size, as it belongs in the message if the kernel then fails.
constexpr size_t kMaxHeldBytes = 16 << 10;

// A number that no descriptor of the worker's will take, so that they can be put in place in any order.
FileDescriptor out_of_the_way(int file) {
  FileDescriptor moved(fcntl(file, F_DUPFD_CLOEXEC, kWorkerArena + 1));
  if (!moved) fail_system_call("a descriptor for the simulator's worker");
  return moved;
}

// `files` become the worker's descriptors from 1 on.
pid_t spawn(std::span<const FileDescriptor> files) {
  std::string program = resource_directory() / kWorkerProgram;
  std::string parent = std::to_string(getpid());
  const std::array<char*, 3> arguments = {program.data(), parent.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  int number = STDOUT_FILENO;
  for (const FileDescriptor& file : files)
    posix_spawn_file_actions_adddup2(&actions, file.number(), number++);
  posix_spawn_file_actions_addclosefrom_np(&actions, number);

  // In a group of its own, the worker does not get the terminal's Ctrl-C; we decide what that stops.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  pid_t worker = -1;
  const int error = posix_spawn(&worker, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_system_call(program.c_str());
  return worker;
}

void print_here(OutputStream stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream == OutputStream::Standard ? stdout : stderr);
}

// Returns false if someone else has collected the process.
bool kill_and_collect(pid_t worker, int& status) {
  kill(-worker, SIGKILL);
  while (waitpid(worker, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

WorkerProcess::WorkerProcess(const Arena* arena, Printer print)
    : owner_(getpid()), print_(print ? std::move(print) : print_here) {
  std::vector<FileDescriptor> given;
  const auto share = [&](int result, const std::array<int, 2>& ends) {
    if (result != 0) fail_system_call("a connection to the simulator's worker");
    FileDescriptor ours(ends[0]);
    const FileDescriptor theirs(ends[1]);
    given.push_back(out_of_the_way(theirs.number()));
    return ours;
  };
  std::array<int, 2> ends{};
  for (FileDescriptor& pipe : pipes_) {
    pipe = share(pipe2(ends.data(), O_CLOEXEC), ends);
    fcntl(pipe.number(), F_SETFL, O_NONBLOCK);
  }
  socket_ = share(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);

  const FileDescriptor record = create_shared_file("tilewright-fault", sizeof(FaultRecord));
  record_.emplace(record.number(), 0, sizeof(FaultRecord));
  new (record_->bytes().data()) FaultRecord;
  given.push_back(out_of_the_way(record.number()));
  if (arena != nullptr) given.push_back(out_of_the_way(arena->file()));
  worker_ = spawn(given);
}

WorkerProcess::~WorkerProcess() {
  int status = 0;
  if (worker_ > 0 && getpid() == owner_) kill_and_collect(worker_, status);
}

// If the worker has gone, receive() says so.
void WorkerProcess::send(MessageWriter& request) {
  const bool shares = core_.join(worker_);
  request.send(socket_.number());
  if (!shares) return;
  std::array watched = watch_list();
  const bool answered = poll(watched.data(), watched.size(), SharedCore::kLongestStay / 1ms) > 0;
  core_.leave(answered && watched[0].revents != 0);
}

std::array<pollfd, 3> WorkerProcess::watch_list() const {
  return {{{socket_.number(), POLLIN, 0}, {pipes_[0].number(), POLLIN, 0}, {pipes_[1].number(), POLLIN, 0}}};
}

// A forked process may hold the worker's end of the socket, so its closing cannot be relied on.
bool WorkerProcess::has_exited() const {
  siginfo_t info{};
  return waitid(P_PID, worker_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

std::optional<MessageReader> WorkerProcess::receive(Clock::time_point deadline) {
  Clock::time_point next_look = Clock::now() + kLookInterval;
  while (true) {
    if (std::optional<MessageReader> message = inbox_.next()) {
      flush_output(OutputStream::Standard, true);
      flush_output(OutputStream::Error, true);
      return message;
    }
    std::array watched = watch_list();
    const bool signalled = poll(watched.data(), watched.size(), kLookInterval / 1ms) < 0;
    if (watched[1].revents != 0) read_output(OutputStream::Standard);
    if (watched[2].revents != 0) read_output(OutputStream::Error);
    if (watched[0].revents != 0 && !inbox_.receive(socket_.number(), MSG_DONTWAIT)) return std::nullopt;

    const Clock::time_point now = Clock::now();
    if (!signalled && now < next_look) continue;
    next_look = now + kLookInterval;
    check_interruption();
    if (watched[0].revents != 0) continue;
    if (has_exited()) return std::nullopt;
    if (now >= deadline) {
      timed_out_ = true;
      return std::nullopt;
    }
  }
}

bool WorkerProcess::read_output(OutputStream stream) {
  const auto index = static_cast<size_t>(stream);
  // One read empties a pipe of the usual capacity.
  std::array<char, 64 << 10> bytes;
  const ssize_t size = read(pipes_[index].number(), bytes.data(), bytes.size());
  if (size == 0) pipes_[index] = FileDescriptor();
  if (size <= 0) return false;
  unprinted_[index].append(bytes.data(), size);
  if (stream == OutputStream::Standard || unprinted_[index].size() > kMaxHeldBytes)
    flush_output(stream, false);
  return true;
}

// Whole lines only, unless `all`, so that no character is cut in two.
void WorkerProcess::flush_output(OutputStream stream, bool all) {
  std::string& text = unprinted_[static_cast<size_t>(stream)];
  size_t size = all ? text.size() : text.rfind('\n') + 1;
  if (text.size() - size > kMaxHeldBytes) size = text.size();
  if (size == 0) return;
  const std::string printed = text.substr(0, size);
  text.erase(0, size);
  print_(stream, printed);
}

WorkerEnd WorkerProcess::finish() {
  if (timed_out_) kill(worker_, kTimeLimitSignal);
  const auto drain = [&] {
    return read_output(OutputStream::Standard) + read_output(OutputStream::Error) > 0;
  };
  for (const auto limit = Clock::now() + kTimeToRecordFault; !has_exited() && Clock::now() < limit;) {
    if (!drain()) std::this_thread::sleep_for(1ms);
  }
  WorkerEnd end{.timed_out = timed_out_};
  int status = 0;
  if (kill_and_collect(std::exchange(worker_, -1), status)) {
    if (WIFEXITED(status)) end.exit_code = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) end.signal = WTERMSIG(status);
  }
  drain();
  flush_output(OutputStream::Standard, true);
  end.errors = std::move(unprinted_[static_cast<size_t>(OutputStream::Error)]);
  std::memcpy(&end.record, record_->bytes().data(), sizeof(end.record));
  return end;
}

}  // namespace tilewright
