#include "kernels/analysis/footprint.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "kernels/analysis/stack_need.h"
#include "kernels/build/messages.h"
#include "support/elf.h"

namespace tilewright {
namespace {

// "exp@GLIBC_2.29" -> "exp"
std::string_view without_version(std::string_view symbol) { return symbol.substr(0, symbol.find('@')); }

// The optimiser splits an array `a` into `a.0`, `a.1` and so on.
std::string_view stem(std::string_view symbol) { return symbol.substr(0, symbol.find('.')); }

std::string demangled(std::string_view symbol) {
  std::string name(stem(symbol));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Clang keeps the initial value of a local `a` of `f` in `__const.f.a`, and a string in `.str.1`.
std::string name_of_global(std::string_view symbol) {
  if (symbol.starts_with("__const."))
    return std::string(stem(symbol.substr(symbol.find('.', sizeof "__const") + 1)));
  return symbol.starts_with('.') ? "(literals)" : demangled(symbol);
}

// The chip's C library has these, or the compiler brought them in by itself.
bool is_portable(std::string_view function) {
  constexpr std::array<std::string_view, 11> kPresent = {
      "abs", "labs", "llabs", "div", "ldiv", "lldiv", "fabs", "fabsf", "bcmp", "tolower", "toupper"};
  return std::ranges::count(kPresent, function) > 0 ||
         starts_with_any(function, {"mem", "str", "__", "_Unwind", "_ZSt", "tilewright_"});
}

// On the host, the AIE API calls the C library too: aie::exp2 is exp2f here, and an instruction on the chip.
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
    return names.contains(call.starts_with(kIntrinsic) ? stem(call.substr(kIntrinsic.size())) : call);
  });
}

void add_globals(Footprint& footprint, const llvm_ir::Module& module, const ReachedCode& reached,
                 const std::set<std::string_view>& written) {
  std::vector<std::pair<int64_t, std::string_view>> globals;
  for (const std::string_view name : reached.globals) {
    std::string_view definition = module.globals.at(name).definition;
    const int64_t bytes = module.read_type(definition).bytes;
    globals.emplace_back(bytes_with_padding(bytes, definition), name);
  }
  std::ranges::stable_sort(globals, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::set<std::pair<bool, std::string>> listed;
  for (const auto& [bytes, symbol] : globals) {
    // A table that lacks `const`, but that nothing writes, counts as a constant.
    const bool is_state = !module.globals.at(symbol).is_constant && written.contains(stem(symbol));
    (is_state ? footprint.static_bytes : footprint.constant_bytes) += bytes;
    const auto [item, is_new] = listed.emplace(is_state, name_of_global(symbol));
    if (is_new) (is_state ? footprint.statics : footprint.constants).push_back(item->second);
  }
}

}  // namespace

Footprint measure(const llvm_ir::Module& module, const ReachedCode& reached, std::string_view object,
                  const SourceTree& tree) {
  StackNeed stack = stack_need(module, reached, tree);
  Footprint footprint{.stack_bytes = stack.bytes, .unbounded_stack = std::move(stack.unbounded)};
  if (stack.where.line > 0 && tree.files.contains(stack.where.file))
    footprint.unbounded_at = location_in(tree, stack.where.file, stack.where.line);

  std::set<std::string_view> written;
  const Elf64 linked(object);
  for (const Elf64_Sym& symbol : linked.symbols()) {
    if (symbol.st_name == 0 || symbol.st_shndx >= SHN_LORESERVE) continue;
    const std::string_view name = without_version(linked.name(symbol));
    if (symbol.st_shndx != SHN_UNDEF) {
      const std::string_view section = linked.name(linked.section(symbol.st_shndx));
      if (section == ".data" || starts_with_any(section, {".bss", ".tbss", ".tdata"}))
        written.insert(stem(name));
    } else if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK && !is_portable(name) &&
               is_users_call(name, reached)) {
      footprint.unportable_calls.push_back(demangled(name));
    }
  }
  std::ranges::sort(footprint.unportable_calls);
  add_globals(footprint, module, reached, written);
  return footprint;
}

}  // namespace tilewright
