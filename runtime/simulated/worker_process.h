// In: requests. Out: the replies of one worker process, what it prints, or the news that it has ended.
// The worker ends with this object, or with this process however that ends.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "runtime/options.h"
#include "runtime/simulated/message.h"
#include "runtime/simulated/shared_core.h"
#include "runtime/simulated/shared_memory.h"

namespace tilewright {

struct WorkerEnd {
  FaultRecord record;
  bool timed_out = false;
  std::optional<int> exit_code;
  int signal = 0;      // that killed it, if no handler caught it
  std::string errors;  // the last of its standard error
};

class WorkerProcess {
 public:
  using Clock = std::chrono::steady_clock;

  // `arena` may be null.
  WorkerProcess(const Arena* arena, Printer print);
  ~WorkerProcess();

  void send(MessageWriter& request);
  // The next message, which lasts until the one after is asked for; or nothing, if the worker has ended or
  // the deadline has passed. Throws what check_interruption() and the printer throw.
  std::optional<MessageReader> receive(Clock::time_point deadline);
  // After receive() gave nothing.
  WorkerEnd finish();

 private:
  // The socket comes first: if it shows a reply, the pipes then show all that was printed before it.
  std::array<pollfd, 3> watch_list() const;
  bool has_exited() const;
  // Returns whether there may be more.
  bool read_output(OutputStream stream);
  void flush_output(OutputStream stream, bool all);

  pid_t owner_;
  pid_t worker_ = -1;
  FileDescriptor socket_;
  std::array<FileDescriptor, 2> pipes_;  // by OutputStream
  std::array<std::string, 2> unprinted_;
  std::optional<SharedMapping> record_;
  Inbox inbox_;
  Printer print_;
  SharedCore core_;
  bool timed_out_ = false;
};

}  // namespace tilewright
