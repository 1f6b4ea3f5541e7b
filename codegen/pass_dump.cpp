#include "codegen/pass_dump.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <mutex>

#include "bundle/describe.h"
#include "placer/print.h"
#include "placer/verify.h"
#include "support/format.h"
#include "support/system/environment.h"
#include "support/system/files.h"

namespace tilewright {
namespace {

// In the order of IntermediateForm.
constexpr std::array kSuffixes = {"graph.txt", "schedule.txt", "plan.txt", "netlist.txt", "mapping.txt"};

std::string file_stem(std::string name) {
  constexpr size_t kMaxLength = 100;
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.substr(0, kMaxLength);
}

// A faulty form may not print, and its faults say more.
std::string checked_text(IntermediateForm form) {
  return std::visit(
      [](const auto* value) {
        const std::vector<std::string> faults = find_faults(*value);
        return faults.empty() ? to_text(*value) : format("fault: {}\n", join(faults, "\nfault: "));
      },
      form);
}

}  // namespace

PassDump::PassDump(const std::filesystem::path& folder, const Graph& traced) {
  if (folder.empty()) return;
  std::filesystem::create_directories(folder);
  // Until its first file claims the number.
  static std::mutex numbering;
  const std::scoped_lock lock(numbering);
  std::string first;
  for (int build = 1; first.empty() || std::filesystem::exists(first); ++build) {
    prefix_ = folder / format("{}.{}", file_stem(traced.name), build);
    written_ = 0;
    first = next_path("trace", kSuffixes[0]);
  }
  write_file(first, checked_text(&traced));
}

PassDump PassDump::from_environment(const Graph& traced) { return {environment("TILEWRIGHT_DUMP"), traced}; }

PassObserver PassDump::observer() {
  if (prefix_.empty()) return observe_nothing;
  return [this](std::string_view pass, IntermediateForm form) {
    write_file(next_path(pass, kSuffixes.at(form.index())), checked_text(form));
  };
}

void PassDump::write(std::string_view pass, const Bundle& bundle) {
  if (!prefix_.empty()) write_file(next_path(pass, "bundle.json"), describe(bundle));
}

std::string PassDump::next_path(std::string_view pass, std::string_view suffix) {
  return format("{}.{:03}-{}.{}", prefix_, written_++, pass, suffix);
}

}  // namespace tilewright
