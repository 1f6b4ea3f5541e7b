#include "kernels/analysis/reached_code.h"

#include <algorithm>
#include <map>
#include <optional>

#include "support/installation.h"

namespace tilewright {
namespace {

using llvm_ir::NameUse;

// Judges by the mangled name. Besides the AIE API's and the C++ library's symbols, guard variables and type
// information are not the user's, as the chip's build has none.
bool is_foreign(std::string_view name) {
  if (name.starts_with("__")) return !name.starts_with("__const.");
  if (!name.starts_with("_Z")) return false;
  name.remove_prefix(std::min(name.find_first_not_of("_ZNK"), name.size()));
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"3aie", "10tilewright", "St", "GV", "TI", "TS"},
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

class Walk {
 public:
  Walk(const llvm_ir::Module& module, const SourceTree& tree)
      : module_(module), tree_(tree), hides_functions_(std::ranges::any_of(tree.files, [](const auto& file) {
          return file.second.find("nodebug") != std::string::npos;
        })) {}

  ReachedCode run() && {
    reached_.functions.emplace_back();
    call(0, "tilewright_entry");
    if (const auto list = module_.globals.find("llvm.global_ctors"); list != module_.globals.end()) {
      for (const NameUse& use : llvm_ir::uses_in(list->second.definition)) {
        if (use.is_global) call(0, use.name);
      }
    }
    for (size_t next = 1; next < reached_.functions.size(); ++next) read(next);
    // A kernel is one module, so no pointer to a function comes from anywhere else.
    for (ReachedFunction& function : reached_.functions) {
      if (function.calls_through_pointer) function.callees.insert(pointed_at_.begin(), pointed_at_.end());
    }
    return std::move(reached_);
  }

 private:
  // Nothing unless the module defines such a function.
  std::optional<size_t> reach(std::string_view name, bool from_own) {
    if (const auto alias = module_.globals.find(name);
        alias != module_.globals.end() && alias->second.is_alias)
      name = llvm_ir::uses_in(alias->second.definition).back().name;
    const auto found = module_.functions.find(name);
    if (found == module_.functions.end()) return std::nullopt;
    if (const auto known = asked_.find({name, from_own}); known != asked_.end()) return known->second;

    const llvm_ir::Metadata declaration = module_.debug_info(found->second.header);
    ReachedFunction function{.code = &found->second,
                             .name = declaration ? declaration.field("name") : name,
                             .where = place_of(declaration, module_, tree_)};
    const std::string file = module_.file_of(declaration);
    const bool is_systems = file.starts_with('/') && !file.starts_with(api_folder_);
    // The AIE API's functions have no debug information.
    function.is_own = !function.where.file.empty() || (from_own && is_systems) ||
                      (!declaration && hides_functions_ && !is_foreign(name));
    const auto [known, is_new] = indices_.try_emplace({name, function.is_own}, reached_.functions.size());
    if (is_new) reached_.functions.push_back(std::move(function));
    return asked_[{name, from_own}] = known->second;
  }

  void call(size_t caller, std::string_view name) {
    const bool is_own = reached_.functions[caller].is_own;
    if (const std::optional<size_t> callee = reach(name, is_own)) {
      reached_.functions[caller].callees.insert(*callee);
    } else if (is_own) {
      reached_.external_calls.insert(name);
    }
  }

  void take_address(std::string_view first, bool from_own) {
    for (std::vector<std::string_view> names = {first}; !names.empty();) {
      const std::string_view name = names.back();
      names.pop_back();
      const auto global = module_.globals.find(name);
      if (const std::optional<size_t> function = reach(name, from_own)) {
        pointed_at_.insert(*function);
      } else if (global == module_.globals.end()) {
        if (from_own) reached_.external_calls.insert(name);
      } else if (from_own && !is_foreign(name) && reached_.globals.insert(name).second) {
        for (const NameUse& use : llvm_ir::uses_in(global->second.definition)) {
          if (use.is_global) names.push_back(use.name);
        }
      }
    }
  }

  void read(size_t index) {
    const llvm_ir::Function& code = *reached_.functions[index].code;
    const bool is_own = reached_.functions[index].is_own;
    // Our wrapper takes the entry's address only to call it, so the entry is no target of other indirect
    // calls.
    const bool is_wrapper = module_.file_of(module_.debug_info(code.header)) == tree_.main;
    for (const std::string_view line : code.lines) {
      if (line.find('(') == std::string_view::npos && line.find('@') == std::string_view::npos) continue;
      if (line.find("@__assert_fail(") != std::string_view::npos) continue;  // The chip's build has none.
      for (const NameUse& use : llvm_ir::uses_in(line)) {
        if (!use.is_global) {
          reached_.functions[index].calls_through_pointer |= use.is_called && !is_wrapper;
        } else if (use.is_called || is_wrapper) {
          call(index, use.name);
        } else {
          take_address(use.name, is_own);
        }
      }
    }
  }

  const llvm_ir::Module& module_;
  const SourceTree& tree_;
  const std::string api_folder_ = resource_directory() / "include";
  bool hides_functions_;
  ReachedCode reached_;
  std::map<std::pair<std::string_view, bool>, size_t> asked_;    // by whether the caller is the kernel's own
  std::map<std::pair<std::string_view, bool>, size_t> indices_;  // by whether the function is
  std::set<size_t> pointed_at_;
};

}  // namespace

ReachedCode find_reached_code(const llvm_ir::Module& module, const SourceTree& tree) {
  return Walk(module, tree).run();
}

SourceLocation place_of(llvm_ir::Metadata node, const llvm_ir::Module& module, const SourceTree& tree) {
  std::string file = module.file_of(node);
  if (file.empty() || file.starts_with('/') || file == tree.main) return {};
  return {.file = std::move(file), .line = static_cast<int>(node.number("line"))};
}

}  // namespace tilewright
