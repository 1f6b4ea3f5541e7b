#include "kernels/analysis/c_library.h"

#include <algorithm>
#include <array>

#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

// The same for AIE2 and AIE2P: libc/config/baremetal/aie2*/entrypoints.txt in llvm-aie.
constexpr std::string_view kPeanoFunctions =
    " abs labs llabs imaxabs div ldiv lldiv fabs fabsf fabsl remove"
    " isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
    "isxdigit"
    " toascii tolower toupper bcmp bcopy bzero memccpy memchr memcmp memcpy memmove mempcpy memrchr memset"
    " stpcpy stpncpy strcasecmp strcat strchr strcmp strcpy strcspn strlcat strlcpy strlen strncasecmp "
    "strncat"
    " strncmp strncpy strnlen strpbrk strrchr strspn strstr strtok strtok_r ";

// The host has instructions for these, so they leave no symbol. A core needs the library's function.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kHostInstructions = {
    {{"sqrt", "sqrt"},
     {"floor", "floor"},
     {"ceil", "ceil"},
     {"trunc", "trunc"},
     {"round", "round"},
     {"roundeven", "roundeven"},
     {"rint", "rint"},
     {"nearbyint", "nearbyint"},
     {"lrint", "lrint"},
     {"llrint", "llrint"},
     {"maxnum", "fmax"},
     {"minnum", "fmin"},
     {"fma", "fma"}}};

// Peano has it, or the host's compiler brought it in by itself.
bool is_portable(std::string_view function) {
  return kPeanoFunctions.find(format(" {} ", function)) != std::string_view::npos ||
         (starts_with_any(function, {"__", "_Unwind", "_ZSt", "tilewright_"}) &&
          !function.starts_with("__isoc"));
}

// On the host, the AIE API calls the C library too: aie::tanh is tanhf here, and an instruction on the chip.
bool is_users_call(std::string_view function, const ReachedCode& reached) {
  // The names from which the optimiser may have made this one.
  std::set<std::string_view> names = {function};
  if (function.ends_with('f')) names.insert(function.substr(0, function.size() - 1));
  if (starts_with_any(function, {"put", "fput", "fwrite"})) names.insert({"printf", "fprintf", "fputs"});
  if (starts_with_any(function, {"exp2", "exp10", "ldexp", "sqrt"}))
    names.insert({"pow", "powf", "exp2", "exp2f"});
  if (function.starts_with("sincos")) names.insert({"sin", "sinf"});
  if (function.starts_with("fmod")) return true;  // an operator in the IR
  if (function.starts_with("fmax")) names.insert("maxnum");
  if (function.starts_with("fmin")) names.insert("minnum");
  if (function == "calloc") names.insert("malloc");
  return std::ranges::any_of(reached.external_calls, [&](std::string_view call) {
    constexpr std::string_view kIntrinsic = "llvm.";  // as in llvm.exp.f32
    return names.contains(
        call.starts_with(kIntrinsic)
            ? call.substr(kIntrinsic.size(), call.find('.', kIntrinsic.size()) - kIntrinsic.size())
            : call);
  });
}

}  // namespace

std::set<std::string> calls_that_peano_lacks(std::span<const std::string_view> undefined,
                                             std::string_view optimised_ir, const ReachedCode& reached) {
  std::set<std::string> lacking;
  for (const std::string_view name : undefined) {
    if (!is_portable(name) && is_users_call(name, reached)) lacking.emplace(name);
  }
  for (const auto& [intrinsic, function] : kHostInstructions) {
    const std::string prefix = format("llvm.{}.", intrinsic);
    if (optimised_ir.find("@" + prefix) == std::string_view::npos) continue;
    for (const std::string_view call : reached.external_calls) {
      if (call.starts_with(prefix))
        lacking.insert(format("{}{}", function, call.ends_with("f32") ? "f" : ""));
    }
  }
  return lacking;
}

}  // namespace tilewright
