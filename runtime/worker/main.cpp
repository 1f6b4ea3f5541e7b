// The process in which kernels run, so that a bad one cannot kill its owner. runtime/simulated/protocol.h
// says what it is asked. Its one argument is the owner's process id.
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>

#include <sys/mman.h>
#include <algorithm>
#include <cstdio>
#include <set>
#include <thread>

#include "runtime/simulated/message.h"
#include "runtime/simulated/shared_memory.h"
#include "runtime/worker/access_checks.h"
#include "runtime/worker/cascade.h"
#include "runtime/worker/counters.h"
#include "runtime/worker/faults.h"
#include "runtime/worker/firing_sender.h"
#include "runtime/worker/own_memory.h"
#include "simulator/simulator.h"
#include "support/system/helper_threads.h"

namespace tilewright::worker {
namespace {

// The owner's end closes the socket, unless a forked child of its still holds that; hence the second test.
// The kernel's own parent-death signal will not do: it comes when the thread that started us ends.
void outlive_nobody(pid_t owner) {
  constexpr int kLookMilliseconds = 250;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  pollfd socket{kWorkerSocket, POLLRDHUP, 0};
  while (getppid() == owner && poll(&socket, 1, kLookMilliseconds) <= 0) {
  }
  _exit(EXIT_SUCCESS);
}

// All at once, which is several times quicker than a fault for each. It is only advice.
void map_pages(std::span<std::byte> range) {
  constexpr int kPopulateRead = 22;  // MADV_POPULATE_READ, which older headers lack
  const uintptr_t lead = reinterpret_cast<uintptr_t>(range.data()) % sysconf(_SC_PAGESIZE);
  madvise(range.data() - lead, range.size() + lead, kPopulateRead);
}

class Session {
 public:
  Session() { watch_for_faults(record_, kernels_); }

  MessageWriter answer(MessageReader request) {
    try {
      if (request.kind() == MessageKind::Load) return load(request);
      if (request.kind() == MessageKind::Sample) return sample(request);
      return request.kind() == MessageKind::Call ? call(request) : invoke(request);
    } catch (const Error& error) {
      MessageWriter reply(MessageKind::Failed);
      reply.put_error(error);
      return reply;
    }
  }

 private:
  MessageWriter load(MessageReader& request) {
    if (request.get<KernelCode>() == KernelCode::Counting) counters_.emplace();
    const bool checks = request.get<bool>();
    const auto patience = request.get<double>();
    const auto schedule_seed = request.get<std::optional<uint64_t>>();
    const auto configuration = request.get<int>();
    const std::string xclbin = request.get_text();
    KernelHost host{
        .latest = &record_.firing, .threads = thread_limit(), .prepare_thread = watch_helper_thread};
    record_.loading = true;
    while (!request.at_end()) {
      record_.firing.instance = static_cast<int>(kernels_.size());
      const LoadedKernel& kernel = kernels_.emplace_back(request.get_text());
      if (counters_) {
        counters_->add(kernel, request.get<size_t>());
        host.entries.push_back(kernel.entry());
      } else {
        add_instance(kernel);
      }
    }
    record_.loading = false;
    record_.firing = {};
    if (!xclbin.empty()) {
      bundle_ = read_xclbin(xclbin);
      if (configuration > 0) bundle_ = Bundle(std::move(bundle_.later.at(configuration - 1)));
      bundle_.constants.clear();  // the owner has put them in the arena
      if (!counters_) add_access_checks(bundle_, host, checks, patience);
      join_cascades(bundle_.manifest, host);
      simulator_.emplace(bundle_, std::move(host), schedule_seed);
    }
    return MessageWriter(MessageKind::Done);
  }

  MessageWriter call(MessageReader& request) {
    const auto arena_bytes = request.get<int64_t>();
    if (arena_bytes > (arena_ ? std::ssize(arena_->bytes()) : 0)) {
      arena_.emplace(kWorkerArena, 0, arena_bytes);
      mapped_.clear();
    }
    std::optional<FiringSender> sender;
    if (request.get<bool>()) sender.emplace(bundle_.manifest);
    bool changed = false;
    if (const auto words = request.get_items<uint32_t>(); !words.empty()) {
      std::vector<Instruction> instructions = decode_transaction(words).instructions;
      changed = instructions != bundle_.instructions;
      bundle_.instructions = std::move(instructions);
    }
    buffers_.clear();
    while (!request.at_end()) {
      const auto range = request.get<ArenaRange>();
      buffers_.push_back(arena_->bytes().subspan(range.offset, range.bytes));
      if (mapped_.size() < kMostRemembered && mapped_.emplace(range.offset, range.bytes).second)
        map_pages(buffers_.back());
    }

    if (counters_) return count_call();

    simulator_->observe(sender ? &*sender : nullptr);
    begin_call(changed);
    simulator_->call(bundle_.instructions, buffers_);
    if (sender) sender->flush();
    MessageWriter reply(MessageKind::Done);
    for (const Diagnostic& warning : end_call()) reply.put_diagnostic(warning);
    return reply;
  }

  MessageWriter count_call() {
    simulator_->observe(&*counters_);
    simulator_->call(bundle_.instructions, buffers_);
    MessageWriter reply(MessageKind::Done);
    for (int instance = 0; instance < std::ssize(kernels_); ++instance) counters_->report(instance, reply);
    return reply;
  }

  MessageWriter sample(MessageReader& request) {
    MessageWriter reply(MessageKind::Done);
    counters_->sample(request, record_.firing, reply);
    return reply;
  }

  // The request is this process's own memory, and takes the outputs.
  MessageWriter invoke(MessageReader& request) {
    const auto receives = request.get<bool>();
    const auto sends = request.get<bool>();
    const std::span<const std::byte> received = request.get_bytes();
    std::vector<ParameterRole> roles;
    std::vector<void*> arguments;
    std::vector<int64_t> sizes;
    std::deque<uint64_t> scalars;
    std::vector<std::span<const std::byte>> outputs;
    while (!request.at_end()) {
      const ParameterRole role = roles.emplace_back(request.get<ParameterRole>());
      const std::span<const std::byte> given = request.get_bytes();
      if (role == ParameterRole::Scalar) {
        arguments.push_back(&scalars.emplace_back());
        std::memcpy(arguments.back(), given.data(), std::min(given.size(), sizeof(uint64_t)));
      } else {
        arguments.push_back(const_cast<std::byte*>(given.data()));
      }
      sizes.push_back(role == ParameterRole::Scalar ? 0 : std::ssize(given));
      if (is_written(role)) outputs.push_back(given);
    }

    record_.firing = {
        .running = true, .instance = 0, .number = invocations_++, .arguments = arguments, .sizes = sizes};
    begin_cascaded_firing(receives ? std::optional(received) : std::nullopt, sends);
    fire_alone(roles);
    const std::vector<std::byte> sent = end_cascaded_firing();
    record_.firing.running = false;
    MessageWriter reply(MessageKind::Done);
    reply.put_items<std::byte>(sent);
    for (const std::span<const std::byte> output : outputs) reply.put_items(output);
    return reply;
  }

  SharedMapping record_memory_{kWorkerFaultRecord, 0, sizeof(FaultRecord)};
  FaultRecord& record_ = *reinterpret_cast<FaultRecord*>(record_memory_.bytes().data());
  std::deque<LoadedKernel> kernels_;

  std::optional<Counters> counters_;
  Bundle bundle_;
  std::optional<Simulator> simulator_;
  std::optional<SharedMapping> arena_;
  std::vector<std::span<std::byte>> buffers_;
  static constexpr size_t kMostRemembered = 1024;
  std::set<std::pair<int64_t, int64_t>> mapped_;  // ranges of the arena

  int64_t invocations_ = 0;
};

// Each instance keeps a descriptor open.
void allow_many_instances() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

[[noreturn]] void serve(pid_t owner) {
  allow_many_instances();
  std::thread(outlive_nobody, owner).detach();
  setvbuf(stdout, nullptr, _IOLBF, 0);
  start_stack_shadow();
  Session session;
  for (Inbox inbox; inbox.receive(kWorkerSocket);) {
    while (const std::optional<MessageReader> request = inbox.next()) {
      MessageWriter reply = session.answer(*request);
      std::fflush(stdout);
      reply.send(kWorkerSocket);
    }
  }
  // Kernels' destructors never run on the chip either.
  _exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace tilewright::worker

int main(int count, char** arguments) {
  if (count == 2) tilewright::worker::serve(std::strtol(arguments[1], nullptr, 10));
  std::fputs("This program is started by Tilewright's runtime, to run kernels.\n", stderr);
  return 2;
}
