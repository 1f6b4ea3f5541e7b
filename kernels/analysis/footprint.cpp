#include "kernels/analysis/footprint.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "kernels/analysis/c_library.h"
#include "kernels/analysis/stack_need.h"
#include "kernels/build/messages.h"
#include "support/elf.h"
#include "support/text.h"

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

// Clang keeps the initial value of a local `a` of `f` in `__const.f.a`, and a string in `.str.1`.
std::string name_of_global(std::string_view symbol) {
  if (symbol.starts_with("__const."))
    return std::string(stem(symbol.substr(symbol.find('.', sizeof "__const") + 1)));
  return symbol.starts_with('.') ? "(literals)" : demangled(symbol);
}

// Whether the name of a function of the AIE API's that the kernel reaches has one of these in it.
bool reaches_api(const ReachedCode& reached, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(reached.functions, [&](const ReachedFunction& function) {
    return !function.is_own && std::ranges::any_of(names, [&](std::string_view name) {
      return function.name.find(name) != std::string_view::npos;
    });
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

Footprint measure(const llvm_ir::Module& module, const ReachedCode& reached, std::string_view optimised_ir,
                  std::string_view object, const SourceTree& tree) {
  StackNeed stack = stack_need(module, reached, tree);
  Footprint footprint{.stack_bytes = stack.bytes, .unbounded_stack = std::move(stack.unbounded)};
  if (stack.where.line > 0 && tree.files.contains(stack.where.file))
    footprint.unbounded_at = location_in(tree, stack.where.file, stack.where.line);

  std::set<std::string_view> written;
  std::vector<std::string_view> undefined;
  const Elf64 linked(object);
  for (const Elf64_Sym& symbol : linked.symbols()) {
    if (symbol.st_name == 0 || symbol.st_shndx >= SHN_LORESERVE) continue;
    const std::string_view name = without_version(linked.name(symbol));
    if (symbol.st_shndx != SHN_UNDEF) {
      const std::string_view section = linked.name(linked.section(symbol.st_shndx));
      if (section == ".data" || starts_with_any(section, {".bss", ".tbss", ".tdata"}))
        written.insert(stem(name));
    } else if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
      undefined.push_back(name);
    }
  }
  for (const std::string& call : calls_that_peano_lacks(undefined, optimised_ir, reached))
    footprint.unportable_calls.push_back(demangled(call));
  footprint.stores_unaligned = reaches_api(reached, {"store_unaligned"});
  footprint.sets_modes =
      reaches_api(reached, {"set_rounding", "set_saturation", "set_rnd", "set_sat", "clr_sat"});
  footprint.puts_cascade = reaches_api(reached, {"put_mcd"});
  footprint.gets_cascade = reaches_api(reached, {"get_scd"});
  add_globals(footprint, module, reached, written);
  return footprint;
}

}  // namespace tilewright
