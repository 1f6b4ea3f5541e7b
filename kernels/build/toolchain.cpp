#include "kernels/build/toolchain.h"

#include <pthread.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "kernels/build/checked_code.h"
#include "kernels/kernel.h"
#include "support/digest.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/system/environment.h"
#include "support/system/files.h"
#include "support/system/process.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

constexpr int kNewestClangSought = 40;
// Kernels are tested and tuned with this release. Other tools often bring a newer one.
constexpr int kPreferredClang = 19;

std::string identity_of(const fs::path& program) {
  return format("{} {} {}", program.string(), fs::file_size(program),
                fs::last_write_time(program).time_since_epoch().count());
}

// The first line that a compiler prints for one flag.
std::string ask(const fs::path& compiler, const std::string& flag) {
  return remembered(CacheKey("answers").add(identity_of(compiler)).add(flag), [&] {
    const ProcessResult result = run_process({compiler, flag});
    if (!result.succeeded()) {
      throw KernelError({.id = "compiler-missing",
                         .message = format("'{} {}' failed", compiler.string(), flag),
                         .notes = {result.errors.substr(0, result.errors.find('\n'))},
                         .hint = "set TILEWRIGHT_CXX to a Clang that works"});
    }
    return result.output.substr(0, result.output.find('\n'));
  });
}

// "19.1.7", or "" for a compiler that is not Clang.
std::string clang_version(const fs::path& compiler) {
  constexpr std::string_view kLead = "clang version ";
  const std::string banner = ask(compiler, "--version");
  const size_t lead = banner.find(kLead);
  if (lead == std::string::npos) return "";
  const std::string rest = banner.substr(lead + kLead.size());
  return rest.substr(0, rest.find_first_not_of("0123456789."));
}

std::vector<std::string> usual_names() {
  std::vector<std::string> names = {"clang++", format("clang++-{}", kPreferredClang)};
  for (int major = kNewestClangSought; major >= kOldestClang; --major) {
    if (major != kPreferredClang) names.push_back(format("clang++-{}", major));
  }
  // A notebook often runs the Python of a conda environment that is not on PATH.
  std::error_code unknown;
  if (const fs::path program = fs::read_symlink("/proc/self/exe", unknown); !unknown)
    names.push_back(program.parent_path() / "clang++");
  return names;
}

// The one command that gives this system a Clang that is new enough.
std::string install_command() {
  const std::string root = geteuid() == 0 ? "" : "sudo ";
  if (environment("CONDA_PREFIX").empty()) {
    if (fs::exists("/usr/bin/dnf")) return root + "dnf install clang";
    if (fs::exists("/usr/bin/pacman")) return root + "pacman -S clang";
    if (fs::exists("/usr/bin/apt-get"))
      return format("{0}apt-get update && {0}apt-get install clang-{1}", root, kPreferredClang);
  }
  return format(
      "{} install -c conda-forge clangxx={}",
      environment("CONDA_EXE").empty() && !environment("MAMBA_EXE").empty() ? "micromamba" : "conda",
      kPreferredClang);
}

std::shared_ptr<const Toolchain> discover(const std::string& chosen, const std::string& march) {
  std::vector<std::string> notes;
  for (const std::string& name : chosen.empty() ? usual_names() : std::vector{chosen}) {
    const std::optional<fs::path> compiler = find_program(name);
    if (!compiler) continue;
    const std::string version = clang_version(*compiler);
    if (std::strtol(version.c_str(), nullptr, 10) >= kOldestClang) {
      return std::make_shared<Toolchain>(*compiler, version, march.empty() ? "native" : march);
    }
    notes.push_back(
        format("'{}' is {}", compiler->string(), version.empty() ? "not Clang" : "Clang " + version));
  }
  if (notes.empty() && !chosen.empty()) notes.push_back(format("there is no program '{}'", chosen));
  throw KernelError(
      {.id = "compiler-missing",
       .message = format("kernels need Clang {} or later, and {}", kOldestClang,
                         chosen.empty() ? "there is none on PATH" : "TILEWRIGHT_CXX names none"),
       .notes = std::move(notes),
       .hint = format("run '{}', or set TILEWRIGHT_CXX to the path of clang++", install_command())});
}

// What -march=native depends on.
std::string cpu_description() {
  constexpr std::array kFields = {"model", "flags", "Features", "CPU implementer", "CPU part"};
  std::string description;
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line) && !line.empty();) {
    if (std::ranges::any_of(kFields, [&](const char* field) { return line.starts_with(field); })) {
      description += line;
    }
  }
  return description;
}

std::string header_digests() {
  const fs::path root = resource_directory() / "include";
  std::vector<std::string> digests;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(root)) {
    if (!file.is_regular_file()) continue;
    digests.push_back(file.path().lexically_relative(root).string() +
                      digest(read_file(file, kMaxSourceBytes)).hex());
  }
  std::ranges::sort(digests);
  return join(digests, "\n");
}

}  // namespace

std::shared_ptr<const Toolchain> Toolchain::current() {
  using Settings = std::array<std::string, 3>;
  static std::mutex mutex;
  static std::map<Settings, std::shared_ptr<const Toolchain>> known;
  // A child that was forked while another thread held the mutex would wait for it for ever.
  [[maybe_unused]] static const int kForkHandlers =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

  const Settings settings = {environment("TILEWRIGHT_CXX"), environment("TILEWRIGHT_MARCH"),
                             environment("PATH")};
  std::unique_lock lock(mutex);
  if (const auto found = known.find(settings); found != known.end()) return found->second;
  lock.unlock();  // Discovery may wait for Python's lock, to check for Ctrl-C.
  std::shared_ptr<const Toolchain> toolchain = discover(settings[0], settings[1]);
  lock.lock();
  return known.try_emplace(settings, std::move(toolchain)).first->second;
}

Toolchain::Toolchain(fs::path clang, std::string version, std::string march)
    : clang_(std::move(clang)), version_(std::move(version)), march_(std::move(march)) {
  fingerprint_ = digest(format("{}\n{}\n{}\n{}\n{}", tilewright::version(), identity_of(clang_), version_,
                               cpu_description(), header_digests()))
                     .hex();
}

std::vector<std::string> Toolchain::flags(const HostCodeOptions& options) const {
  // Debug information names the lines of faults and the variables on the stack. Separate sections let the
  // linker drop the functions that a kernel includes but never calls, and their statics with them.
  std::vector<std::string> flags = {"-O2",
                                    "-march=" + march_,
                                    "-fPIC",
                                    "-fvisibility=hidden",
                                    "-ffunction-sections",
                                    "-fdata-sections",
                                    "-gdwarf-4",
                                    "-fdebug-compilation-dir=.",
                                    format("-DTILEWRIGHT_AIE_ARCH={}", options.architecture)};
  if (options.checks) flags.emplace_back("-DTILEWRIGHT_CHECKS");
  return flags;
}

std::vector<std::string> Toolchain::command(const HostCodeOptions& options) const {
  const std::string include = resource_directory() / "include";
  std::vector<std::string> command = flags(options);
  command.insert(command.begin(), {clang_, "--driver-mode=g++"});
  command.insert(command.end(), {"-I", include, "@" + include + "/flags.txt"});
#ifdef __x86_64__
  command.push_back("@" + include + "/flags-x86_64.txt");
#endif
  return command;
}

CacheKey Toolchain::key(std::string_view kind, const HostCodeOptions& options) const {
  return CacheKey(kind)
      .add(fingerprint_)
      .add(join(flags(options), " "))
      .add(join(instrumentation_flags(), " "));
}

fs::path Toolchain::program(std::string_view name) const {
  return find_program(ask(clang_, format("-print-prog-name={}", name))).value_or("");
}

fs::path Toolchain::library(std::string_view name) const {
  // Clang repeats the name of a file that it does not find. That answer must not outlive an installation.
  const std::string flag = format("-print-file-name={}", name);
  const auto is_found = [](const fs::path& answer) { return answer.is_absolute() && fs::exists(answer); };
  if (fs::path answer = ask(clang_, flag); is_found(answer)) return answer;
  const std::string printed = run_process({clang_, flag}).output;
  const fs::path answer = printed.substr(0, printed.find('\n'));
  return is_found(answer) ? answer : "";
}

}  // namespace tilewright
