// The libFuzzer program. TILEWRIGHT_FUZZ_TARGET names one of tests/fuzz/targets.h, or `netlist` or `kernel`.
// An empty folder given as the last argument receives that target's seed. docs/validation.md has the
// commands.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "kernels/source/outline.h"
#include "kernels/source/source_text.h"
#include "placer/layout/bare_netlist.h"
#include "support/system/files.h"
#include "tests/fuzz/targets.h"

namespace tilewright::fuzz {
namespace {

constexpr std::string_view kNetlist = R"({
"nodes": [{"name": "h", "kind": "interface"}, {"name": "m", "kind": "memory"},
          {"name": "a", "kind": "compute"}, {"name": 3, "kind": "compute"}],
"nets": [{"id": 0, "source": "h", "sinks": ["m"], "depths": [2, 2], "bytes": 1024},
         {"id": 1, "source": "m", "sinks": ["a", 3], "depths": [2, 2, 3], "bytes": 1024},
         {"id": "x", "source": "a", "sinks": [3], "depths": [2, 2], "bytes": 256}],
"links": [{"from": [0], "to": [1]}]})";

constexpr std::string_view kKernel = R"seed(#include <vector>
#define N 1'024 /* a comment */ \
  + 1
static const char text[] = R"x(})x" "\"";
namespace n { struct S { S() : a{1} {} int a; }; }
template <class T, int M = (2 > 1)> auto f(T* x) -> void { x[0] = '}'; }  // a comment
extern "C" { void g(int* x, int taps[N]) { f(x); } }
)seed";

void read_netlist(std::string_view json) {
  try {
    place(json, {.device = "npu1", .columns = 1});
  } catch (const GraphError&) {
    return;
  } catch (const MappingError&) {
    return;
  }
}

// All that we read of a kernel ourselves, before Clang does.
void read_kernel(std::string_view bytes) {
  std::string text;
  try {
    text = clean_text(bytes);
  } catch (const KernelError&) {
    return;
  }
  const Outline outline(text);
  if (!outline.text().empty()) outline.source_offset(outline.text().size() - 1);
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind == TokenKind::Directive) directive_tokens(text, token);
  }
}

struct Reader {
  std::string seed;
  std::function<void(std::string_view)> read;
};

Reader chosen_reader() {
  const char* variable = std::getenv("TILEWRIGHT_FUZZ_TARGET");
  const std::string_view name = variable != nullptr ? variable : "";
  if (name == "netlist") return {std::string(kNetlist), read_netlist};
  if (name == "kernel") return {std::string(kKernel), read_kernel};
  for (const Target& target : kTargets) {
    if (target.name == name)
      return {target.seed(), [&target](std::string_view bytes) { run(target, bytes); }};
  }
  std::fputs("TILEWRIGHT_FUZZ_TARGET must name one of the targets in docs/validation.md\n", stderr);
  std::exit(2);
}

}  // namespace
}  // namespace tilewright::fuzz

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (is_directory(corpus) && is_empty(corpus))
    tilewright::write_file(corpus / "seed", tilewright::fuzz::chosen_reader().seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tilewright::fuzz::Reader reader = tilewright::fuzz::chosen_reader();
  reader.read({reinterpret_cast<const char*>(data), size});
  return 0;
}
